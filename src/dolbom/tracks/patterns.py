"""Pacing, lapping and random paths, each judged from the fourteen minutes up to a mark.

All three are much walking that gets nowhere. Indoors GPS drifts in the same way, but not at a walker's steady pace.
"""

import numpy as np

from dolbom.geo import Floats
from dolbom.tracks.compiling import compiled
from dolbom.tracks.marks import ERROR, EVERY_S, T, between, offset

PATTERNS = ("pacing", "lapping", "random")
PACING, LAPPING, RANDOM, NEITHER = range(4)
WINDOW_S, LONGEST_WAIT_S, AGAIN_S = 840, 130, 55
SLOWEST_M_PER_S, FASTEST_M_PER_S = 0.3, 2.2
LEAST_SPAN_M, LEG_M, POINTS = 25, 20, 64
NOWHERE_M, JITTER_S, LUCK, WIDEST_DRIFT_M = 50, 10_000, 2.8, 200
LONG = 3  # the longer window, for laps of a block and pacing along a street, is this many times the usual


def find_at_both_scales(marks: Floats) -> Floats:
    """The rows of `find` for both windows, in order. The longer one is judged on fewer marks."""
    sparse = np.flatnonzero(np.diff(marks[:, T] // (LONG * EVERY_S), prepend=-np.inf))
    large = find(marks[sparse], LONG)
    large[:, :2] = sparse[large[:, :2].astype(int)]
    found = np.concatenate([find(marks, 1), large])
    return found[found[:, 1].argsort(kind="stable")]


@compiled
def find(marks: Floats, scale: int) -> Floats:
    """A row for each mark that ends a pattern: the first and last marks, the pattern, and the span in metres."""
    found, walked = np.empty((len(marks), 4)), np.zeros(len(marks))
    jitter = np.zeros(len(marks))  # the mean step so far while the person went nowhere
    count, first, resting = 0, 0, 2400.0  # as if the phone had begun perfectly still
    for i in range(1, len(marks)):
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
        just_found = count > 0 and marks[i, T] - marks[int(found[count - 1, 1]), T] < AGAIN_S
        if on_foot and whole and metres > 2 * net and not just_found:
            pattern, span = _judge(marks[first : i + 1], jitter[first], scale > 1)
            if pattern != NEITHER and (metres > chance or span > WIDEST_DRIFT_M):
                found[count] = (float(first), float(i), float(pattern), span)
                count += 1
        # Until the jitter is well known, a pattern may be the jitter itself.
        walking = resting == JITTER_S and count > 0 and (just_found or found[count - 1, 1] == i)
        if whole and net < NOWHERE_M and metres < FASTEST_M_PER_S * seconds and not walking:
            wait = seconds / (i - first)
            resting = min(resting + wait, JITTER_S)
            jitter[i] += (metres / (i - first) - jitter[i]) * wait / resting
    return found[:count]


@compiled
def _judge(marks: Floats, jitter_m: float, long: bool) -> tuple[int, float]:
    x, y = np.empty(len(marks)), np.empty(len(marks))
    for i in range(len(marks)):
        x[i], y[i] = offset(marks, 0, i)
    east, north, waits = x[1:] - x[:-1], y[1:] - y[:-1], marks[1:, T] - marks[:-1, T]
    steps = np.sqrt(east**2 + north**2)
    walking = steps > SLOWEST_M_PER_S * waits
    paces = (steps / waits)[walking]
    share = waits[walking & (steps > 1.2 * jitter_m)].sum() / waits.sum()
    unsteadiness = paces.std() / paces.mean() if share >= 0.5 else np.inf
    if unsteadiness > 0.45:
        return NEITHER, 0.0
    span = 0.0
    for i in range(len(x)):
        for j in range(i):
            span = max(span, (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2)
    span = np.sqrt(span)
    if span < max(LEAST_SPAN_M if len(marks) > 10 else 200, 5 * marks[:, ERROR].mean()):
        return NEITHER, 0.0
    # Points at equal distances along the path, so that halts do not count
    along = np.concatenate((np.zeros(1), (steps * walking + 1e-6).cumsum()))
    even = np.linspace(0, along[-1], POINTS)
    u, v = np.interp(even, along, x), np.interp(even, along, y)
    spans, width = steps.sum() / span, _width(u, v)
    # A scatter of errors turns back at every step. A walker mostly carries on.
    onward = (east[1:] * east[:-1] + north[1:] * north[:-1]).sum() / (steps**2).sum()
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
def _width(x: Floats, y: Floats) -> float:
    """The short axis of the points' spread over the long one."""
    mean = (x.var() + y.var()) / 2
    half = np.hypot((x.var() - y.var()) / 2, ((x - x.mean()) * (y - y.mean())).mean())
    return float(np.sqrt(max(mean - half, 0) / (mean + half)))


@compiled
def _mismatch(x: Floats, y: Floats) -> float:
    """How far the path is from itself one lap earlier, for the best length of lap, in units of its own spread."""
    spread, best, gone = x.var() + y.var(), np.inf, False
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
