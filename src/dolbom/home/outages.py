"""Whether many homes' silences are one outage, such as a power cut or a collector's failure, and who is in it.

`update` is the whole rule. A live caller runs it as time passes, and `outage_history` replays it over a log. It sees
each home only as a `Silence`, so homes can be summarised apart. Times are seconds since 1970.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dolbom.geo import Floats
from dolbom.home.routine.profile import DAY, HOUR, MINUTE
from dolbom.home.silences import NO_EVENTS, NO_EVIDENCE, NO_HEARTBEATS, Mask, Silences

WATCHED_S = DAY  # a home is being watched if it has sent a row this recently
RECENT_S = DAY  # a silence that has been overdue for longer is no evidence of a new outage
ALL_SILENT_S = HOUR  # with no row from any home for so long, nothing shows that rows can still reach us

FEWEST_HOMES = 3  # fewer silent homes are a coincidence
FEWEST_IF_ALL_SILENT = 2  # overdue homes that suffice when the others are silent too, but may be out or asleep
BACKGROUND = 0.03  # evidence that each watched home gives by chance
SPREAD = 1.75  # times the root of the watched homes: how far chance takes the evidence above its background

ABRUPT_S = 20 * MINUTE  # by day, an outage cuts most homes off this soon after a row
ABRUPT_BONUS = 1.0  # further evidence from such a home, since unrelated silences seldom begin so close together
EARLIER_ONSET_S = 30 * MINUTE  # an outage may have begun this much earlier than it seems
LATER_ONSET_S = HOUR  # or this much later. More would take in more collapses in homes that it did not reach

SIMULTANEOUS_S = 10 * MINUTE  # silences that begin within this time of each other began at one moment
SIMULTANEOUS_SHARE = 0.2  # of the silences in events must do so. Stops spread over four hours give about 0.1 at best
MOST_HOMES = 0.5  # of the watched homes. So many silences are an outage even if they began apart, as at bedtimes

STRAGGLERS = 10  # homes. When most are back, the outage goes on only if at least so many are not
STRAGGLER_SHARE = 0.1  # or this share of the watched homes, if that is more
RECONNECT_S = HOUR  # after an outage, the last hubs have this long for their next heartbeat


class Outage(NamedTuple):
    """It began at about `onset`, and was recognised at `declared`. All fields are plain numbers, to store as JSON."""

    onset: float
    latest_onset: float  # a home with an event after this was not cut off
    declared: float
    peak: int  # the most homes that were evidence of it at one time
    ended: float | None = None

    def explains(self, silences: Silences) -> Mask:
        """Which silences could have begun with it, and were not already overdue then."""
        # A hub that stops is no collapse, so there is no harm in taking in one that stopped a little later.
        began_by = np.where(silences.weight == NO_HEARTBEATS, self.declared, self.latest_onset)
        # A resident who had been out for hours may have come home unrecorded.
        overdue_from = self.onset - np.where(silences.weight == NO_EVIDENCE, RECENT_S, EARLIER_ONSET_S)
        overdue_by = np.inf if self.ended is None else self.ended
        return (silences.since < began_by) & (silences.overdue >= overdue_from) & (silences.overdue <= overdue_by)

    def covers(self, silences: Silences, now: float) -> Mask:
        """Which homes are in it at `now`, so that their silence is not to be held against them."""
        covered = self.explains(silences) & (silences.overdue <= now)
        if self.ended is None:
            return covered
        reconnecting: Mask = covered & (silences.weight == NO_HEARTBEATS) & self.covers_any(now)
        return reconnecting

    def covers_any(self, now: float) -> bool:
        """Whether it is going on, or ended so lately that it still covers hubs."""
        return self.ended is None or now < self.ended + RECONNECT_S


def update(
    outages: Sequence[Outage], silences: Silences, now: float, *, watched: int, last_heard: float
) -> list[Outage]:
    """The outages at `now`, from those of the last call and the homes' present silences.

    `silences` must hold those that are overdue, and may hold the others. `watched` counts the homes with a row in the
    last WATCHED_S, and `last_heard` is the time of the last row from any home.

    An outage that has ended stays in the list for RECENT_S, so that homes which did not return cannot start another.
    """
    all_silent = now - last_heard >= ALL_SILENT_S
    witnesses = silences.at((silences.weight > NO_EVIDENCE) & (silences.overdue <= now))
    unexplained = witnesses.overdue > now - RECENT_S
    updated = []
    for outage in outages:
        explained = outage.explains(witnesses)
        unexplained &= ~explained
        if outage.ended is None:
            updated.append(_continued(outage, int(explained.sum()), now, watched, all_silent))
        elif now - outage.ended < RECENT_S:
            updated.append(outage)
    begun = _begun(witnesses.at(unexplained), now, watched, all_silent)
    return [*updated, begun] if begun else updated


def is_enough(homes: ArrayLike, evidence: ArrayLike, watched: ArrayLike, all_silent: ArrayLike) -> Mask:
    """Whether so many overdue homes, giving so much evidence, are an outage. It takes numbers or arrays of them."""
    homes, evidence, watched = np.asarray(homes), np.asarray(evidence), np.asarray(watched)
    beyond_chance = (homes >= FEWEST_HOMES) & (evidence >= BACKGROUND * watched + SPREAD * np.sqrt(watched))
    nobody_left = np.asarray(all_silent) & (homes >= FEWEST_IF_ALL_SILENT) & (watched >= FEWEST_HOMES)
    enough: Mask = beyond_chance | nobody_left
    return enough


def most_evidence(silences: Silences) -> Floats:
    """The evidence that each silence gives for an outage that began right after its home's last row."""
    return silences.weight + np.where(silences.weight == NO_EVENTS, ABRUPT_BONUS, 0.0)


def _begun(witnesses: Silences, now: float, watched: int, all_silent: bool) -> Outage | None:
    """A new outage, if enough of the silences could have begun at one moment.

    A silence could have begun at any moment from its home's last row until it became overdue. Each last row is tried.
    """
    if len(witnesses.since) < FEWEST_IF_ALL_SILENT:
        return None
    onsets = np.sort(witnesses.since)
    homes = _could_have_begun(witnesses, onsets)
    evidence = _evidence(witnesses, onsets, widespread=all_silent | (homes >= MOST_HOMES * watched))
    enough = is_enough(homes, evidence, watched, all_silent)
    if not enough.any():
        return None
    best = np.argmax(np.where(enough, evidence, 0.0))
    onset = float(onsets[best])
    latest_onset = now if all_silent else min(onset + LATER_ONSET_S, now)
    return Outage(onset, latest_onset, declared=now, peak=int(homes[best]))


def _could_have_begun(silences: Silences, onsets: Floats) -> Floats:
    """For each of the sorted onsets, how many of the silences could have begun then."""
    return total_at(onsets, silences.since, silences.overdue, np.ones(len(silences.since)))


def _began_within(silences: Silences, onsets: Floats, seconds: float) -> Floats:
    """For each of the sorted onsets, how many of the silences began at most so many seconds before it."""
    return total_at(onsets, silences.since, silences.since + seconds, np.ones(len(silences.since)))


def _evidence(witnesses: Silences, onsets: Floats, widespread: Mask) -> Floats:
    """For each of the sorted onsets, the evidence of an outage that began then.

    An outage stops its homes at one moment, whereas residents who fall ill, as in a heat wave, each stop at a time of
    their own. So missing events count only if a good share of all such silences began just before the onset, or if the
    outage would be `widespread`. Silences that began well before or after the onset thus speak against it.
    """
    hubs = witnesses.at(witnesses.weight == NO_HEARTBEATS)
    from_heartbeats = NO_HEARTBEATS * _could_have_begun(hubs, onsets)

    others = witnesses.at(witnesses.weight == NO_EVENTS)
    from_events = NO_EVENTS * _could_have_begun(others, onsets) + ABRUPT_BONUS * _began_within(others, onsets, ABRUPT_S)
    simultaneous = _began_within(others, onsets, SIMULTANEOUS_S) >= SIMULTANEOUS_SHARE * len(others.since)
    return from_heartbeats + np.where(simultaneous | widespread, from_events, 0.0)


def _continued(outage: Outage, silent: int, now: float, watched: int, all_silent: bool) -> Outage:
    """An outage ends once half of its homes are back, unless those that are still `silent` are many."""
    peak = max(outage.peak, silent)
    most_are_silent = silent >= FEWEST_HOMES and silent > peak / 2
    many_are_silent = silent >= max(STRAGGLERS, STRAGGLER_SHARE * watched)
    goes_on = most_are_silent or many_are_silent or (all_silent and silent >= FEWEST_IF_ALL_SILENT)
    return outage._replace(peak=peak, ended=None if goes_on else now)


def total_at(moments: Floats, starts: Floats, ends: Floats, weights: Floats) -> Floats:
    """For each of the sorted moments, the total weight of the spans that hold it, both ends included."""
    places = len(moments) + 1
    added = np.bincount(np.searchsorted(moments, starts, "left"), weights, places)
    removed = np.bincount(np.searchsorted(moments, ends, "right"), weights, places)
    return np.cumsum(added - removed, dtype=np.float64)[:-1]
