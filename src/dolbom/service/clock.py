"""The server's time, which does not follow a jump of the computer's clock.

A running server keeps an anchor: the time at a known reading of the monotonic clock. While the computer's clock agrees
with the anchor it is used as it is. When it does not, time is counted on from the anchor. `timekeeping` sets the anchor
and shares it through a file, so that the detector, jobs and commands all have the same time.
"""

import json
import sys
import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from django.utils import timezone

from dolbom.service.config import config

TOLERANCE = timedelta(minutes=5)  # two clocks that differ by less are taken to agree
ANCHOR_LASTS_S = 300  # a file that is older was left by a server that has stopped
ANCHOR_SPREADS_S = 1.1  # until every process has read a new anchor


class Anchor(NamedTuple):
    timestamp: float
    uptime_s: float
    doubt_s: float = 0  # how much of the time that seems to have passed while the server was off is unconfirmed

    def counted_on(self) -> datetime:
        return datetime.fromtimestamp(self.timestamp + uptime_s() - self.uptime_s, UTC)


_own_anchor: Anchor | None = None


def now() -> datetime:
    system_time, anchor = timezone.now(), _anchor()
    if anchor is None:
        return system_time
    counted = anchor.counted_on()
    return system_time if abs(system_time - counted) <= TOLERANCE else counted


def today() -> date:
    return timezone.localdate(now())


def midnight(day: date) -> datetime:
    """The moment at which the day begins."""
    return timezone.make_aware(datetime.combine(day, datetime.min.time()))


def system_error() -> timedelta:
    """How far the computer's clock is ahead of the server's time, or zero if they agree."""
    error = timezone.now() - now()
    return error if abs(error) > TOLERANCE else timedelta(0)


def doubt() -> timedelta:
    """By how much `now` may be ahead, if the computer's clock jumped while the server was off."""
    anchor = _anchor()
    return timedelta(seconds=anchor.doubt_s if anchor else 0)


def uptime_s() -> float:
    """Seconds on a clock that nobody can set, that all processes share, and that runs on while the computer sleeps."""
    if sys.platform == "win32":
        return time.monotonic()
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def set_anchor(moment: datetime, doubt: timedelta) -> None:
    """Declare that it is now `moment`. Only the server calls this."""
    global _own_anchor
    _own_anchor = Anchor(moment.timestamp(), uptime_s(), doubt.total_seconds())
    draft = config().clock_file.with_suffix(".part")
    with suppress(OSError):  # the disk is full, or Windows has a reader on the file: the next call tries again
        draft.write_text(json.dumps(_own_anchor), "ascii")
        draft.replace(config().clock_file)


def drop_anchor() -> None:
    global _own_anchor
    _own_anchor = None
    with suppress(OSError):
        config().clock_file.unlink()
    _read_anchor.cache_clear()


def _anchor() -> Anchor | None:
    return _own_anchor or _read_anchor(int(uptime_s()))


@lru_cache(maxsize=1)
def _read_anchor(second: int) -> Anchor | None:
    """The anchor of a server in another process. `second` makes the cache read the file once a second."""
    try:
        anchor = Anchor(*json.loads(config().clock_file.read_bytes()))
    except (OSError, ValueError):
        return None
    return anchor if 0 <= uptime_s() - anchor.uptime_s < ANCHOR_LASTS_S else None
