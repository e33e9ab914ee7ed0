"""A person's days, and where home is on each. Only days with marks count."""

from typing import NamedTuple

import numpy as np

from dolbom.compiling import compiled
from dolbom.geo import Floats
from dolbom.tables.order import Ints
from dolbom.tracks.marks import between, make_marks
from dolbom.tracks.state import DATE, KNOWN, DayState, MarkState
from dolbom.tracks.walker import Walker

REMEMBERED_DAYS = 28  # home and habits are learnt from so many of the latest days
AT_HOME_M = 150  # a mark this near home is at home


class Days(NamedTuple):
    """The days that some new marks fall in. The first may have begun before them, and the last may not be over."""

    earlier: int  # how many days came before the first
    bounds: Ints  # each day's first row among the new marks, and then the count of those
    finished_dates: Floats  # of those that are over
    homes: Floats  # the mark that is home as the first day begins, and then as each finished day ends


def split_into_days(state: DayState, marks: Floats, today: int) -> tuple[Days, DayState]:
    """Days before the date `today` are over, and each of them gives a new estimate of home."""
    joined = np.concatenate([state.today, marks])
    bounds = day_bounds(joined)
    dates = joined[bounds[:-1], DATE]
    finished = int(dates.searchsorted(today))
    first_and_last = np.empty(2 * len(dates), np.int64)
    first_and_last[0::2] = bounds[:-1]
    first_and_last[1::2] = bounds[1:] - 1
    new_ends = joined[first_and_last]

    ends = np.concatenate([state.ends, new_ends[: 2 * finished]])
    first_home = state.home if len(state.home) else joined[:1]
    homes = np.concatenate([first_home, ends[find_homes(ends, len(state.ends) // 2)]])
    days = Days(state.finished, np.maximum(bounds - len(state.today), 0), dates[:finished], homes)
    return days, DayState(
        finished=state.finished + finished,
        ends=ends[-2 * REMEMBERED_DAYS :],
        home=homes[-1:],
        today=new_ends[2 * finished :],
    )


def latest_home(walker: Walker) -> Floats | None:
    """The mark that is home once all these fixes are known, or None if all are too vague."""
    marks, _ = make_marks(MarkState(), walker)
    if not len(marks):
        return None
    days, _ = split_into_days(DayState(), marks, today=int(marks[-1, DATE]) + 1)
    return np.asarray(days.homes[-1])


@compiled
def day_bounds(marks: Floats) -> Ints:
    """The first row of each day, and then the count of rows."""
    bounds = np.empty(len(marks) + 1, np.int64)
    count = 0
    for i in range(len(marks)):
        if i == 0 or marks[i, DATE] != marks[i - 1, DATE]:
            bounds[count] = i
            count += 1
    bounds[count] = len(marks)
    return bounds[: count + 1]


@compiled
def find_homes(ends: Floats, first_day: int) -> Ints:
    """For each day from `first_day` on, the row of `ends` near which most recent days began and ended.

    `ends` has two rows for each day: its first and last marks.
    """
    found = np.empty(len(ends) // 2 - first_day, np.int64)
    for day in range(first_day, len(ends) // 2):
        candidates = _believable_ends(ends, max(day + 1 - REMEMBERED_DAYS, 0), day + 1)
        best = np.inf
        for one in candidates:
            distance = 0.0
            for other in candidates:
                distance += min(between(ends, one, other), AT_HOME_M)
            if distance < best - 1e-6:
                found[day - first_day] = one
                best = distance
    return found


@compiled
def _believable_ends(ends: Floats, first_day: int, stop_day: int) -> Ints:
    """The rows of these days. A day of one mark may be a stale fix, so it is left out unless all are such."""
    rows = np.empty(2 * (stop_day - first_day), np.int64)
    count = 0
    for row in range(2 * first_day, 2 * stop_day, 2):
        if ends[row, KNOWN] != ends[row + 1, KNOWN]:
            rows[count] = row
            rows[count + 1] = row + 1
            count += 2
    if count:
        return rows[:count]
    for n in range(len(rows)):
        rows[n] = 2 * first_day + n
    return rows
