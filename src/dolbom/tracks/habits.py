"""What a person's earlier days say is usual: their home, how far they go, and at what hours they move."""

import numpy as np

from dolbom.geo import Floats
from dolbom.tracks.compiling import compiled
from dolbom.tracks.marks import ERROR, T, between
from dolbom.tracks.order import Ints
from dolbom.tracks.patterns import FASTEST_M_PER_S, SLOWEST_M_PER_S

REMEMBERED_DAYS, RANGE_DAYS, HOURS_DAYS = 28, 7, 3
AT_HOME_M, LEAST_RANGE_M, RANGE_MARGIN = 150, 500, 2
MOVE_S, MOVE_M, LONGEST_MOVE_S = 300, 100, 1500
NIGHT_FROM, NIGHT_TO = 23, 5
NEW_DAYS, USUAL_SHARE = 7, 0.08


@compiled
def homes(marks: Floats, days: Ints) -> Ints:
    """For each day, the mark near which most days so far began and ended."""
    ends = np.stack((days[:-1], days[1:] - 1), axis=1).ravel()
    found = np.empty(len(days) - 1, np.int64)
    for day in range(len(found)):
        recent, best = ends[2 * max(day + 1 - REMEMBERED_DAYS, 0) : 2 * day + 2], np.inf
        for one in recent:
            distance = 0.0
            for other in recent:
                distance += min(between(marks, one, other), AT_HOME_M)
            if distance < best - 1e-6:
                found[day], best = one, distance
    return found


@compiled
def ranges(marks: Floats, days: Ints, home: Ints) -> Floats:
    """For each day, how far from home is usual by its end, with a margin. One long trip does not widen it."""
    found, reach = np.full(len(home), np.nan), np.zeros(len(home))
    for day in range(len(home)):
        oldest = max(day + 1 - REMEMBERED_DAYS, 0)
        moved = day > 0 and between(marks, home[day - 1], home[day]) > AT_HOME_M
        for again in range(oldest if moved else day, day + 1):
            reach[again] = before = 0.0
            for i in range(days[again], days[again + 1]):
                here = between(marks, home[day], i)
                reach[again], before = max(reach[again], min(here, before)), here
        if day + 1 >= RANGE_DAYS:
            found[day] = max(RANGE_MARGIN * np.sort(reach[oldest : day + 1])[-2], LEAST_RANGE_M)
    return found


@compiled
def odd_hours(marks: Floats, days: Ints, home: Ints, hour: Ints) -> Floats:
    """A row for each mark that ends a walk away from home at a night hour when the person is not usually about.

    It has the walk's first and last marks, the metres from home, and on how many of how many days that hour was so.
    """
    found, about = np.empty((len(marks), 5)), np.zeros((len(home), 24), np.bool_)
    count = first = 0
    for day in range(len(home)):
        oldest = max(day - REMEMBERED_DAYS, 0)
        for i in range(days[day], days[day + 1]):
            while first + 2 < i and marks[i, T] - marks[first + 1, T] >= MOVE_S:
                first += 1
            seconds, metres, middle = marks[i, T] - marks[first, T], between(marks, first, i), (first + i) // 2
            least = max(MOVE_M + marks[first, ERROR] + marks[i, ERROR], SLOWEST_M_PER_S * seconds)
            # A leap between two guesses at one place has nothing half way.
            halves = between(marks, first, middle), between(marks, middle, i)
            if (
                not MOVE_S <= seconds <= LONGEST_MOVE_S
                or metres < least
                or not metres / 4 < min(halves) <= max(halves) < metres
            ):
                continue
            for near in range(hour[i] - 1, hour[i] + 2):
                about[day, near % 24] = True
            if day < HOURS_DAYS or NIGHT_TO <= hour[i] < NIGHT_FROM or metres > FASTEST_M_PER_S * seconds:
                continue
            # The latest nights are not yet a habit, or a second bad night would pass as usual.
            settled = about[oldest : max(day - NEW_DAYS, HOURS_DAYS), hour[i]]
            usual, away = about[oldest:day, hour[i]].sum(), between(marks, home[day - 1], i)
            if settled.mean() < USUAL_SHARE and away > max(between(marks, home[day - 1], first), AT_HOME_M):
                found[count] = (float(first), float(i), away, float(usual), float(day - oldest))
                count += 1
    return found[:count]
