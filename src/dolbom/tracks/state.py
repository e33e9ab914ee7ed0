"""What each detector remembers of a person's earlier fixes. The defaults describe someone who has had none.

A detector takes its state and the next fixes, and returns a new state. It never changes the one that it was given.
Times are microseconds since 1970, or seconds where the name ends in `_s`.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dolbom.geo import Floats
from dolbom.tables.order import Ints

# The columns of a table of marks (see `marks`). The first four are means over the mark's fixes.
T = 0  # seconds since 1970
LAT = 1
LON = 2
ERROR = 3  # reported accuracy in metres, or 0
KNOWN = 4  # microseconds since 1970 of the fix that completed the mark, which identifies it
DATE = 5  # of that fix on the local clock, in days since 1970
HOUR = 6  # of that fix on the local clock
MARK_COLUMNS = 7

NEVER = np.iinfo(np.int64).max  # the time of something that has not happened
OUTING = np.dtype(
    [
        ("start", "i8"),  # the first fix outside
        ("end", "i8"),  # the last fix outside
        ("confirmed", "i8"),  # the fix that confirmed the first one, or NEVER
        ("back", "i8"),  # the next fix inside, or NEVER
        ("first_lat", "f8"),
        ("first_lon", "f8"),
        ("last_lat", "f8"),
        ("last_lon", "f8"),
        ("last_m", "f8"),  # the `distance_m` of the last fix
        ("beyond_m", "f8"),  # this and the next three are those of the farthest fix: see `zones.Distances`
        ("distance_m", "f8"),
        ("radius_m", "f8"),
        ("shape", "u1"),
        ("doubtful", "?"),  # the first fix may be stale or a spike, so silence does not confirm it
        ("tower_guess", "?"),  # the first fix may be a cell tower's guess, so the next must be somewhere else
    ]
)
Outings = NDArray[np.void]


def no_marks() -> Floats:
    return np.empty((0, MARK_COLUMNS))


@dataclass(frozen=True)
class MarkState:
    """The fixes that wait to be averaged into the next mark."""

    count: int = 0
    sums: Floats = field(default_factory=lambda: np.zeros(4))  # by column; longitudes are offsets from `first_lon`
    first_s: float = 0.0
    first_lon: float = 0.0
    closed_s: float = -math.inf  # when the last mark was completed


@dataclass(frozen=True)
class DayState:
    """Where recent days began and ended. Only days with marks count."""

    finished: int = 0  # how many days are over, since the very first
    ends: Floats = field(default_factory=no_marks)  # the first and last marks of each of the latest of them
    home: Floats = field(default_factory=no_marks)  # the mark that is home, once there is any
    today: Floats = field(default_factory=no_marks)  # the first and last marks so far of the day that is not over


@dataclass(frozen=True)
class RangeState:
    """The circle that stands in for a zone. It has no radius while it is being learnt."""

    lat: float = math.nan
    lon: float = math.nan
    radius_m: float = math.nan
    absent_days: int = 0  # how many days in a row have ended outside it
    reaches_m: list[float] = field(default_factory=list)  # how far from home each recent day went
    # The position of each of today's marks. Their reach is measured from a home that is known only when the day ends.
    today: Floats = field(default_factory=lambda: np.empty((0, 2)))


@dataclass(frozen=True)
class ZoneState:
    """Evidence that a zone has latitude and longitude swapped. Each list has positions among the person's zones."""

    near: list[int] = field(default_factory=list)  # zones that some fix was near
    near_if_swapped: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class OutingState:
    """The previous fix, and the outings with no return on record. Lapses in the fixes can make those several."""

    previous: int = NEVER
    previous_lat: float = math.nan
    previous_lon: float = math.nan
    ongoing: Outings = field(default_factory=lambda: np.empty(0, OUTING))


@dataclass(frozen=True)
class Episode:
    """Marks at which one detector fired, each soon after the one before. It becomes one `wandering` finding."""

    start: int
    raised_at: int
    last_mark: Floats


@dataclass(frozen=True)
class NightEpisode(Episode):
    far_m: float  # the farthest from home
    usual_days: int  # on how many earlier days they were out around that hour
    earlier_days: int  # out of how many


@dataclass(frozen=True)
class PatternEpisode(Episode):
    walked_m: float
    span_m: float  # the widest of its windows
    votes: Ints  # how often each of `patterns.PATTERNS` was seen


@dataclass(frozen=True)
class NightState:
    """The hours at which the person is usually out, and the present time out."""

    # A row for each recent day, and last for today: whether they were out around each hour.
    hours_out: NDArray[np.bool_] = field(default_factory=lambda: np.zeros((1, 24), np.bool_))
    set_out: Floats = field(default_factory=lambda: np.full(MARK_COLUMNS, np.nan))  # the first mark out; NaN at home
    at_home_s: float = -math.inf  # the last mark at home
    previous_s: float = -math.inf  # the last mark anywhere
    episode: NightEpisode | None = None  # one that a later mark could still extend


@dataclass(frozen=True)
class WindowState:
    """One sliding window of the pattern detector. The arrays have a value for each mark in it."""

    start: int = 0  # when its first mark was known
    walked_m: Floats = field(default_factory=lambda: np.empty(0))  # since the very first mark
    jitter_m: Floats = field(default_factory=lambda: np.empty(0))  # the mean step so far while the person went nowhere
    resting_s: float = 2400.0  # how much rest that mean is over; at first, as if the phone had lain perfectly still
    found_s: float = -math.inf  # the last mark that ended a pattern


@dataclass(frozen=True)
class PatternState:
    """The latest marks, as far back as either window or the episode reaches."""

    marks: Floats = field(default_factory=no_marks)
    short: WindowState = field(default_factory=WindowState)
    long: WindowState = field(default_factory=WindowState)
    episode: PatternEpisode | None = None  # one that a later mark could still extend
