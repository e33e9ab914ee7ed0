"""Running the kernel over each home."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, cast
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from dolbom import progress
from dolbom.home.outage_history import Span, find_outages, note_outages, spans_by_person, survey
from dolbom.home.routine.budget import margins
from dolbom.home.routine.homes import Home, Homes
from dolbom.home.routine.profile import DAY, DAY_ROW, EPISODE, SLOTS, TICK, Profile, Records
from dolbom.tables import note_count
from dolbom.tables.order import Ints
from dolbom.words import phrase


class Verdict(NamedTuple):
    """The home's profile has been brought up to its `until`."""

    home: Home
    episodes: Records
    days: Records


@dataclass(frozen=True)
class Judging:
    """Iterating over it judges a home at a time."""

    tables: Mapping[str, pl.DataFrame]
    until: datetime | None
    profiles: Mapping[str, Profile]
    learn_days: int
    false_alerts_per_month: float
    outages: Mapping[str, Sequence[Span]]
    shared_outages: bool

    @cached_property
    def zone(self) -> str:
        return cast(str, cast(pl.Datetime, self.tables["events"]["time"].dtype).time_zone)

    def local(self, times: np.typing.NDArray[np.float64]) -> Ints:
        """Seconds since 1970 on the local clock."""
        moments = pl.Series(times * 1000).cast(pl.Int64).cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(self.zone)
        return moments.dt.replace_time_zone(None).dt.epoch("s").to_numpy(writable=True)

    def homes(self) -> Homes:
        return Homes(self.tables, self.until, self.profiles)

    def _all_outages(self, homes: Homes) -> Mapping[str, Sequence[Span]]:
        """The outages that were given, and those that the homes shared."""
        if not self.shared_outages:
            return self.outages
        shared = find_outages([survey(homes)])
        note_outages(shared)
        return spans_by_person(shared, self.outages)

    def _in_seconds(self, spans: Sequence[Span]) -> np.typing.NDArray[np.float64]:
        moments = (moment for span in spans for moment in span)
        seconds = [it.replace(tzinfo=it.tzinfo or ZoneInfo(self.zone)).timestamp() for it in moments]
        return np.array(seconds, np.float64).reshape(-1, 2)

    def __iter__(self) -> Iterator[Verdict]:
        from dolbom.home.routine.watching import watch

        homes, table, learning = self.homes(), margins(self.false_alerts_per_month), 0
        outages = self._all_outages(homes)
        first_tick = float(homes.span[0] // TICK * TICK)
        clock = self.local(np.arange(first_tick, homes.span[1] + TICK, TICK))
        # No row begins more than four findings, and pages that are never written take no memory.
        found, days = np.empty(0, EPISODE), np.empty(len(clock) * TICK // DAY + 3, DAY_ROW)
        for home in progress.track(homes, phrase("progress.homes"), len(homes.people)):
            profile, size = home.profile, np.zeros(2, np.int64)
            rows = home.rows.at(slice(np.searchsorted(home.rows.times, profile.until or -np.inf, "right"), None))
            if len(found) < (most := 4 * len(rows.times) + len(days) + len(profile.episodes)):
                found = np.empty(2 * most, EPISODE)
            state = profile.home, profile.sensors, profile.gauges, profile.episodes
            until = max(home.until, profile.until or -np.inf)
            watch(
                *state,
                *rows,
                clock,
                first_tick,
                until,
                home.marked,
                self._in_seconds(outages.get(home.person, ())),
                table,
                self.learn_days,
                found,
                days,
                size,
                np.empty(SLOTS),
            )
            learning += profile.home["days"][0] < self.learn_days
            yield Verdict(home, found[: size[0]].copy(), days[: size[1]].copy())
        note_count("note.cautious", int(learning), days=self.learn_days)
