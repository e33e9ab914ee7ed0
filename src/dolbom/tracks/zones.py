"""Leaving a safe zone."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

from dolbom import geo
from dolbom.tables import FINDINGS, Frame, note, read_together, reason, refuse
from dolbom.tables.reasons import minute
from dolbom.tables.times import on_clock_of
from dolbom.tracks.order import in_order
from dolbom.words import phrase

C = pl.col
FAR_AWAY_M = 300_000


def wandering(
    fixes: Frame,
    zones: Frame,
    *,
    until: datetime | None = None,
    dwell: timedelta = timedelta(seconds=20),
    silence: timedelta = timedelta(minutes=15),
    lapse: timedelta = timedelta(hours=12),
) -> pl.DataFrame:
    """One `left_zone` finding for each outing, scored by its farthest distance in radii of the zone.

    A fix is outside when it is beyond every zone by more than its accuracy. An outing is raised when a second such fix
    comes at least `dwell` after the first, or when `silence` passes with no fix inside. It ends with a fix inside, or
    with a `lapse` in fixes. Data is complete `until` then, by default each person's last fix.
    """
    tables = read_together(fixes=fixes, zones=zones)
    table = from_zones(tables["fixes"], tables["zones"])
    last = C("time").max().over("person") if until is None else on_clock_of(table["time"], until)
    beyond, accuracy = C("distance_m") - C("radius_m"), C("accuracy_m").fill_null(0)
    # A vague fix near the edge says neither in nor out.
    decided = (
        table.with_columns(until=last, outside=beyond > accuracy)
        .filter(C("time") <= C("until"), C("outside") | ((beyond <= 0) & (accuracy <= C("radius_m").clip(50))))
        .with_columns(back=pl.when(~C("outside")).then("time").backward_fill().over("person"))
    )
    starts = ~C("outside").shift(1).over("person").fill_null(False) | (C("time").diff() >= lapse)
    farthest = C("distance_m", "radius_m", "lat", "lon").sort_by(beyond).last()
    outings = (
        decided.with_columns(outing=starts.cum_sum())
        .filter("outside")
        .group_by("outing", maintain_order=True)
        .agg(
            C("person", "back", "until").last(),
            farthest,
            start=C("time").first(),
            end=C("time").last(),
            confirmed=C("time").filter(C("time") >= C("time").first() + dwell).first(),
            last_lat=C("lat").last().round(5),
            last_lon=C("lon").last().round(5),
            last_m=C("distance_m").last().round(),
        )
    )
    waited = C("start") + silence
    unanswered = pl.when(waited <= C("until"), C("back").is_null() | (waited < C("back"))).then(waited)
    facts = {"start": minute("start"), "far_m": C("distance_m").round(), "radius_m": C("radius_m")}
    return (
        outings.with_columns(raised_at=pl.min_horizontal("confirmed", unanswered))
        .drop_nulls("raised_at")
        .with_columns(
            kind=pl.lit("left_zone"),
            score=(C("distance_m") / C("radius_m").clip(1)).round(2),
            reason=pl.when(C("back").is_not_null())
            .then(reason("reason.left_zone_and_back", **facts, back=minute("back")))
            .otherwise(
                reason("reason.left_zone", **facts, end=minute("end"), last_m="last_m", lat="last_lat", lon="last_lon")
            ),
        )
        .select(*FINDINGS.by_name)
    )


def from_zones(fixes: pl.DataFrame, zones: pl.DataFrame) -> pl.DataFrame:
    """Ordered fixes of people with zones, each with the `distance_m` to the centre and `radius_m` of the nearest."""
    fixes = in_order(fixes)
    circles = (
        zones.sort("lat", "lon", "radius_m")
        .select("person", "lat", "lon", "radius_m")
        .partition_by("person", as_dict=True)
    )
    tracks = fixes.partition_by("person", as_dict=True)
    if without := [person for (person,) in tracks if (person,) not in circles]:
        if len(without) == len(tracks):
            refuse(
                phrase("bad.no_zones", people=without[:3], zoned=[person for (person,) in sorted(circles)[:3]]), "zones"
            )
        note(
            phrase("note.no_zone", count=len(without), rows=sum(len(tracks[(p,)]) for p in without), people=without[:5])
        )
    parts = [_measured(track, circles[person]) for person, track in tracks.items() if person in circles]
    return pl.concat(parts) if parts else fixes.with_columns(distance_m=0.0, radius_m=0.0)


def _measured(track: pl.DataFrame, circles: pl.DataFrame) -> pl.DataFrame:
    at = geo.in_space(track["lat"], track["lon"])[:, None]
    distance, radius = geo.distance_m(at, geo.in_space(circles["lat"], circles["lon"])), circles["radius_m"].to_numpy()
    if distance.min() > FAR_AWAY_M > geo.distance_m(at, geo.in_space(circles["lon"], circles["lat"])).min():
        refuse(phrase("bad.zone_swapped", person=track["person"][0]), "zones")
    nearest = (distance - radius).argmin(axis=1)
    return track.with_columns(distance_m=distance[np.arange(len(track)), nearest], radius_m=radius[nearest])
