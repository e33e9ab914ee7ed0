"""The shared outages of a whole log, found by replaying the live rule at each of the engine's ticks.

`survey` reads one group of homes, and `find_outages` puts the surveys of all groups together. A home's span in an
outage begins when the rule first covers it, not when the outage began, so no finding depends on later rows.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from dolbom.geo import Floats
from dolbom.home import outages as rule
from dolbom.home.routine.homes import Homes
from dolbom.home.routine.profile import TICK
from dolbom.home.silences import Silences, overdue_silences, row_times
from dolbom.tables import note
from dolbom.tables.order import Ints
from dolbom.words import phrase

Span = tuple[datetime, datetime]


class HomeSurvey(NamedTuple):
    """A home's overdue `silences`, and when each `ended`. Its `first_row` is when it began to be watched."""

    person: str
    first_row: float
    silences: Silences
    ended: Floats


class Survey(NamedTuple):
    """What the rule needs from a group of homes whose data is complete `until` then."""

    homes: list[HomeSurvey]
    heard: Floats  # in order, the ticks that end five minutes in which any of the homes sent a row
    until: float
    zone: str


@dataclass(frozen=True)
class SharedOutage:
    """It lasted from about `start` to `end`, or was still going on then. Each home was in it for one of the `spans`."""

    start: datetime
    end: datetime
    spans: dict[str, Span]
    still_silent: list[str]  # the homes that are in it at the end of the log: none if it is over


def survey(homes: Homes) -> Survey:
    first_tick, last_tick = (int(moment / TICK) for moment in homes.span)
    heard = np.zeros(last_tick - first_tick + 1, bool)
    surveyed = []
    for person, log in homes.logs():
        times = row_times(log)
        if len(times):
            heard[(times / TICK).astype(np.int64) - first_tick] = True
            surveyed.append(HomeSurvey(person, times[0], *overdue_silences(log, times)))
    ticks = (np.flatnonzero(heard) + first_tick + 1.0) * TICK
    return Survey(surveyed, ticks, homes.until or homes.span[1], homes.zone)


def find_outages(surveys: Sequence[Survey]) -> list[SharedOutage]:
    """The outages among the homes of all the surveys, in order of time."""
    homes = [home for group in surveys for home in group.homes]
    if len(homes) < rule.FEWEST_HOMES:
        return []
    silences = Silences(*map(np.concatenate, zip(*(home.silences for home in homes), strict=True)))
    ended = np.concatenate([home.ended for home in homes])
    people = [home.person for home in homes for _ in range(len(home.ended))]
    timeline = _timeline(surveys, silences, ended)

    records: dict[float, _Record] = {}
    for now, outages, rows in _replay(silences, ended, timeline):
        for outage in outages:
            record = records.setdefault(outage.declared, _Record(outage))
            record.outage = outage
            if outage.covers_any(now):
                record.add(rows[outage.covers(silences.at(rows), now)], now)
    zone = ZoneInfo(surveys[0].zone)
    return [record.finished(people, zone) for record in records.values()]


def note_outages(outages: Iterable[SharedOutage]) -> None:
    for outage in outages:
        start, end = f"{outage.start:%m-%d %H:%M}", f"{outage.end:%m-%d %H:%M}"
        note(phrase("note.outage", start=start, end=end, count=len(outage.spans)))


def spans_by_person(
    outages: Iterable[SharedOutage], given: Mapping[str, Sequence[Span]] | None = None
) -> dict[str, list[Span]]:
    """The `outages` option of `detect`: each home's spans in these outages, after any that are `given`."""
    spans = defaultdict(list, {person: list(own) for person, own in (given or {}).items()})
    for outage in outages:
        for person, span in outage.spans.items():
            spans[person].append(span)
    return dict(spans)


class _Timeline(NamedTuple):
    """At each of the `ticks`, what the rule is told of all homes, and whether an outage `may_begin`."""

    ticks: Floats
    watched: Floats
    last_heard: Floats
    may_begin: np.typing.NDArray[np.bool_]


def _timeline(surveys: Sequence[Survey], silences: Silences, ended: Floats) -> _Timeline:
    heard = np.unique(np.concatenate([group.heard for group in surveys]))
    until = max(group.until for group in surveys)
    ticks = np.arange(heard[0], (until // TICK + 1) * TICK, TICK)
    last_heard = heard[np.searchsorted(heard, ticks, "right") - 1]

    # A home is watched from its first row on, except once a silence has lasted for WATCHED_S.
    first_rows = np.sort([home.first_row for group in surveys for home in group.homes])
    lapsed = np.minimum(silences.since + rule.WATCHED_S, np.nextafter(ended, np.inf))
    watched = np.searchsorted(first_rows, ticks) - rule.total_at(ticks, lapsed, ended, np.ones(len(ended)))

    # The rule is slow to run at every tick, so skip those at which even all overdue homes together are too few.
    expired = np.minimum(ended, silences.overdue + rule.RECENT_S)
    homes = rule.total_at(ticks, silences.overdue, expired, np.sign(silences.weight))
    evidence = rule.total_at(ticks, silences.overdue, expired, rule.most_evidence(silences))
    may_begin = rule.is_enough(homes, evidence, watched, ticks - last_heard >= rule.ALL_SILENT_S)
    return _Timeline(ticks, watched, last_heard, may_begin)


def _replay(silences: Silences, ended: Floats, timeline: _Timeline) -> Iterator[tuple[float, list[rule.Outage], Ints]]:
    """Each tick at which the rule was run, with the outages then and the positions of the silences overdue then."""
    by_overdue = np.argsort(silences.overdue, kind="stable")
    overdue_by_tick = np.searchsorted(silences.overdue[by_overdue], timeline.ticks, "right")
    outages: list[rule.Outage] = []
    rows, taken, going_on = by_overdue[:0], 0, False
    for step, may_begin in enumerate(timeline.may_begin.tolist()):
        if not (may_begin or going_on):
            continue
        now = float(timeline.ticks[step])
        rows = np.concatenate([rows, by_overdue[taken : overdue_by_tick[step]]])
        rows, taken = rows[ended[rows] >= now], overdue_by_tick[step]
        watched, last_heard = int(timeline.watched[step]), timeline.last_heard[step]
        outages = rule.update(outages, silences.at(rows), now, watched=watched, last_heard=last_heard)
        going_on = any(outage.covers_any(now) for outage in outages)
        yield now, outages, rows


@dataclass
class _Record:
    """An outage during the replay. For each silence that it covered, it keeps the first and last tick of that."""

    outage: rule.Outage
    now: float = 0.0
    covered: set[int] = field(default_factory=set)
    first: dict[int, float] = field(default_factory=dict)
    last: dict[int, float] = field(default_factory=dict)

    def add(self, rows: Ints, now: float) -> None:
        covered = set(rows.tolist())
        self.first |= dict.fromkeys(covered - self.covered, now)
        self.last |= dict.fromkeys(self.covered - covered, self.now)
        self.covered, self.now = covered, now

    def finished(self, people: Sequence[str], zone: ZoneInfo) -> SharedOutage:
        # A tick stands for the five minutes before it.
        spans = {
            people[row]: (_moment(first - TICK, zone), _moment(self.last.get(row, self.now), zone))
            for row, first in self.first.items()
        }
        still_silent = sorted(people[row] for row in self.covered) if self.outage.ended is None else []
        start, end = _moment(self.outage.onset, zone), _moment(self.outage.ended or self.now, zone)
        return SharedOutage(start, end, spans, still_silent)


def _moment(seconds: float, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(seconds, zone)
