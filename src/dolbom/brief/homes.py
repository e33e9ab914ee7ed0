"""The section on homes. Each is judged on its whole log, so an episode that is still open is never out of sight."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple, cast

import polars as pl

from dolbom import home
from dolbom.brief.devices import (
    CROWD,
    LONG_SILENCE,
    ended_early,
    gone_silent,
    heard_until,
    recent,
    reporting,
    to_chart,
)
from dolbom.brief.items import Outcome, Request, Tables, Urgency, items
from dolbom.home.activity import fired
from dolbom.home.detection import survey_silences
from dolbom.home.outage_history import SharedOutage, find_outages, note_outages, spans_by_person
from dolbom.home.routine.profile import TICK
from dolbom.parts import Log, by_people, stacked
from dolbom.tables import collecting_notes, note, reason
from dolbom.tables.reasons import minute
from dolbom.tables.times import on_clock_of
from dolbom.words import Phrase, phrase

C = pl.col
USUAL_FROM = timedelta(days=28)
CAUSE = C("reason").str.json_path_match("$.key")
STILL, FAULT = C("kind") == "inactivity", C("kind") == "device_silent"


class Seen(NamedTuple):
    """Of a group: findings, when each of the `homes` last moved, and the times of each home's `last_rows`."""

    found: pl.DataFrame
    homes: pl.DataFrame
    last_rows: pl.DataFrame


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
    until = _complete_until(events.days, beats.days if beats else None)
    if beats and _cut_short(beats, until):
        del logs["heartbeats"]
        note(phrase("note.heartbeats_end", last=f"{cast(datetime, beats.days['time'].max()):%m-%d %H:%M}"))
    outages = _shared_outages(events, logs, given, until)
    note_outages(outage for outage in outages if outage.end.date() >= request.on - timedelta(1))
    cut_off = {person for outage in outages for person in outage.still_silent}
    work = partial(_seen, until=until, outages=spans_by_person(outages), shared_outages=False, **given)
    seen = by_people(work, events, only=None, **logs)
    found, homes, last_rows = map(pl.concat, zip(*seen, strict=True))

    found = found.join(homes.drop("weight"), "person", how="left", maintain_order="left")
    running = C("end") > C("until") - timedelta(seconds=TICK)
    # Stillness is no longer counted once the devices fail, but only movement ends it.
    found = found.with_columns(open=(FAULT & running) | (STILL & (running | (C("end") > C("moved")))).fill_null(False))
    found = found.filter(C("open") | (recent("end", request) & (~FAULT | (CAUSE == "reason.stuck_sensor"))))
    listed = _listed(found)
    unexplained = gone_silent(homes.rename({"moved": "time"}), heard_until(last_rows, request, until), "sensors")
    unexplained = unexplained.remove(C("person").is_in(list(cut_off)))
    unexplained = unexplained.join(
        found.filter(C("open") & (STILL | (CAUSE == "reason.dead_hub"))), "person", how="anti"
    )

    episodes = listed.remove(FAULT)
    summary = phrase(
        "summary.home",
        homes=len(events.people),
        active=homes.filter(recent("moved", request)).height,
        until=f"{until:%m-%d %H:%M}",
        flagged=episodes["person"].n_unique(),
    )
    shown = to_chart(episodes, homes)
    evidence = _by_hour(_fired(events.of(shown["person"].to_list())), found.remove(FAULT), shown, request)
    rows = pl.concat(
        [listed, _gone_out(unexplained.join(homes.drop("weight"), "person"), events, given.get("sensors"))]
    )
    return Outcome(rows, summary, evidence, ended_early(until, request.on) or _outage_warning(outages, cut_off))


def _seen(events: pl.DataFrame, until: datetime, **given: Any) -> Seen:
    homes = _fired(events).group_by("person").agg(moved=C("time").max(), weight=C("time").dt.date().n_unique())
    last_rows = events.group_by("person", after=C("time") > until).agg(C("time").max())
    return Seen(_detected(events, until, given), homes, last_rows.select("person", "time"))


def _fired(events: pl.DataFrame) -> pl.DataFrame:
    with collecting_notes():  # detection tells of the rows at rest
        counts = fired(events)
    return events if counts is None else events.filter(counts > 0)


def _complete_until(events: pl.DataFrame, beats: pl.DataFrame | None) -> datetime:
    """When the log was exported. Where a crowd of homes stops, the export did, whatever one clock or the hubs say."""
    lasts = events.group_by("person").agg(C("time").max()).sort("time")
    if reporting(others := lasts.head(-1)) >= CROWD:
        return cast(datetime, others["time"].max())
    logs = [lasts] if beats is None or reporting(lasts) >= CROWD else [lasts, beats]
    return max(cast(datetime, log["time"].max()) for log in logs if len(log))


def _cut_short(beats: Log, until: datetime) -> bool:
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


def _outage_warning(outages: list[SharedOutage], cut_off: set[str]) -> Phrase | None:
    """Homes that are `cut_off` by an outage have no items, which must not pass for good news."""
    if not cut_off:
        return None
    start = min(outage.start for outage in outages if outage.still_silent)
    return phrase("page.outage", count=len(cut_off), start=f"{start:%m-%d %H:%M}")


def _listed(found: pl.DataFrame) -> pl.DataFrame:
    return items(
        found,
        urgency=pl.when((C("open") & (C("start") <= C("until") - LONG_SILENCE)) | (C("kind") == "agitation"))
        .then(Urgency.WEEK.value)
        .when(STILL, "open")
        .then(Urgency.NOW.value)
        .otherwise(Urgency.TODAY.value),
        weight=pl.when(FAULT).then(-(C("end") - C("start")).dt.total_hours()).otherwise("score"),
        action=pl.coalesce(
            pl.when(STILL, ~C("open")).then(reason("action.inactivity_over")),
            *(
                pl.when(kind=kind).then(reason(f"action.{kind}"))
                for kind in ("inactivity", "insomnia", "repetition", "agitation", "device_silent")
            ),
        ),
    )


def _gone_out(silent: pl.DataFrame, events: Log, sensors: pl.DataFrame | None) -> pl.DataFrame:
    """Silent homes' items, reworded where the silence began at an exit."""
    if silent.is_empty():
        return items(silent)
    groups = by_people(partial(_who_is_out, sensors=sensors), events, only=silent["person"].to_list())
    out = C("person").is_in([person for group in groups for person in group])
    return items(
        silent,
        reason=pl.when(out).then(reason("reason.went_out", last=minute("moved"))).otherwise("reason"),
        action=pl.when(out).then(reason("action.went_out")).otherwise("action"),
    )


def _who_is_out(events: pl.DataFrame, sensors: pl.DataFrame | None) -> list[str]:
    with collecting_notes():
        profiles = home.learn(home.activity(events), sensors=sensors, shared_outages=False)
    return [person for person, profile in profiles.items() if profile.home["out"][0]]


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
