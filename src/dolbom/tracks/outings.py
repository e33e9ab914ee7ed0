"""Leaving a safe zone."""

from datetime import timedelta

import polars as pl

from dolbom.geo import DEGREE_M
from dolbom.tables import FINDINGS, reason
from dolbom.tables.reasons import minute
from dolbom.tracks.robust import FIGURES
from dolbom.tracks.robust.figures import BRISK_M_PER_S, FASTEST_M_PER_S

C = pl.col
DWELL, SILENCE, LAPSE = timedelta(seconds=20), timedelta(minutes=15), timedelta(hours=12)
# A vague fix near the edge says neither in nor out.
ERROR = C("accuracy_m").fill_null(0)
OUTSIDE = C("beyond_m") > ERROR * pl.when(ERROR.gt(FIGURES.vague_m)).then(FIGURES.telling_errors).otherwise(1)
SHARP = ERROR.le(C("radius_m").fill_null(0).clip(FIGURES.vague_m))
INSIDE = (C("beyond_m") <= 0) & SHARP


def left_zone(measured: pl.DataFrame, until: pl.Expr) -> pl.DataFrame:
    """One finding for each outing, scored by its farthest distance in radii of the zone.

    An outing is raised when a second fix outside comes at least `DWELL` after the first, or when `SILENCE` passes with
    no fix inside. It ends with a fix inside, or with a `LAPSE` in fixes.
    """
    seconds = C("time").diff().dt.total_microseconds() / 1e6
    # A guess from a cell tower arrives by a leap and stays put. With no accuracy to go by, it must move on to count.
    guess = (C("accuracy_m").first().is_null() & (C("arrival").first() > BRISK_M_PER_S)).fill_null(False)
    believed = ~guess | (_metres(C("lat") - C("lat").first(), C("lon") - C("lon").first()) > FIGURES.spike_m)
    decided = (
        measured.with_columns(until=until, outside=OUTSIDE, opening=(C("time") == C("time").first()).over("person"))
        .with_columns(arrival=(_metres(C("lat").diff(), C("lon").diff()) / seconds).over("person"))
        .filter(C("outside") | INSIDE)
        .with_columns(back=pl.when(~C("outside")).then("time").backward_fill().over("person"))
    )
    starts = ~C("outside").shift(1).over("person").fill_null(False) | (C("time").diff() >= LAPSE)
    outings = (
        decided.with_columns(outing=starts.cum_sum())
        .filter("outside")
        .group_by("outing", maintain_order=True)
        .agg(
            C("person", "back", "until").last(),
            C("beyond_m", "distance_m", "radius_m", "shape").get(C("beyond_m").arg_max()),
            doubtful=C("opening").first() | (C("arrival").first() > FASTEST_M_PER_S).fill_null(False),
            start=C("time").first(),
            end=C("time").last(),
            confirmed=C("time").filter(C("time") >= C("time").first() + DWELL, believed).first(),
            last_lat=C("lat").last().round(5),
            last_lon=C("lon").last().round(5),
            last_m=C("distance_m").last().round(),
        )
    )
    waited = C("start") + SILENCE
    # A phone's very first fix may be an old one that it had kept. Silence confirms neither that nor a spike.
    unanswered = pl.when(~C("doubtful"), waited <= C("until"), C("back").is_null() | (waited < C("back"))).then(waited)
    far = pl.struct(key=pl.format("reason.far_{}", "shape"), far_m=C("distance_m").round(), radius_m="radius_m")
    facts = {"start": minute("since"), "far": far}
    return (
        outings.with_columns(raised_at=pl.min_horizontal("confirmed", unanswered))
        .drop_nulls("raised_at")
        .with_columns(since=C("start").min().over("person", "back"))
        .with_columns(
            kind=pl.lit("left_zone"),
            ongoing=C("back").is_null(),
            cause=pl.lit(None, pl.String),
            score=(1 + C("beyond_m") / C("radius_m").clip(1)).round(2),
            reason=pl.when(C("back").is_not_null())
            .then(reason("reason.left_zone_and_back", **facts, back=minute("back")))
            .otherwise(
                reason("reason.left_zone", **facts, end=minute("end"), last_m="last_m", lat="last_lat", lon="last_lon")
            ),
        )
        .select(*FINDINGS.by_name)
    )


def _metres(north: pl.Expr, east: pl.Expr) -> pl.Expr:
    """The length of a short step that is given in degrees."""
    return (north**2 + (((east + 180) % 360 - 180) * C("lat").radians().cos()) ** 2).sqrt() * DEGREE_M
