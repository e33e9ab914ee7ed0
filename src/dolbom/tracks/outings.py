"""Leaving a safe zone: when an outing is raised, and its finding. `crossings` finds the outings."""

from datetime import timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from dolbom.tables import FINDINGS, reason
from dolbom.tables.order import Ints
from dolbom.tables.reasons import minute
from dolbom.tracks.state import NEVER, Outings
from dolbom.tracks.walker import MICROSECOND
from dolbom.tracks.zones import SHAPES

C = pl.col
SILENCE = timedelta(minutes=15)  # so long with no fix inside confirms one fix outside
# Columns of the `measured` fixes of `watch`. A vague fix near the edge is neither.
OUTSIDE = C("outside")
SHARP = C("sharp")


class Raised(NamedTuple):
    """One person's outings that have been raised."""

    person: str
    outings: Outings
    raised_at: Ints
    out_since: Ints  # the start of the absence, which is before an outing's own if the fixes lapsed meanwhile


def raised(person: str, outings: Outings, until: int) -> Raised:
    """An outing is raised by the fix that confirms it, or when `SILENCE` passes before `until` with no fix inside."""
    waited = outings["start"] + SILENCE // MICROSECOND
    unanswered = ~outings["doubtful"] & (waited <= until) & (waited < outings["back"])
    raised_at = np.minimum(outings["confirmed"], np.where(unanswered, waited, NEVER))
    outings = outings[raised_at != NEVER]
    first_of_absence = outings["back"].searchsorted(outings["back"])
    return Raised(person, outings, raised_at[raised_at != NEVER], outings["start"][first_of_absence])


def left_zone(everyone: list[Raised], time_zone: str) -> pl.DataFrame:
    """One finding for each outing, scored by its farthest distance in radii of the zone."""
    outings = np.concatenate([it.outings for it in everyone])
    ongoing = outings["back"] == NEVER
    times = {
        "start": outings["start"],
        "end": outings["end"],
        "back": np.where(ongoing, 0, outings["back"]),
        "raised_at": np.concatenate([it.raised_at for it in everyone]),
        "since": np.concatenate([it.out_since for it in everyone]),
    }
    numbers = ("beyond_m", "distance_m", "radius_m", "shape", "last_m", "last_lat", "last_lon")
    table = pl.DataFrame(
        {
            "person": [it.person for it in everyone for _ in range(len(it.outings))],
            "ongoing": ongoing,
            **{name: pl.Series(micros).cast(pl.Datetime("us", time_zone)) for name, micros in times.items()},
            **{name: outings[name] for name in numbers},
        }
    )
    far = pl.struct(
        key=pl.format("reason.far_{}", C("shape").cat.to(SHAPES)), far_m=C("distance_m").round(), radius_m="radius_m"
    )
    facts = {"start": minute("since"), "far": far}
    last_seen = {"last_m": C("last_m").round(), "lat": C("last_lat").round(5), "lon": C("last_lon").round(5)}
    return table.with_columns(
        kind=pl.lit("left_zone"),
        cause=pl.lit(None, pl.String),
        score=(1 + C("beyond_m") / C("radius_m").clip(1)).round(2),
        reason=pl.when("ongoing")
        .then(reason("reason.left_zone", **facts, end=minute("end"), **last_seen))
        .otherwise(reason("reason.left_zone_and_back", **facts, back=minute("back"))),
    )[list(FINDINGS.by_name)]
