"""Marks: a person's sharp fixes, averaged a quarter of a minute at a time. No mark depends on a later fix."""

import numpy as np

from dolbom.compiling import compiled, inlined
from dolbom.geo import DEGREE_M, Floats
from dolbom.tables.order import Ints
from dolbom.tracks.robust import FIGURES
from dolbom.tracks.robust.plane import east_scale, wrapped
from dolbom.tracks.state import DATE, ERROR, HOUR, KNOWN, LAT, LON, MARK_COLUMNS, MarkState, T
from dolbom.tracks.walker import Walker

EVERY_S = 15  # the least time between two marks
Pending = tuple[int, float, float, float]  # the fields of a `MarkState` other than its sums


def make_marks(state: MarkState, walker: Walker) -> tuple[Floats, MarkState]:
    """The marks that these fixes complete. The module `state` names their columns."""
    sums = state.sums.copy()
    pending = (state.count, state.first_s, state.first_lon, state.closed_s)
    marks, (count, first_s, first_lon, closed_s) = average(*walker, FIGURES.vague_m, sums, pending)
    return marks, MarkState(count, sums, first_s, first_lon, closed_s)


@compiled
def average(
    micros: Ints,
    local_hours: Ints,
    lat: Floats,
    lon: Floats,
    error_m: Floats,
    vague_m: float,
    sums: Floats,
    pending: Pending,
) -> tuple[Floats, Pending]:
    """The loop of `make_marks`. It updates `sums` in place."""
    members, first_s, first_lon, closed_s = pending
    marks = np.empty((len(micros), MARK_COLUMNS))
    count = 0
    for i in range(len(micros)):
        repeated = i > 0 and micros[i] == micros[i - 1]
        if repeated or error_m[i] > vague_m:
            continue
        seconds = micros[i] * 1e-6
        if members == 0 or seconds - first_s > EVERY_S:
            sums[:] = 0
            members = 0
            first_s, first_lon = seconds, lon[i]
        sums[T] += seconds
        sums[LAT] += lat[i]
        sums[LON] += wrapped(lon[i] - first_lon)
        sums[ERROR] += error_m[i]
        members += 1
        if seconds - closed_s >= EVERY_S:
            marks[count, T] = sums[T] / members
            marks[count, LAT] = sums[LAT] / members
            marks[count, LON] = wrapped(first_lon + sums[LON] / members)
            marks[count, ERROR] = sums[ERROR] / members
            marks[count, KNOWN] = micros[i]
            marks[count, DATE] = local_hours[i] // 24
            marks[count, HOUR] = local_hours[i] % 24
            count += 1
            members = 0
            closed_s = seconds
    return marks[:count], (members, first_s, first_lon, closed_s)


@inlined
def _east_and_north(from_lat: float, from_lon: float, lat: float, lon: float) -> tuple[float, float]:
    return wrapped(lon - from_lon) * east_scale((from_lat + lat) / 2), (lat - from_lat) * DEGREE_M


@inlined
def offset(marks: Floats, i: int, j: int) -> tuple[float, float]:
    """Metres east and north from mark `i` to mark `j`."""
    return _east_and_north(marks[i, LAT], marks[i, LON], marks[j, LAT], marks[j, LON])


@compiled
def metres_apart(from_lat: float, from_lon: float, lat: float, lon: float) -> float:
    east, north = _east_and_north(from_lat, from_lon, lat, lon)
    return float(np.sqrt(east * east + north * north))


@compiled
def between(marks: Floats, i: int, j: int) -> float:
    """Metres from mark `i` to mark `j`."""
    east, north = _east_and_north(marks[i, LAT], marks[i, LON], marks[j, LAT], marks[j, LON])
    return float(np.sqrt(east * east + north * north))
