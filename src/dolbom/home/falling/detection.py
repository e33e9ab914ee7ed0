"""From motion to findings. An impact is judged once, when the seconds after it have passed."""

from datetime import datetime

import numpy as np
import polars as pl

from dolbom.home.falling.features import Moments
from dolbom.home.falling.impacts import AFTER, BEFORE, batches, impacts
from dolbom.home.falling.model import LEANINGS, FallModel, shipped
from dolbom.home.falling.stream import HZ, stream_of
from dolbom.tables import Frame, note, pick, read, reason, tally
from dolbom.tables.times import on_clock_of
from dolbom.words import phrase

C = pl.col
RAISED_FROM, SAME_FALL, STILL_G, HARD_G = 0.5, 10 * HZ, 0.1, 3


def falls(
    motion: Frame, *, model: FallModel | None = None, until: datetime | None = None, worn: str | None = None
) -> pl.DataFrame:
    """A finding for each fall, scored from 0.5 to 1. The device may be said to be `worn` at the wrist or the waist.

    With `until`, data is complete up to then and more may follow, so an impact in the last seconds waits. Without it
    the recording is over, and such an impact is judged on what there is.
    """
    leanings = LEANINGS[None] if worn is None else pick({k: v for k, v in LEANINGS.items() if k}, worn, "worn")
    model, table = model or shipped(), read(motion, "motion")
    end = None if until is None else on_clock_of(table["time"], until)
    stream = stream_of(table if end is None else table.filter(C("time") <= end))
    ticks = impacts(stream)
    judged = pl.concat(_judged(Moments(windows), model, leanings) for windows in batches(stream, ticks))
    judged = judged.with_columns(
        tick=ticks,
        person=stream.person(ticks),
        start=stream.time(ticks),
        end=stream.time(ticks + judged["recorded"].to_numpy()),
        # A second's unit and spacing are known only once it is over.
        raised_at=stream.time(-(-(ticks + AFTER) // HZ) * HZ),
    )
    judged = judged if end is None else judged.filter(C("raised_at") <= end)
    when = C("start").dt.to_string("%m-%d %H:%M:%S")
    tally(_tell_of_cut, cut=judged.filter(C("tilt").is_nan(), C("peak") >= HARD_G).select("person", when).rows())
    found = judged.filter(C("tilt").is_not_nan(), C("score") >= RAISED_FROM)
    then = (
        pl.when(C("recorded") < AFTER - HZ)
        .then(reason("reason.fall_cut_off", seconds=C("recorded") / HZ))
        .when(C("unrest").fill_nan(np.inf) < STILL_G)
        .then(reason("reason.fall_still"))
        .otherwise(reason("reason.fall_moving"))
        .str.json_decode(pl.Struct({"key": pl.String, "seconds": pl.Float64}))
    )
    found = found.filter((C("tick").diff() > SAME_FALL).fill_null(True))
    return found.sort("person", "start").select(
        "person",
        pl.lit("fall").alias("kind"),
        *("start", "end", "raised_at"),
        C("score").round(2),
        reason=reason("reason.fall", time=when, peak=C("peak").round(1), tilt=C("tilt").round(), then=then),
        ongoing=pl.lit(None, pl.Boolean),
        cause=pl.lit(None, pl.String),
    )


def _tell_of_cut(cut: list[tuple[str, str]]) -> None:
    if cut:
        person, time = min(cut, key=lambda impact: impact[0])
        note(phrase("note.impacts_cut_off", count=len(cut), person=person, time=time))


def _judged(moments: Moments, model: FallModel, leanings: dict[str, float]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "score": model.score(moments.features(), leanings),
            "peak": moments.peak.astype(float),
            "tilt": moments.tilt.astype(float),
            "unrest": moments.unrest(2.5, 6),
            "recorded": AFTER - np.isnan(moments.size[:, BEFORE:][:, ::-1]).argmin(axis=1),
        }
    )
