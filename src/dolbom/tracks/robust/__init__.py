"""The default method: screen the fixes, find where they stop, pin each stay, and smooth the ways between."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom.geo import Floats
from dolbom.tracks.order import Ints, Logs
from dolbom.tracks.robust.figures import KEPT, Figures

MIN_DURATION = timedelta(minutes=5)
BATCH = 100_000
FIGURES = Figures(*map(float, Figures()))
Verdicts = NDArray[np.uint8]


def stays(logs: Logs, min_duration: timedelta) -> tuple[pl.DataFrame, Verdicts]:
    """The stays, and for each row of the logs the position in `VERDICTS` of why it was not trusted, or `KEPT`."""
    from dolbom.tracks.robust import passes

    def table(people: pl.Series, whole: Ints, real: Floats) -> pl.DataFrame:
        person, start, end, fixes = whole.T
        lat, lon, radius = real.T
        times = {"start": _times(start, logs), "end": _times(end, logs)}
        place = {"lat": lat.round(7), "lon": lon.round(7), "radius_m": radius.round(1)}
        return pl.DataFrame({"person": people.gather(person), **times, **place, "fixes": fixes})

    return _in_batches(passes.stays, table, logs, min_duration, (np.empty((0, 4), np.int64), np.empty((0, 3))))


def tracks(logs: Logs) -> tuple[pl.DataFrame, Verdicts]:
    """The cleaned tracks with the time that each point was `fixed_at`, and a verdict on every row."""
    from dolbom.tracks.robust import passes

    def table(people: pl.Series, whole: Ints, real: Floats) -> pl.DataFrame:
        person, track, time, fixed = whole
        lat, lon = (axis.round(7, out=axis) for axis in real)
        columns = {"track": track, "time": _times(time, logs), "lat": lat, "lon": lon, "fixed_at": _times(fixed, logs)}
        return pl.DataFrame({"person": people.gather(person), **columns})

    return _in_batches(passes.tracks, table, logs, MIN_DURATION, (np.empty((4, 0), np.int64), np.empty((2, 0))))


def _times(micros: Ints, logs: Logs) -> pl.Series:
    return pl.Series(micros).cast(logs.table["time"].dtype)


def _in_batches(
    kernel: Callable[..., tuple[Ints, Floats]],
    table: Callable[[pl.Series, Ints, Floats], pl.DataFrame],
    logs: Logs,
    min_duration: timedelta,
    nothing: tuple[Ints, Floats],
) -> tuple[pl.DataFrame, Verdicts]:
    fixes, verdict = logs.table, np.full(len(logs.table), KEPT, np.uint8)
    if fixes.is_empty():
        return table(logs.people, *nothing), verdict
    accuracy = fixes.get_column("accuracy_m", default=pl.Series(dtype=pl.Float64))
    columns = tuple(column.to_numpy() for column in (fixes["time"].to_physical(), fixes["lat"], fixes["lon"], accuracy))
    for column in columns:
        column.flags.writeable = False  # as Polars' own memory is, so that one compiled version serves

    def run(low: int, high: int) -> pl.DataFrame:
        found = kernel(columns, logs.bounds[low:high], verdict, min_duration.total_seconds(), FIGURES)
        return table(logs.people[low:high], *found)

    before = np.r_[0, np.diff(logs.bounds).cumsum()[:-1]]
    firsts = np.unique(before // BATCH, return_index=True)[1].tolist()
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return pl.concat(pool.map(run, firsts, [*firsts[1:], len(before)])), verdict
