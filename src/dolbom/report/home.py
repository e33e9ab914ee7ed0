"""The page of homes: an actogram of each, under its usual rhythm and with its findings marked."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import polars as pl

from dolbom.home.detection import Options, judging, survey_silences
from dolbom.home.outage_history import find_outages, spans_by_person
from dolbom.home.routine.days import DAYS, day_rows
from dolbom.home.routine.findings import as_table
from dolbom.home.routine.findings import findings as findings_in
from dolbom.home.routine.homes import Rows
from dolbom.home.routine.judging import Judging
from dolbom.home.routine.profile import SLOT, SLOTS
from dolbom.home.sensors import Kind
from dolbom.report.rendering import by_person, kind_names, on_clock, people_shown, render
from dolbom.tables import Frame, collecting_notes, in_words, read
from dolbom.words import Language, language, phrase, say

C = pl.col
MOST_DAYS = 366


def home_page(
    events: Frame,
    findings: pl.DataFrame | None = None,
    *,
    everyone: pl.Series | None = None,
    synthetic: bool = False,
    lang: Language | None = None,
    **options: Unpack[Options],
) -> str:
    """One HTML file that needs no network. It marks `findings`, or else routine's, and their people come first.

    Given `everyone`, the events need only be those of the people shown, and shared outages are not looked for.
    """
    lang, table = lang or language(), read(events, "events")
    if everyone is None and options.get("shared_outages", True):
        shared = find_outages([survey_silences(table, **options)])
        options["outages"] = spans_by_person(shared, options.get("outages"))
    options["shared_outages"] = False  # only the homes that are shown are judged
    everyone = table["person"].unique() if everyone is None else everyone
    shown = people_shown(everyone, findings)
    drawn = actograms(table.filter(C("person").is_in(shown)), shown, findings, lang, **options)
    return render("home.html", lang, **drawn, synthetic=synthetic, unshown=len(everyone.filter(~everyone.is_in(shown))))


def actograms(
    events: pl.DataFrame,
    shown: Sequence[str],
    findings: pl.DataFrame | None,
    lang: Language,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """The `people` as actogram.js draws them, and the name of each of the `kinds` of finding."""
    with collecting_notes():  # the work that the page shows has told of these already
        job = judging(events, **options)
        verdicts = {verdict.home.person: verdict for verdict in job if verdict.home.person in shown}
    if findings is None:
        findings = as_table([row for verdict in verdicts.values() for row in findings_in(verdict, job)], job.zone)
    days = pl.DataFrame([row for verdict in verdicts.values() for row in day_rows(verdict, job)], DAYS, orient="row")
    kinds = kind_names(findings, lang)
    layers = {
        "findings": in_words(findings, lang).select(
            "person", on_clock("start", "end"), "kind", C("kind").replace(kinds).alias("name"), "reason"
        ),
        "days": in_words(days, lang).select("person", C("date").to_physical(), "score", "reason", "drift"),
    }
    people = by_person([person for person in shown if person in verdicts], layers)
    for drawn in people:
        home = verdicts[drawn["person"]].home
        profile = home.profile
        sensors = [
            (name, say(phrase(f"sensor.{Kind(kind).name.lower()}"), lang))
            for name, kind in sorted(zip(profile.names, profile.sensors["kind"][1:].tolist(), strict=True))
        ]
        drawn.update(slots=_slots(home.rows, job), usual=profile.home["usual"][0].round(1).tolist(), sensors=sensors)
    return {"people": people, "kinds": kinds}


def _slots(rows: Rows, job: Judging) -> list[tuple[int, float]]:
    """The events in each half hour since 1970 that has any."""
    fired = rows.at(rows.counts > 0)
    slots, which = np.unique(job.local(fired.times) // SLOT, return_inverse=True)
    recent = slots // SLOTS > slots.max(initial=0) // SLOTS - MOST_DAYS
    return list(zip(slots[recent].tolist(), np.bincount(which, fired.counts)[recent].tolist(), strict=True))
