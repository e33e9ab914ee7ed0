"""The steps in their order, for a batch of people. Each person has the rows between their `bounds`."""

import numpy as np

from dolbom.geo import Floats
from dolbom.tracks.order import Ints
from dolbom.tracks.robust.figures import KEPT, NEAR, STAY, Figures
from dolbom.tracks.robust.plane import ERROR, ROW, T, X, Y, compiled, on_earth, squared
from dolbom.tracks.robust.screening import Verdicts, screen, unroll
from dolbom.tracks.robust.smoothing import STATE, smooth
from dolbom.tracks.robust.stopping import EAST, END, FIRST, LAST, NORTH, find_stops

Columns = tuple[Ints, Floats, Floats, Floats]  # microseconds, latitude, longitude, accuracy


@compiled
def _trusted(columns: Columns, low: int, high: int, room: Floats, verdict: Verdicts, figures: Figures) -> Floats:
    micros, lat, lon, accuracy = columns
    count = unroll(micros[low:high], lat[low:high], lon[low:high], accuracy[low:high], room, verdict[low:high], figures)
    return room[: screen(room[:count], verdict[low:high], figures)]


@compiled
def _micros(micros: Ints, path: Floats, stop: Floats) -> int:
    """A stop's end: whole seconds after its last fix, and so before the next."""
    last = int(stop[LAST])
    return int(micros[int(path[last, ROW])] + int(stop[END] - path[last, T]) * 1_000_000)


@compiled
def stays(columns: Columns, bounds: Ints, verdict: Verdicts, least_s: float, figures: Figures) -> tuple[Ints, Floats]:
    """Rows of person, start, end and fixes, and rows of latitude, longitude and radius."""
    size = (bounds[:, 1] - bounds[:, 0]).sum()
    room, count = np.empty(((bounds[:, 1] - bounds[:, 0]).max(), 5)), 0
    whole, real = np.empty((size, 4), np.int64), np.empty((size, 3))
    for person in range(len(bounds)):
        low, high = bounds[person, 0], bounds[person, 1]
        micros, lat, lon = columns[0][low:high], columns[1][low:high], columns[2][low:high]
        path = _trusted(columns, low, high, room, verdict, figures)
        for stop in find_stops(path, least_s, figures):
            first, last, x, y, spread = int(stop[FIRST]), int(stop[LAST]), stop[EAST], stop[NORTH], 0.0
            for i in range(first, last + 1):
                spread += squared(path, i, x, y)
            whole[count, 0], whole[count, 1] = person, micros[int(path[first, ROW])]
            whole[count, 2], whole[count, 3] = _micros(micros, path, stop), last + 1 - first
            real[count, 0], real[count, 1] = on_earth(path, first, x, y, lat, lon)
            real[count, 2] = np.sqrt(spread / (last + 1 - first))
            count += 1
    return whole[:count], real[:count]


@compiled
def tracks(columns: Columns, bounds: Ints, verdict: Verdicts, least_s: float, figures: Figures) -> tuple[Ints, Floats]:
    """Columns of person, track, time and the fix's own time, and columns of latitude and longitude.

    A track runs from one stay to the next. Both its ends are pinned to their centres.
    """
    size, most = (bounds[:, 1] - bounds[:, 0]).sum(), (bounds[:, 1] - bounds[:, 0]).max()
    room, leg, state, count = np.empty((most, 5)), np.empty((most, 5)), np.empty((most, STATE)), 0
    whole, real = np.empty((4, size), np.int64), np.empty((2, size))
    for person in range(len(bounds)):
        low, high = bounds[person, 0], bounds[person, 1]
        micros, lat, lon = columns[0][low:high], columns[1][low:high], columns[2][low:high]
        path = _trusted(columns, low, high, room, verdict, figures)
        stops, next_stop, track, i = find_stops(path, least_s, figures), 0, 0, 0
        while i < len(path):
            leaving = next_stop > 0 and stops[next_stop - 1, LAST] == i > stops[next_stop - 1, FIRST]
            arrival = int(stops[next_stop, FIRST]) if next_stop < len(stops) else len(path)
            j = i
            while j < min(arrival, len(path) - 1) and (
                path[j + 1, T] - path[j, T] < figures.track_gap_s
                or (leaving and j == i and _left(path, i, stops[next_stop - 1], figures))
            ):
                j += 1
            steps = j + 1 - i
            for k in range(steps):
                for column in range(5):
                    leg[k, column] = path[i + k, column]
            if leaving:
                leg[0, T] = stops[next_stop - 1, END]
                _pin(leg[0], stops[next_stop - 1])
            if j == arrival:
                _pin(leg[steps - 1], stops[next_stop])
            smooth(leg[:steps], state, figures)
            x, y = np.inf, np.inf
            for k in range(steps):
                row = int(leg[k, ROW])
                if k < steps - 1 and (state[k, 0] - x) ** 2 + (state[k, 1] - y) ** 2 < figures.min_step_m**2:
                    verdict[low + row] = NEAR
                    continue
                x, y, verdict[low + row] = state[k, 0], state[k, 1], KEPT
                whole[0, count], whole[1, count], whole[3, count] = person, track, micros[row]
                whole[2, count] = _micros(micros, path, stops[next_stop - 1]) if leaving and k == 0 else micros[row]
                real[0, count], real[1, count] = on_earth(path, i + k, x, y, lat, lon)
                count += 1
            track, i = track + 1, j + 1
            if j == arrival:
                i = max(i, int(stops[next_stop, LAST]))
                next_stop += 1
                for k in range(j + 1, i):
                    verdict[low + int(path[k, ROW])] = STAY
    return whole[:, :count], real[:, :count]


@compiled
def _left(path: Floats, i: int, stop: Floats, figures: Figures) -> bool:
    """Whether the fix after a stop follows soon on its end, however long the silence before that was."""
    return bool(path[i + 1, T] - stop[END] < figures.track_gap_s)


@compiled
def _pin(fix: Floats, stop: Floats) -> None:
    fix[X], fix[Y], fix[ERROR] = stop[EAST], stop[NORTH], 0
