"""The section on homes. Each is judged on its whole log, so an episode that is still open is never out of sight."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple, cast

import polars as pl

from dolbom import home
from dolbom.brief.devices import (
    CROWD,
    ended_early,
    heard_until,
    recent,
    reporting,
    to_chart,
)
from dolbom.brief.items import Outcome, Request, Tables, items
from dolbom.brief.silence import as_gone_out, silent_homes, who_went_out
from dolbom.home.activity import movements
from dolbom.home.detection import survey_silences
from dolbom.home.outage_history import SharedOutage, find_outages, note_outages, spans_by_person
from dolbom.kinds import KINDS
from dolbom.parts import Log, by_people, stacked
from dolbom.tables import collecting_notes, note
from dolbom.tables.times import on_clock_of
from dolbom.words import Phrase, phrase

C = pl.col
USUAL_FROM = timedelta(days=28)
NAMED_HOMES = 50  # in the warning of an outage. More would push the list off the first screen
LOST_EVENTS = timedelta(hours=18)  # longer than any night: with no event in any home for so long, some were lost
MOSTLY = 0.75  # the share of a stillness that such a gap must cover to explain it
FAULT = C("kind") == "device_silent"


class Seen(NamedTuple):
    """Of a group: findings, when each of the `homes` last moved, and the `spans` in which each had events.

    A span runs from its `first` event to its last, at `time`, and holds no gap as long as LOST_EVENTS.
    """

    found: pl.DataFrame
    homes: pl.DataFrame
    spans: pl.DataFrame


def from_home(tables: Tables, request: Request) -> Outcome:
    given = {
        name: rows.filter(C("date") <= request.on) if name == "false_alerts" else rows for name, rows in tables.items()
    }
    logs = {name: log.through(request.on) for name, log in request.logs.items()}
    events = logs.pop("events")
    if events.days.is_empty():
        nothing = phrase("summary.nothing_yet")
        return Outcome(items(events.frame), nothing, events.frame, nothing)
    beats = logs.get("heartbeats")
    until = complete_until(events.days, beats.days if beats else None)
    if beats and cut_short(beats, until):
        del logs["heartbeats"]
        note(phrase("note.heartbeats_end", last=f"{cast(datetime, beats.days['time'].max()):%m-%d %H:%M}"))
    outages = _shared_outages(events, logs, given, until)
    note_outages(outage for outage in outages if outage.end.date() >= request.on - timedelta(1))
    cut_off = [person for outage in outages for person in outage.still_silent]
    work = partial(_seen, until=until, outages=spans_by_person(outages), shared_outages=False, **given)
    found, homes, spans = map(pl.concat, zip(*by_people(work, events, only=None, **logs), strict=True))

    found = _of_the_day(_without_repeated_stillness(found), request)
    found = _without_lost_events(found, spans, outages)
    listed = _listed(found)

    episodes = listed.remove(FAULT)
    summary = phrase(
        "summary.home",
        homes=len(events.people),
        active=homes.filter(recent("moved", request)).height,
        until=f"{until:%m-%d %H:%M}",
        flagged=episodes["person"].n_unique(),
    )
    shown = to_chart(episodes, homes)
    evidence = _by_hour(movements(events.of(shown["person"].to_list())), found.remove(FAULT), shown, request)
    reachable = homes.remove(C("person").is_in(cut_off))
    rows = pl.concat([listed, _silent(found, reachable, heard_until(spans, request.on, until), events, given)])
    return Outcome(rows, summary, evidence, ended_early(until, request.on) or _outage_warning(outages))


def _seen(events: pl.DataFrame, until: datetime, **given: Any) -> Seen:
    homes = movements(events).group_by("person").agg(moved=C("time").max(), weight=C("time").dt.date().n_unique())
    period = C("time").dt.epoch("s") // int(LOST_EVENTS.total_seconds())
    by_period = events.group_by("person", period=period, after=C("time") > until)
    spans = by_period.agg(C("time").max(), first=C("time").min())
    return Seen(_detected(events, until, given), homes, spans.select("person", "first", "time"))


def complete_until(events: pl.DataFrame, beats: pl.DataFrame | None) -> datetime:
    """When the log was exported. Where a crowd of homes stops, the export did, whatever one clock or the hubs say."""
    lasts = events.group_by("person").agg(C("time").max()).sort("time")
    if reporting(others := lasts.head(-1)) >= CROWD:
        return cast(datetime, others["time"].max())
    logs = [lasts] if beats is None or reporting(lasts) >= CROWD else [lasts, beats]
    return max(cast(datetime, log["time"].max()) for log in logs if len(log))


def cut_short(beats: Log, until: datetime) -> bool:
    """Whether the heartbeats were exported before the events, so that every hub would pass for dead."""
    if reporting(beats.days) < CROWD:
        return False
    interval = stacked(_intervals, beats)["time"].median()
    return isinstance(interval, timedelta) and until - cast(datetime, beats.days["time"].max()) > 1.5 * interval


def _intervals(beats: pl.DataFrame) -> pl.DataFrame:
    device = [name for name in ("person", "sensor") if name in beats]
    return beats.group_by(device).agg(C("time").unique().sort().diff().median())


def _detected(events: pl.DataFrame, until: datetime, given: dict[str, Any]) -> pl.DataFrame:
    """Findings, each with the `until` of its home. One whose log goes on beyond the others' is judged to its end."""

    def judged(rows: pl.DataFrame, end: datetime) -> pl.DataFrame:
        return home.detect(rows, until=end, **given).with_columns(until=on_clock_of(rows["time"], end))

    found = judged(events, until)
    if (later := events.filter(C("time") > until)).is_empty():
        return found
    ahead = C("person") == later["person"][0]
    with collecting_notes():
        own = judged(events.filter(ahead), cast(datetime, later["time"].max()))
    return pl.concat([found.remove(ahead), own.filter(ahead)])


def _shared_outages(events: Log, logs: dict[str, Log], given: Tables, until: datetime) -> list[SharedOutage]:
    """They are found over all groups of people, before any group is judged."""
    work = partial(survey_silences, until=until, sensors=given.get("sensors"))
    return find_outages(by_people(work, events, only=None, **logs))


def _outage_warning(outages: list[SharedOutage]) -> Phrase | None:
    """Homes that are still cut off have no items, which must not pass for good news."""
    going_on = [outage for outage in outages if outage.still_silent]
    if not going_on:
        return None
    cut_off = sorted({person for outage in going_on for person in outage.still_silent})
    what = phrase("page.outage", count=len(cut_off), start=f"{going_on[0].start:%m-%d %H:%M}")
    named: list[str | Phrase] = [*cut_off[:NAMED_HOMES]]
    if len(cut_off) > NAMED_HOMES:
        named.append(phrase("page.more_homes", count=len(cut_off) - NAMED_HOMES))
    return phrase("page.outage_homes", what=what, people=named)


def _without_lost_events(found: pl.DataFrame, spans: pl.DataFrame, outages: list[SharedOutage]) -> pl.DataFrame:
    """Leave out stillness that has ended, where it lay in a long gap in the events of every home.

    While heartbeats go on, such a gap is no shared outage. It is known for a loss only once events come again.
    """
    between_spans = spans.sort("first").select(start=C("time").cum_max().shift(), end="first")
    for start, end in between_spans.filter(C("end") - C("start") >= LOST_EVENTS).rows():
        homes = reporting(spans.filter(C("time") <= start))
        if homes < CROWD or any(outage.start < end and start < outage.end for outage in outages):
            continue
        overlap = pl.min_horizontal("end", pl.lit(end)) - pl.max_horizontal("start", pl.lit(start))
        explained = (C("kind") == "inactivity") & ~C("ongoing") & (overlap > (C("end") - C("start")) * MOSTLY)
        if len(found.filter(explained)):
            note(phrase("note.outage", start=f"{start:%m-%d %H:%M}", end=f"{end:%m-%d %H:%M}", count=homes))
            found = found.remove(explained)
    return found


def _without_repeated_stillness(found: pl.DataFrame) -> pl.DataFrame:
    """Stillness that goes on through an outage is raised again after it. Keep the finding that says when it began."""
    still = (C("kind") == "inactivity") & C("ongoing")
    return found.remove(still & (C("start") > C("start").filter(still).min().over("person")))


def _of_the_day(found: pl.DataFrame, request: Request) -> pl.DataFrame:
    """What is still going on, and what ended lately and still needs a look."""
    found = found.filter(C("ongoing") | recent("end", request))
    settled = [
        ongoing is False and KINDS[kind].handling(ongoing=ongoing, cause=cause).closes_itself
        for kind, ongoing, cause in found["kind", "ongoing", "cause"].iter_rows()
    ]
    return found.remove(pl.Series(settled, dtype=pl.Boolean))


def _listed(found: pl.DataFrame) -> pl.DataFrame:
    weight = pl.when(FAULT).then(-(C("end") - C("start")).dt.total_hours()).otherwise("score")
    return items(found, weight=weight, lasted=C("until") - C("start"))


def _silent(found: pl.DataFrame, homes: pl.DataFrame, now: pl.Expr, events: Log, given: Tables) -> pl.DataFrame:
    """Items for the homes in which nothing has moved for a day, and of which no finding tells."""
    silent = silent_homes(homes.rename({"moved": "time"}), found, now)
    if silent.is_empty():
        return items(silent)
    work = partial(who_went_out, sensors=given.get("sensors"), shared_outages=False)
    groups = by_people(work, events, only=silent["person"].to_list())
    return items(as_gone_out(silent, [person for group in groups for person in group]))


def _hour(column: str) -> pl.Expr:
    return C(column).dt.replace_time_zone(None).dt.truncate("1h")


def _by_hour(moves: pl.DataFrame, found: pl.DataFrame, shown: pl.DataFrame, request: Request) -> pl.DataFrame:
    """Events in each hour of the two days, beside the mean for that hour on the days before."""
    clock = moves.join(shown, "person").with_columns(_hour("time"))
    earlier = (
        clock.remove(recent("time", request))
        .filter(C("time") > C("time").max().over("person") - USUAL_FROM)
        .with_columns(days=C("time").dt.date().n_unique().over("person"))
    )
    usual = earlier.group_by("person", hour=C("time").dt.hour()).agg(usual=pl.len() / C("days").first())
    hours = pl.datetime_range(request.on - timedelta(1), request.on + timedelta(1), "1h", closed="left", eager=True)
    spans = pl.datetime_ranges(_hour("start"), _hour("end"), "1h")
    flagged = found.join(shown, "person").select("person", time=spans, flagged=True).explode("time").unique()
    return (
        shown.join(hours.to_frame("time"), how="cross")
        .with_columns(hour=C("time").dt.hour())
        .join(clock.group_by("person", "time").len("events"), ["person", "time"], how="left", maintain_order="left")
        .join(usual, ["person", "hour"], how="left", maintain_order="left")
        .fill_null(0)
        .join(flagged, ["person", "time"], how="left", maintain_order="left")
    )
