"""How much one device may send: a week's backlog at once, and after that far more than any really does."""

import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, field

BYTES_A_MESSAGE = 10_000  # a large message counts as several
MOST_SENDERS = 200_000  # beyond which an allowance starts afresh, since a faulty hub can make up sensors without end


@dataclass
class Allowance:
    """A token bucket for each sender."""

    burst: float
    per_second: float
    _left: dict[Hashable, tuple[float, float]] = field(default_factory=dict)  # the tokens, and when they were counted
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def spend(self, sender: Hashable, cost: float = 1, *, on_credit: bool = False) -> bool:
        """Take the tokens if there are enough, or `on_credit` even if there are not, and say whether there were."""
        with self._lock:
            if len(self._left) > MOST_SENDERS:
                self._left.clear()
            now = time.monotonic()
            left, counted = self._left.get(sender, (self.burst, now))
            left = min(left + (now - counted) * self.per_second, self.burst)
            enough = left >= cost
            self._left[sender] = left - cost if enough or on_credit else left, now
            return enough

    def forget(self) -> None:
        self._left.clear()


MESSAGES = Allowance(20_000, 50)
# Over HTTP a device can be asked to wait, so a large backlog is taken no faster than it can be judged.
POSTED_BYTES = Allowance(20e6, 50 * BYTES_A_MESSAGE)
# Each judging of a home reads its last two days again. A busy home has a few thousand rows a day.
HOME_ROWS = Allowance(200_000, 2)
# Each sensor may still report while another has used up their hub's allowance.
SENSORS = Allowance(5, 0.2)
# Alarms are never refused. Beyond this, they join one that is still open.
ALARMS = Allowance(100, 1)
ALL = (MESSAGES, POSTED_BYTES, HOME_ROWS, SENSORS, ALARMS)


def allow(device: int, size: int) -> bool:
    return HOME_ROWS.spend(device, 0) and MESSAGES.spend(device, 1 + size // BYTES_A_MESSAGE)


def allow_posted(device: int, size: int) -> bool:
    return POSTED_BYTES.spend(device, size) and allow(device, size)
