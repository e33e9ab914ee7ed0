"""The section on falls, from worn accelerometers."""

from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import cast

import polars as pl

from dolbom import home
from dolbom.brief.devices import CHARTS, ended_early, heard_until, recent
from dolbom.brief.items import Outcome, Request, Tables, items
from dolbom.brief.silence import silences
from dolbom.home.falling.stream import stream_of
from dolbom.parts import Log, stacked
from dolbom.tables import InputError, collecting_notes
from dolbom.tables.times import on_clock_of
from dolbom.words import phrase

C = pl.col
LEAD_IN, DRAWN_S = timedelta(seconds=90), 10
AROUND = pl.Schema({"person": pl.String, "impact": pl.String, "seconds": pl.Float64, "g": pl.Float64})


def from_falls(tables: Tables, request: Request) -> Outcome:
    log = request.logs["motion"].through(request.on)
    motion = log.days
    if motion.is_empty():
        nothing = phrase("summary.nothing_yet")
        return Outcome(items(motion), nothing, AROUND.to_frame(), nothing)
    first = on_clock_of(motion["time"], datetime.combine(request.on - timedelta(1), time.min))
    # With no `until`, a fall in the last seconds of a recording is judged too: the band may have broken in it.
    found = stacked(home.falls, log.where(C("time") >= first - LEAD_IN)).filter(recent("end", request))
    until = cast(datetime, motion["time"].max())
    rows = [
        items(found, weight="score"),
        items(silences(motion, heard_until(motion, request.on, until), "motion")),
    ]
    summary = phrase(
        "summary.falls",
        people=motion.filter(recent("time", request))["person"].n_unique(),
        fell=found["person"].n_unique(),
    )
    shown = found.sort(-C("score"), "person", "start").head(CHARTS).select("person", "start").rows()
    evidence = pl.concat([AROUND.to_frame(), *(_around(log, person, impact) for person, impact in shown)])
    return Outcome(pl.concat(rows), summary, evidence, ended_early(until, request.on))


def _around(log: Log, person: str, impact: datetime) -> pl.DataFrame:
    """The size of the acceleration as the detector saw it: in g, whatever the file's unit and rate."""
    # A fall stays on the list even if too little around it is sound enough to draw.
    with collecting_notes(), suppress(InputError):
        stream = stream_of(log.where(C("time").is_between(impact - LEAD_IN, impact + LEAD_IN)).of([person]))
        seconds = (stream.time(stream.ticks) - impact).dt.total_milliseconds() / 1000
        columns = {"person": person, "impact": f"{impact:%m-%d %H:%M:%S}", "seconds": seconds, "g": stream.values[:, 3]}
        return pl.DataFrame(columns).cast(AROUND).filter(C("seconds").abs() <= DRAWN_S)
    return AROUND.to_frame()
