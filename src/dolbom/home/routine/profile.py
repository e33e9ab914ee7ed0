"""All that is known of a home at one moment. Judging goes on from it exactly as if it had never stopped.

Times are seconds since 1970. A use is an event, counted in part when it follows its sensor's last one closely.
"""

import json
import zlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
MINUTE, HOUR, DAY = 60, 3600, 86400
TICK, SLOT, SLOTS = 5 * MINUTE, 30 * MINUTE, 48
MEMORY = 42  # days
LEAVING = 6 * MINUTE  # a room's sensor can fire this long after the door, as the resident goes out
AWAY = 18 * HOUR  # a longer silence is a stay away or a gap in the log, and is not learnt from
SCALES = 3  # of repetition: within minutes, within an hour or so, and over a day
# Positions among the gauges and episodes. Each sensor's own follow them. The hub is sensor 0.
NIGHT, SILENCE, RESTLESS, OWN = 0, 1, 2, 3
REPEATED, DEAD, STUCK, CAUSES = 0, 1, 2, 3
HALF_DAYS = 13  # the spans of twelve hours that end on the hour, from noon to midnight
BURST, BURST_HOURS = HALF_DAYS, 3  # one more span: whichever three hours were the day's busiest


def _record(numbers: str, **others: Any) -> np.dtype[Any]:
    return np.dtype([*((name, "f8") for name in numbers.split()), *others.items()], align=True)


# `now` is the last tick, and `moved` the last event. `whole` says whether today's log can be learnt from, and
# `days` counts days with events, of which `learnt` were. `spans` holds each span's mean and variance of uses.
HOME = _record(
    "until now local day slot moved stillness absence slept held door indoors up arrived back out outings beat "
    "whole away explained events uses unknown fires days learnt pace bustle restless busy busiest",
    last="i8",
    usual=("f8", (SLOTS,)),
    hours=("f8", (24,)),
    spans=("f8", (2, BURST + 1)),
    awake=("f8", (SLOTS,)),
    drain=("f8", (SLOTS,)),
)
# By slot: today's `events` and their `usual`, today's `uses` and their `rate`, and the evidence that one use gives of
# being up at night. Its kind is the one `given`, or else the one that it is `named` as, or else inferred.
SENSOR = _record(
    "fired gap bustle fires quick lingers pending outings sleeps rapid steady_since "
    "beat heard revived interval allowed watched down",
    given="i8",
    named="i8",
    kind="i8",
    **dict.fromkeys(("events", "usual", "uses", "rate", "weight"), ("f4", (SLOTS,))),
)
# A gauge has risen to `level` plus `over` since `start`. It keeps each day's peak, and whether that was an episode.
GAUGE = _record(
    "level over start limit learning peak accepted",
    days="i8",
    peaks=("f4", (MEMORY,)),
    flagged=("i1", (MEMORY,)),
)
EPISODE = _record("start raised end score usual days learning open", which="i8", gauge="i8", last="i8", row="i8")
# A day's busiest span of twelve hours, and how `restless` that was and how `quiet` the day, in spreads.
DAY_ROW = _record("day events usual learnt restless busiest busiest_events busiest_usual quiet away reached complete")
PARTS, LAYOUT = ("home", "sensors", "gauges", "episodes"), zlib.crc32(repr((HOME, SENSOR, GAUGE, EPISODE)).encode())


@dataclass(frozen=True)
class Profile:
    """A home as it stood at one moment: its rhythm, its limits, and any episode that was under way."""

    names: tuple[str, ...]
    home: Records
    sensors: Records
    gauges: Records
    episodes: Records

    @property
    def until(self) -> float:
        """That moment, or 0 before any."""
        return float(self.home["until"][0])

    @classmethod
    def blank(cls, names: tuple[str, ...]) -> Self:
        places = len(names) + 1
        return cls(
            names,
            np.zeros(1, HOME),
            np.zeros(places, SENSOR),
            np.zeros(OWN + SCALES * places, GAUGE),
            np.zeros(OWN + CAUSES * places, EPISODE),
        )

    def to_bytes(self) -> bytes:
        about = json.dumps([LAYOUT, self.names]).encode()
        return zlib.compress(b"".join([about, b"\n", *(getattr(self, part).tobytes() for part in PARTS)]), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self | None:
        """None if another version wrote it: a profile only saves time, and can be learnt again from the log."""
        about, _, records = zlib.decompress(data).partition(b"\n")
        layout, names = json.loads(about)
        if layout != LAYOUT:
            return None
        profile, rest = cls.blank(tuple(names)), np.frombuffer(records, np.uint8)
        for part in PARTS:
            raw = getattr(profile, part).view(np.uint8)
            raw[:], rest = np.split(rest, [len(raw)])
        return profile

    def with_sensors(self, names: list[str]) -> Self:
        """A copy, with room for those of the sensors that are new."""
        wider = self.blank(tuple(dict.fromkeys((*self.names, *names))))
        for part in PARTS:
            known = getattr(self, part).view(np.uint8)
            getattr(wider, part).view(np.uint8)[: len(known)] = known
        return wider
