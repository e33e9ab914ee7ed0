"""What the sections that come from devices share.

They cover the day and the one before, so that what happened after yesterday's brief is not missed.
"""

from datetime import date, datetime, time, timedelta

import polars as pl

from dolbom.brief.items import Request
from dolbom.brief.silence import SILENCE
from dolbom.tables.times import on_clock_of
from dolbom.words import Phrase, phrase

C = pl.col
CHARTS = 3
CROWD = 3  # when so many people's rows all stop, it is the export that ended


def recent(column: str, request: Request) -> pl.Expr:
    return C(column).dt.date() >= request.on - timedelta(1)


def to_chart(flagged: pl.DataFrame, everyone: pl.DataFrame) -> pl.DataFrame:
    """The most urgent few of the people with items, or else one of the others."""
    lightness = -C("weight").cast(pl.Float64)
    ranked = flagged.sort("urgency", lightness, "person") if len(flagged) else everyone.sort(lightness, "person")
    return ranked.select(C("person").unique(maintain_order=True)).head(CHARTS if len(flagged) else 1)


def reporting(log: pl.DataFrame) -> int:
    """How many people have a row in the log's last 24 hours."""
    return log.filter(C("time") > C("time").max() - SILENCE)["person"].n_unique()


def at_least_the_day(log: pl.DataFrame, on: date) -> pl.Expr:
    """The log's last time or the start of the day, whichever is later."""
    return pl.max_horizontal(C("time").max(), on_clock_of(log["time"], datetime.combine(on, time.min)))


def heard_until(log: pl.DataFrame, on: date, until: datetime) -> pl.Expr:
    """Up to when silence counts. The end of an export is not held against everyone in it."""
    complete = on_clock_of(log["time"], until)
    crowd = reporting(log.filter(C("time") <= complete)) >= CROWD
    return complete if crowd else pl.max_horizontal(complete, at_least_the_day(log, on))


def ended_early(until: datetime, on: date) -> Phrase | None:
    """A warning for a log that does not reach the day before."""
    stale = until.date() < on - timedelta(1)
    return phrase("page.ended_early", last=f"{until:%Y-%m-%d %H:%M}") if stale else None
