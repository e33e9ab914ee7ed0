"""What the engine offers on a log of events."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TypedDict, Unpack

import polars as pl

from dolbom.home.activity import activity
from dolbom.home.outage_history import Survey, survey
from dolbom.home.paper import detection as paper
from dolbom.home.paper.settings import Settings
from dolbom.home.routine.budget import FEWEST, MOST
from dolbom.home.routine.days import score_days
from dolbom.home.routine.findings import find
from dolbom.home.routine.judging import Judging
from dolbom.home.routine.profile import Profile
from dolbom.home.silences import HomeLog
from dolbom.tables import Frame, collecting_notes, pick, read_together, refuse
from dolbom.tables.slips import without_slips
from dolbom.tables.times import on_clock_of
from dolbom.words import phrase


class Options(TypedDict, total=False):
    """The keywords of `judging`."""

    heartbeats: Frame | None
    sensors: Frame | None
    false_alerts: Frame | None
    learn_days: int
    false_alerts_per_month: float
    until: datetime | None
    profiles: Mapping[str, Profile] | None
    outages: Mapping[str, Sequence[tuple[datetime, datetime]]] | None
    shared_outages: bool


def judging(
    events: Frame,
    *,
    heartbeats: Frame | None = None,
    sensors: Frame | None = None,
    false_alerts: Frame | None = None,
    learn_days: int = 28,
    false_alerts_per_month: float = 1,
    until: datetime | None = None,
    profiles: Mapping[str, Profile] | None = None,
    outages: Mapping[str, Sequence[tuple[datetime, datetime]]] | None = None,
    shared_outages: bool = True,
) -> Judging:
    """Data is complete `until` then, by default each person's last row. A home with a profile goes on from it.

    In a home's `outages`, from one moment to another, its events may not have been recorded. Outages that many
    homes share are found from the log, unless `shared_outages` is off, as it must be if the log has only some homes.
    """
    if learn_days < 1:
        refuse(phrase("bad.below", value=learn_days, low=1), "learn_days")
    if not FEWEST <= false_alerts_per_month <= MOST:
        refuse(phrase("bad.range", value=false_alerts_per_month, low=FEWEST, high=MOST), "false_alerts_per_month")
    tables = read_together(events=events, heartbeats=heartbeats, sensors=sensors, false_alerts=false_alerts)
    if until is None:
        tables |= {name: without_slips(tables[name], name) for name in ("events", "heartbeats") if name in tables}
    return Judging(tables, until, profiles or {}, learn_days, false_alerts_per_month, outages or {}, shared_outages)


def survey_silences(events: Frame, **options: Unpack[Options]) -> Survey:
    """What `find_outages` needs from one group of homes, for a log that is judged a group at a time."""
    with collecting_notes():  # judging the same rows tells of these
        return survey(judging(events, **options).homes())


def home_logs(events: Frame, **options: Unpack[Options]) -> dict[str, HomeLog]:
    """Each home's rows, for a live caller of `usual_activity` and `present_silence`."""
    with collecting_notes():
        return dict(judging(events, **options).homes().logs())


def _by_paper(job: Judging, settings: Settings, seed: int) -> pl.DataFrame:
    table = activity(job.tables["events"])
    if job.until is not None:
        table = table.filter(pl.col("time") <= on_clock_of(table["time"], job.until))
    normal_days = job.tables.get("false_alerts")
    return paper.find(table, learn_days=job.learn_days, settings=settings, seed=seed, normal_days=normal_days)


def _by_routine(job: Judging, settings: Settings, seed: int) -> pl.DataFrame:
    return find(job)


METHODS = {"routine": _by_routine, "ae-lstm": _by_paper}


def detect(
    events: Frame,
    *,
    method: str = "routine",
    settings: Settings | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """Findings of insomnia, repetition, inactivity, agitation and silent devices. `options` are those of `judging`."""
    return pick(METHODS, method, "method")(judging(events, **options), settings or Settings(), seed)


def days(events: Frame, **options: Unpack[Options]) -> pl.DataFrame:
    """How unusual each day with events was, why, and what has been drifting."""
    return score_days(judging(events, **options))


def learn(events: Frame, **options: Unpack[Options]) -> dict[str, Profile]:
    """Each home's profile at `until`, with which `detect` needs only the rows that follow."""
    job = judging(events, **options)
    return {**job.profiles, **{verdict.home.person: verdict.home.profile for verdict in job}}
