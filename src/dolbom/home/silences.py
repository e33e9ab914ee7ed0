"""When one home's silence becomes overdue, and how much it then says about an outage.

A silence is the time from one row, an event or a heartbeat, to the next. Times are seconds since 1970. Days and their
half-hour slots are those of UTC, since only the 24-hour cycle matters here.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dolbom.geo import Floats
from dolbom.home.routine.profile import AWAY, DAY, HOUR, LEAVING, MINUTE, SLOT, SLOTS
from dolbom.tables.order import Ints

Mask = NDArray[np.bool_]

HISTORY_DAYS = 7  # whole days that show a home's usual activity: one of each weekday
FEWEST_DAYS = 2  # days' worth of observed slots, below which its usual activity is unknown
MISSED_BOUTS = 6.5  # expected bouts of activity that make a silence overdue: about 95 minutes of a busy day
UNKNOWN_HOME_S = 2 * HOUR  # after this, an outage covers a home whose usual activity is unknown

RECENT_INTERVALS = 12  # the last intervals between heartbeats, from which the usual one is taken
USUAL_RANK = 3  # the usual interval is the third longest, so that neither two gaps nor a burst of retries set it
LONGEST_INTERVAL_S = 6 * HOUR  # rarer heartbeats, such as daily battery reports, come too late to be waited for
MISSED_INTERVALS = 2.2  # more than one lost heartbeat, and less than the three that make a dead hub
SHORTEST_S = 30 * MINUTE  # no silence is overdue sooner. A dead hub takes at least an hour

# The weight of an overdue silence as evidence of an outage.
NO_EVIDENCE = 0.0  # it began at an exit, or the home's usual activity is unknown
NO_EVENTS = 1.0  # a few homes in a hundred are overdue at any time, since people nap and lie in
NO_HEARTBEATS = 5.0  # a hub has no such reasons


class HomeLog(NamedTuple):
    """The times of one home's rows, each array in order."""

    events: Floats
    exits: Floats  # the events in which an exit fired
    heartbeats: Floats
    devices: Ints  # a number for the sender of each heartbeat


class Silence(NamedTuple):
    """A home has sent nothing `since` one time. If that goes on, it is `overdue` from another, with this `weight`."""

    since: float
    overdue: float
    weight: float


class Silences(NamedTuple):
    """Many of them, as columns."""

    since: Floats
    overdue: Floats
    weight: Floats

    @classmethod
    def of(cls, silences: Iterable[tuple[float, float, float]]) -> Self:
        return cls(*np.array(list(silences), np.float64).reshape(-1, 3).T)

    def at(self, rows: Ints | Mask) -> "Silences":
        return Silences(self.since[rows], self.overdue[rows], self.weight[rows])


def usual_activity(log: HomeLog, now: float) -> list[float] | None:
    """The bouts of activity to expect in each slot, from the week before the day of `now`. None if that is unknown."""
    today = int(now // DAY)
    (rates,) = _activity_rates(log, today, today)
    return None if np.isnan(rates[0]) else rates.tolist()


def present_silence(log: HomeLog, usual: Sequence[float] | None) -> Silence | None:
    """The silence after the log's last row, or None if it has no rows.

    The log needs only the home's last 13 heartbeats and the last few minutes of its events.
    """
    since = row_times(log)[-1:]
    if not len(since):
        return None
    rates = np.full(SLOTS, np.nan) if usual is None else np.array(usual)
    silences = _silences_from(since, log, rates[np.newaxis], int(since[0] // DAY))
    return Silence(*(float(column[0]) for column in silences))


def overdue_silences(log: HomeLog, times: Floats) -> tuple[Silences, Floats]:
    """Each silence of a whole log that became overdue, and when it ended. The last one ends at infinity.

    `times` are the log's `row_times`. Each silence is judged by the usual activity as of the day on which it began.
    """
    before_gaps = np.flatnonzero(np.diff(times) > SHORTEST_S)
    since = np.append(times[before_gaps], times[-1])
    ended = np.append(times[before_gaps + 1], np.inf)
    first_day, last_day = int(since[0] // DAY), int(since[-1] // DAY)
    silences = _silences_from(since, log, _activity_rates(log, first_day, last_day), first_day)
    became_overdue = silences.overdue < ended
    return silences.at(became_overdue), ended[became_overdue]


def row_times(log: HomeLog) -> Floats:
    """The times of the events and the heartbeats together, in order."""
    if not len(log.heartbeats):
        return log.events
    return np.sort(np.concatenate([log.events, log.heartbeats]), kind="stable")


def _silences_from(since: Floats, log: HomeLog, rates: Floats, first_day: int) -> Silences:
    """Silences that begin at these times. A home with regular heartbeats is judged by those alone."""
    by_events = _overdue_by_events(since, rates, first_day)
    unknown = np.isnan(by_events)
    by_events[unknown] = since[unknown] + UNKNOWN_HOME_S
    weight = np.where(unknown | _follows_exit(since, log), NO_EVIDENCE, NO_EVENTS)

    by_heartbeats = _overdue_by_heartbeats(since, log)
    beating = ~np.isnan(by_heartbeats)
    return Silences(since, np.where(beating, by_heartbeats, by_events), np.where(beating, NO_HEARTBEATS, weight))


def _follows_exit(times: Floats, log: HomeLog) -> Mask:
    """Whether an exit fired at each time, or so shortly before it that the resident was probably on the way out."""
    return np.searchsorted(log.exits, times, "right") > np.searchsorted(log.exits, times - LEAVING)


def _activity_rates(log: HomeLog, first_day: int, last_day: int) -> Floats:
    """The usual activity as of each day, in a row of slots. A row is NaN where too little was observed.

    A slot that had an event on a share p of the days expects -log(1 - p) bouts, as a Poisson process would. Slots in
    which the resident was out, or the home sent no event for most of a day, were not observed.
    """
    if not len(log.events):
        return np.full((last_day - first_day + 1, SLOTS), np.nan)
    edges = np.arange((first_day - HISTORY_DAYS) * DAY, last_day * DAY + 1, SLOT, dtype=np.float64)
    events_before = np.searchsorted(log.events, edges)
    active = np.diff(events_before) > 0

    # The gap around an empty slot is measured no further than the end of its day, so later rows change nothing.
    empty = np.flatnonzero(~active & (events_before[:-1] > 0))
    previous = log.events[events_before[empty] - 1]
    following = np.append(log.events, np.inf)[events_before[empty]]
    following = np.minimum(following, edges[(empty // SLOTS + 1) * SLOTS])
    observed = active.copy()
    observed[empty] = (following - previous < AWAY) & ~_follows_exit(previous, log)

    active_days, observed_days = _weekly_counts(active), _weekly_counts(observed)
    rates: Floats = -np.log(1 - active_days / (observed_days + 1))  # one more day, so that no slot is certain
    rates[observed_days.sum(axis=1) < FEWEST_DAYS * SLOTS] = np.nan
    return rates


def _weekly_counts(slots: Mask) -> Ints:
    """For each run of HISTORY_DAYS days, on how many of them each slot is true."""
    totals = np.zeros((len(slots) // SLOTS + 1, SLOTS), np.int64)
    np.cumsum(slots.reshape(-1, SLOTS), axis=0, out=totals[1:])
    return totals[HISTORY_DAYS:] - totals[:-HISTORY_DAYS]


def _overdue_by_events(since: Floats, rates: Floats, first_day: int) -> Floats:
    """When MISSED_BOUTS will have been expected, at most a day later. NaN where the day's rates are unknown."""
    # Each day's rates are laid out twice in a row, so that one running total serves silences that pass midnight.
    two_days = np.tile(np.nan_to_num(rates), 2)
    expected = np.append(0.0, two_days.cumsum())
    edges = np.arange(len(expected), dtype=np.float64) * SLOT

    day = (since // DAY).astype(np.int64) - first_day
    start = day * 2 * DAY + since % DAY
    enough = np.interp(start, edges, expected) + MISSED_BOUTS
    wait = np.minimum(np.interp(enough, expected, edges, right=np.inf) - start, DAY)
    # Whole seconds, so that rounding in the running total cannot make a log's length matter.
    return np.where(np.isnan(rates[day, 0]), np.nan, since + wait.round())


def _overdue_by_heartbeats(since: Floats, log: HomeLog) -> Floats:
    """When MISSED_INTERVALS will have passed. NaN where heartbeats are too few or too rare, or had already stopped."""
    if not len(log.heartbeats):
        return np.full(len(since), np.nan)
    ends, intervals = _heartbeat_intervals(log)
    # A place for each silence's window even at the start of the log, where the missing intervals rank last.
    padded_ends = np.append(-np.inf, ends)
    padded_intervals = np.append(np.zeros(RECENT_INTERVALS), intervals)

    seen = np.searchsorted(ends, since, "right")
    recent = sliding_window_view(padded_intervals, RECENT_INTERVALS)[seen]
    usual = np.sort(recent, axis=1)[:, -USUAL_RANK]
    wait = np.maximum(MISSED_INTERVALS * usual, SHORTEST_S)
    regular = (usual > 0) & (usual <= LONGEST_INTERVAL_S) & (since - padded_ends[seen] <= wait)
    return np.where(regular, since + wait, np.nan)


def _heartbeat_intervals(log: HomeLog) -> tuple[Floats, Floats]:
    """The end and the length of each interval between two heartbeats of one device, in order of end."""
    by_device = np.argsort(log.devices, kind="stable")
    times, devices = log.heartbeats[by_device], log.devices[by_device]
    lengths = np.diff(times)
    real = (devices[1:] == devices[:-1]) & (lengths > 0)
    ends, lengths = times[1:][real], lengths[real]
    by_end = np.argsort(ends, kind="stable")
    return ends[by_end], lengths[by_end]
