"""The sections that come from devices: GPS and home sensors.

They cover the day and the one before, so that what happened after yesterday's brief is not missed.
"""

from datetime import UTC, datetime, time, timedelta
from typing import cast

import polars as pl

from dolbom import home, tracks
from dolbom.brief.items import Outcome, Request, Tables, Urgency, items
from dolbom.tables import note, reason
from dolbom.tables.layout import EVERYONE
from dolbom.tables.reasons import minute
from dolbom.tables.times import on_clock_of
from dolbom.tracks.outings import OUTSIDE, SHARP
from dolbom.words import phrase

C = pl.col
CHARTS = 3
SILENCE, LONG_SILENCE = timedelta(hours=24), timedelta(days=14)
LEARN_DAYS, HISTORY_DAYS = 28, 45
IN_HISTORY = C("time").dt.date().rank("dense", descending=True).over("person") <= HISTORY_DAYS
# The networks also flag ordinary bustle. A nurse is told of what lasts and is more than is usual, or is far more.
WORTH_A_CALL = (
    (C("score") > 1)
    & ((C("end") - C("start") >= timedelta(minutes=15)) | (C("score") >= 5))
    & ((C("kind") != "insomnia") | ~C("start").dt.hour().is_between(5, 20))
)


def from_tracks(tables: Tables, request: Request) -> Outcome:
    fixes = tables["fixes"].filter(C("time").dt.date() <= request.on)
    latest = fixes.filter(IN_HISTORY)
    found, measured = tracks.watch(latest, tables.get("zones"), until=_complete_until(latest, request))
    still_out = C("reason").str.json_path_match("$.key") == "reason.left_zone"
    last_seen_out = still_out & (C("end") == C("end").filter(kind="left_zone").max().over("person"))
    found = found.filter(
        (_recent("end", request) & ~still_out) | (last_seen_out & (C("end").dt.date() > request.on - LONG_SILENCE))
    )
    outings = items(
        found,
        urgency=pl.when(still_out).then(Urgency.NOW.value).otherwise(Urgency.TODAY.value),
        weight="score",
        action=pl.when(still_out)
        .then(reason("action.left_zone"))
        .when(kind="wandering")
        .then(reason("action.wandering"))
        .otherwise(reason("action.left_zone_and_back")),
    )
    usable = measured.filter(OUTSIDE | SHARP)
    watched = [table.select("person") for table in (measured, tables.get("zones")) if table is not None]
    silent = [_gone_silent(usable, request, "gps"), _never_seen(pl.concat(watched), usable)]
    measured = measured.filter(
        _recent("time", request)
        | (C("time") >= C("time").max().over("person") - SILENCE) & C("person").is_in(found["person"].implode())
    )
    drawn = measured.drop_nulls("distance_m").filter(OUTSIDE | SHARP)
    shown = _to_chart(outings, drawn.group_by("person").agg(weight=C("beyond_m").max().fill_null(-float("inf"))))
    evidence = (
        shown.join(drawn, "person", maintain_order="left_right")
        .group_by("person", C("time").dt.truncate("2m"), maintain_order=True)
        .agg(C("distance_m").max(), C("shape").last(), edge_m=(C("distance_m") - C("beyond_m")).max().round())
    )
    summary = phrase(
        "summary.tracks",
        people=len({*measured["person"].unique(), *found["person"]}),
        left=found.filter(kind="left_zone")["person"].n_unique(),
        wandered=found.filter(kind="wandering")["person"].n_unique(),
    )
    return Outcome(pl.concat([outings, *silent]), summary, evidence)


def from_home(tables: Tables, request: Request) -> Outcome:
    events = tables["events"].filter(C("time").dt.date() <= request.on)
    day = C("time").dt.date()
    latest = events.filter(_recent("time", request).any().over("person"), IN_HISTORY)
    found = home.detect(latest, learn_days=LEARN_DAYS, seed=request.seed).filter(_recent("end", request))
    episodes = items(
        found.filter(WORTH_A_CALL),
        urgency=pl.when(C("score") >= 2).then(Urgency.TODAY.value).otherwise(Urgency.WEEK.value),
        weight="score",
        action=pl.when(C("kind") == "insomnia").then(reason("action.insomnia")).otherwise(reason("action.repetition")),
    )
    if len(episodes) < len(found):
        note(phrase("note.ordinary", count=len(found) - len(episodes)))
    fired = home.activity(latest)
    homes = fired.group_by("person").agg(weight=day.n_unique())
    summary = phrase(
        "summary.home",
        judged=homes.select((C("weight") > LEARN_DAYS).sum()).item(),
        homes=events["person"].n_unique(),
        flagged=episodes["person"].n_unique(),
    )
    spans = pl.datetime_ranges(_hour("start"), _hour("end"), "1h")
    flagged = found.filter(WORTH_A_CALL).select("person", time=spans, flagged=True).explode("time").unique()
    evidence = _by_hour(fired, _to_chart(episodes, homes), request)
    evidence = evidence.join(flagged, ["person", "time"], how="left", maintain_order="left")
    return Outcome(pl.concat([episodes, _gone_silent(events, request, "sensors")]), summary, evidence)


def _complete_until(fixes: pl.DataFrame, request: Request) -> datetime:
    """The end of the day, or for today's brief the present: a silence that has not yet passed confirms nothing."""
    end = on_clock_of(fixes["time"], datetime.combine(request.on, time.max))
    now = pl.max_horizontal(C("time").max(), on_clock_of(fixes["time"], datetime.now(UTC)))
    return cast(datetime, fixes.select(pl.min_horizontal(end, now)).item())


def _recent(column: str, request: Request) -> pl.Expr:
    return C(column).dt.date() >= request.on - timedelta(1)


def _hour(column: str) -> pl.Expr:
    return C(column).dt.replace_time_zone(None).dt.truncate("1h")


def _to_chart(flagged: pl.DataFrame, everyone: pl.DataFrame) -> pl.DataFrame:
    """The most urgent few of the people with items, or else one of the others."""
    ranked = flagged.sort("urgency", -C("weight"), "person") if len(flagged) else everyone.sort(-C("weight"), "person")
    return ranked.select(C("person").unique(maintain_order=True)).head(CHARTS if len(flagged) else 1)


def _gone_silent(log: pl.DataFrame, request: Request, device: str) -> pl.DataFrame:
    """No finding is not good news when there is no data, so a device that has stopped is an item too."""
    now = pl.max_horizontal(C("time").max(), on_clock_of(log["time"], datetime.combine(request.on, time.min)))
    last = log.group_by("person").agg(C("time").max()).with_columns(quiet=now - C("time")).filter(C("quiet") >= SILENCE)
    return items(
        last,
        kind=pl.lit("device_silent"),
        urgency=pl.when(C("quiet") < LONG_SILENCE).then(Urgency.TODAY.value).otherwise(Urgency.WEEK.value),
        weight=-C("quiet").dt.total_hours(),
        reason=reason(f"reason.silent_{device}", last=minute("time"), hours=C("quiet").dt.total_hours()),
        action=reason("action.device_silent"),
    )


def _never_seen(watched: pl.DataFrame, fixes: pl.DataFrame) -> pl.DataFrame:
    return items(
        watched.unique().remove(person=EVERYONE).join(fixes, "person", how="anti"),
        kind=pl.lit("device_silent"),
        urgency=Urgency.WEEK.value,
        reason=reason("reason.no_gps"),
        action=reason("action.device_silent"),
    )


def _by_hour(fired: pl.DataFrame, shown: pl.DataFrame, request: Request) -> pl.DataFrame:
    """Events in each hour of the two days, beside the mean for that hour on the days before."""
    clock = fired.join(shown, "person").with_columns(_hour("time"))
    earlier = clock.remove(_recent("time", request)).with_columns(days=C("time").dt.date().n_unique().over("person"))
    usual = earlier.group_by("person", hour=C("time").dt.hour()).agg(usual=pl.len() / C("days").first())
    hours = pl.datetime_range(request.on - timedelta(1), request.on + timedelta(1), "1h", closed="left", eager=True)
    return (
        shown.join(hours.to_frame("time"), how="cross")
        .with_columns(hour=C("time").dt.hour())
        .join(clock.group_by("person", "time").len("events"), ["person", "time"], how="left", maintain_order="left")
        .join(usual, ["person", "hour"], how="left", maintain_order="left")
        .fill_null(0)
    )
