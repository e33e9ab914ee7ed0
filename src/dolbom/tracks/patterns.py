"""Pacing, lapping and random paths, each judged from the fourteen minutes up to a mark.

All three are much walking that gets nowhere. Indoors GPS drifts in the same way, but not at a walker's steady pace.
Sums are written as loops, since each NumPy routine in a kernel adds to the wait at first use.
"""

import numpy as np

from dolbom.compiling import compiled
from dolbom.geo import Floats
from dolbom.tracks.marks import between, offset
from dolbom.tracks.state import ERROR, T

PATTERNS = ("pacing", "lapping", "random")
PACING, LAPPING, RANDOM, NEITHER = range(4)
WINDOW_S, LONGEST_WAIT_S, AGAIN_S = 840, 130, 55
SLOWEST_M_PER_S, FASTEST_M_PER_S = 0.3, 2.2
LEAST_SPAN_M, LEG_M, POINTS = 25, 20, 64
NOWHERE_M, JITTER_S, LUCK, WIDEST_DRIFT_M = 50, 10_000, 2.8, 200


@compiled
def find(
    marks: Floats, scale: int, walked: Floats, jitter: Floats, seen: int, resting: float, found_s: float
) -> tuple[Floats, int, float, float]:
    """A row for each mark that ends a pattern: the first and last marks, the pattern, and the span in metres.

    The first `seen` marks are the window as it was left, and the other arguments go on from its `WindowState`.
    `walked` and `jitter` are filled in for the rest. Also returns the window's first mark, `resting` and `found_s`.
    """
    found = np.empty((len(marks), 4))
    count, first = 0, 0
    for i in range(max(seen, 1), len(marks)):
        walked[i] = walked[i - 1] + between(marks, i - 1, i)
        first = i if marks[i, T] - marks[i - 1, T] > scale * LONGEST_WAIT_S else first
        while marks[i, T] - marks[first, T] > scale * WINDOW_S:
            first += 1
        seconds, metres = marks[i, T] - marks[first, T], walked[i] - walked[first]
        on_foot = SLOWEST_M_PER_S * seconds < metres < FASTEST_M_PER_S * seconds
        net, jitter[i] = between(marks, first, i), jitter[i - 1]
        whole = seconds > scale * (WINDOW_S - LONGEST_WAIT_S / 2)
        # A few errors can take any shape by chance, so the fewer the marks, the more they must outdo the jitter.
        chance = (1 + LUCK / np.sqrt(max(i - first, 1))) * jitter[first] * (i - first)
        just_found = marks[i, T] - found_s < AGAIN_S
        if on_foot and whole and metres > 2 * net and not just_found:
            pattern, span = _judge(marks[first : i + 1], jitter[first], scale > 1)
            if pattern != NEITHER and (metres > chance or span > WIDEST_DRIFT_M):
                found[count, 0], found[count, 1], found[count, 2], found[count, 3] = first, i, pattern, span
                count += 1
                found_s = marks[i, T]
                just_found = True
        # Until the jitter is well known, a pattern may be the jitter itself.
        walking = resting == JITTER_S and just_found
        if whole and net < NOWHERE_M and metres < FASTEST_M_PER_S * seconds and not walking:
            wait = seconds / (i - first)
            resting = min(resting + wait, float(JITTER_S))
            jitter[i] += (metres / (i - first) - jitter[i]) * wait / resting
    return found[:count], first, resting, found_s


@compiled
def _judge(marks: Floats, jitter_m: float, long: bool) -> tuple[int, float]:
    x, y, along = np.zeros(len(marks)), np.zeros(len(marks)), np.zeros(len(marks))
    # Sums over the steps; for `paces`, over those at a walking pace
    metres = squares = onward = clear_s = steps = paces = pace_squares = east = north = 0.0
    error = marks[0, ERROR]
    for i in range(1, len(marks)):
        x[i], y[i] = offset(marks, 0, i)
        onward += east * (x[i] - x[i - 1]) + north * (y[i] - y[i - 1])
        east, north, wait = x[i] - x[i - 1], y[i] - y[i - 1], marks[i, T] - marks[i - 1, T]
        step, along[i] = np.sqrt(east**2 + north**2), along[i - 1]
        metres, squares, error = metres + step, squares + step**2, error + marks[i, ERROR]
        if step > SLOWEST_M_PER_S * wait:
            steps, paces, pace_squares = steps + 1, paces + step / wait, pace_squares + (step / wait) ** 2
            along[i] += step
            clear_s += wait if step > 1.2 * jitter_m else 0
    share = clear_s / (marks[-1, T] - marks[0, T])
    unsteadiness = np.sqrt(max(pace_squares * steps / paces**2 - 1, 0)) if share >= 0.5 else np.inf
    if unsteadiness > 0.45:
        return NEITHER, 0.0
    span = 0.0
    for i in range(len(x)):
        for j in range(i):
            span = max(span, (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2)
    span = np.sqrt(span)
    if span < max(LEAST_SPAN_M if len(marks) > 10 else 200, 5 * error / len(marks)):
        return NEITHER, 0.0
    u, v = _evenly(along, x), _evenly(along, y)
    spans, width = metres / span, _width(u, v)
    onward /= squares  # a scatter of errors turns back at every step, while a walker mostly carries on
    if long:
        repeated = span > 120 and spans > 4 and share > 0.75 and _mismatch(u, v) < 0.5
        return (PACING if width < 0.45 else LAPPING) if repeated else NEITHER, span
    if spans > 3.4 and width < 0.2 and share > 0.6 and unsteadiness < 0.42:
        return PACING, span
    if spans > (3.4 if width < 0.45 else 2.5) and _mismatch(u, v) < (0.8 if onward > -0.2 else 0.65):
        return PACING if width < 0.45 else LAPPING, span
    if spans > 8.5 and share > 0.65 and unsteadiness < 0.42 and onward > -0.2:
        return PACING if width < 0.6 else LAPPING, span
    steady = share > 0.85 and unsteadiness < 0.33 and onward > -0.2
    if spans > 2 and steady and _turning(x, y) > 3 * np.pi and _retraced(u, v) < 0.7:
        return PACING if width < 0.45 and spans > 4 else RANDOM, span
    return NEITHER, 0.0


@compiled
def _evenly(along: Floats, axis: Floats) -> Floats:
    """`POINTS` values at equal distances `along` the path, so that halts do not count, less their mean."""
    values, i, total = np.empty(POINTS), 1, 0.0
    for n in range(POINTS):
        at = along[-1] * n / (POINTS - 1)
        while i < len(along) - 1 and along[i] <= at:
            i += 1
        values[n] = axis[i] - (axis[i] - axis[i - 1]) * (along[i] - at) / max(along[i] - along[i - 1], 1e-6)
        total += values[n]
    for n in range(POINTS):
        values[n] -= total / POINTS
    return values


@compiled
def _mean_product(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(POINTS):
        total += x[i] * y[i]
    return total / POINTS


@compiled
def _width(x: Floats, y: Floats) -> float:
    """The short axis of the points' spread over the long one."""
    xx, yy = _mean_product(x, x), _mean_product(y, y)
    mean, half = (xx + yy) / 2, np.hypot((xx - yy) / 2, _mean_product(x, y))
    return float(np.sqrt(max(mean - half, 0) / (mean + half)))


@compiled
def _mismatch(x: Floats, y: Floats) -> float:
    """How far the path is from itself one lap earlier, for the best length of lap, in units of its own spread."""
    spread, best, gone = _mean_product(x, x) + _mean_product(y, y), np.inf, False
    for lap in range(1, int(0.7 * POINTS)):
        off = 0.0
        for i in range(lap, POINTS):
            off += ((x[i] - x[i - lap]) ** 2 + (y[i] - y[i - lap]) ** 2) / (spread * (POINTS - lap))
        gone = gone or off > 1.5
        best = min(best, off) if gone else best
    return float(np.sqrt(best))


@compiled
def _retraced(x: Floats, y: Floats) -> float:
    """The largest share of the path that goes somewhere and comes back the same way, as an errand does."""
    longest = 0
    for turn in range(2 * POINTS):
        out, back = turn // 2, (turn + 1) // 2
        while out >= 0 and back < POINTS and np.hypot(x[out] - x[back], y[out] - y[back]) < 1.25 * LEG_M:
            longest, out, back = max(longest, back - out), out - 1, back + 1
    return longest / POINTS


@compiled
def _turning(x: Floats, y: Floats) -> float:
    """The sum of the clear turns between legs of `LEG_M`, in radians."""
    total, corner, heading = 0.0, 0, np.nan
    for i in range(1, len(x)):
        if np.hypot(x[i] - x[corner], y[i] - y[corner]) >= LEG_M:
            onward = np.arctan2(y[i] - y[corner], x[i] - x[corner])
            turn = abs((onward - heading + np.pi) % (2 * np.pi) - np.pi)
            total, corner, heading = total + (turn if turn > 0.5 else 0), i, onward
    return total
