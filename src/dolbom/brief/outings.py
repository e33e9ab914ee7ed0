"""The section on GPS: people who left their zone, or wandered."""

from dataclasses import replace
from datetime import UTC, datetime, time
from functools import partial
from typing import NamedTuple, cast

import polars as pl

from dolbom import tracks
from dolbom.brief.devices import at_least_the_day, recent, to_chart
from dolbom.brief.items import Outcome, Request, Tables, items
from dolbom.brief.silence import SILENCE, silences
from dolbom.kinds import LONG_STANDING
from dolbom.parts import by_people
from dolbom.tables import reason
from dolbom.tables.layout import EVERYONE
from dolbom.tables.times import on_clock_of
from dolbom.tracks.outings import OUTSIDE, SHARP
from dolbom.words import phrase

C = pl.col
HISTORY_DAYS = 45
IN_HISTORY = C("time").dt.date().rank("dense", descending=True).over("person") <= HISTORY_DAYS
STILL_OUT = C("ongoing").fill_null(False)


class Seen(NamedTuple):
    """Of a group: findings, each person's `last` usable fix, who was `active` lately, and what may be `drawn`."""

    found: pl.DataFrame
    last: pl.DataFrame
    active: pl.DataFrame
    drawn: pl.DataFrame


def from_tracks(tables: Tables, request: Request) -> Outcome:
    fixes, zones = request.logs["fixes"].through(request.on), tables.get("zones")
    look = partial(_seen, zones=zones, until=_complete_until(fixes.days, request), request=replace(request, logs={}))
    found, last, active, drawn = map(pl.concat, zip(*by_people(look, fixes), strict=True))
    outings, usable = items(found, weight="score"), last.drop_nulls("time")
    watched = [table.select("person") for table in (last, zones) if table is not None]
    silent = [
        items(silences(usable, at_least_the_day(usable, request.on), "gps")),
        _never_seen(pl.concat(watched), usable),
    ]
    evidence = (
        _charted(outings, drawn)
        .group_by("person", C("time").dt.truncate("2m"), maintain_order=True)
        .agg(C("distance_m").max(), C("shape").last(), edge_m=(C("distance_m") - C("beyond_m")).max().round())
    )
    summary = phrase(
        "summary.tracks",
        people=len({*active["person"], *found["person"]}),
        left=found.filter(kind="left_zone")["person"].n_unique(),
        wandered=found.filter(kind="wandering")["person"].n_unique(),
    )
    warning = phrase("summary.nothing_yet") if fixes.days.is_empty() else None
    return Outcome(pl.concat([outings, *silent]), summary, evidence, warning)


def _seen(fixes: pl.DataFrame, zones: pl.DataFrame | None, until: datetime, request: Request) -> Seen:
    found, measured = tracks.watch(fixes.filter(IN_HISTORY), zones, until=until)
    last_seen_out = STILL_OUT & (C("end") == C("end").filter(kind="left_zone").max().over("person"))
    found = found.filter(
        (recent("end", request) & ~STILL_OUT) | (last_seen_out & (C("end").dt.date() > request.on - LONG_STANDING))
    )
    last = measured.group_by("person").agg(C("time").filter(OUTSIDE | SHARP).max())
    measured = measured.filter(
        recent("time", request)
        | (C("time") >= C("time").max().over("person") - SILENCE) & C("person").is_in(found["person"].implode())
    )
    drawn = measured.drop_nulls("distance_m").filter(OUTSIDE | SHARP)
    # Whoever is charted out of everyone is charted out of their own group too.
    return Seen(found, last, measured.select("person").unique(), _charted(items(found, weight="score"), drawn))


def _charted(outings: pl.DataFrame, drawn: pl.DataFrame) -> pl.DataFrame:
    shown = to_chart(outings, drawn.group_by("person").agg(weight=C("beyond_m").max().fill_null(-float("inf"))))
    return shown.join(drawn, "person", maintain_order="left_right")


def _complete_until(fixes: pl.DataFrame, request: Request) -> datetime:
    """The end of the day, or for today's brief the present: a silence that has not yet passed confirms nothing."""
    end = on_clock_of(fixes["time"], datetime.combine(request.on, time.max))
    now = pl.max_horizontal(C("time").max(), on_clock_of(fixes["time"], datetime.now(UTC)))
    return cast(datetime, fixes.select(pl.min_horizontal(end, now)).item())


def _never_seen(watched: pl.DataFrame, fixes: pl.DataFrame) -> pl.DataFrame:
    return items(
        watched.unique().remove(person=EVERYONE).join(fixes, "person", how="anti"),
        kind=pl.lit("device_silent"),
        ongoing=pl.lit(True),
        lasted=pl.lit(LONG_STANDING),
        reason=reason("reason.no_gps"),
    )
