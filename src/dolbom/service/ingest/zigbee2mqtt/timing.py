"""When a message came, by two clocks. Either may be stepped, and the hub's may be missing."""

from collections.abc import Sequence
from typing import NamedTuple

# Seconds by which the server's time may run backwards between two messages, when two threads read them at once.
THREAD_SKEW_S = 1.0


class Arrival(NamedTuple):
    received: float  # seconds since 1970 by the server's clock
    sent: float | None  # `last_seen`, in seconds since 1970 by the hub's clock
    retained: bool

    @property
    def time(self) -> float:
        return self.received if self.sent is None else self.sent

    def clocks(self) -> list[float | None]:
        """Both times, in the form that is stored in a sensor's state."""
        return [self.received, self.sent]

    def is_within(self, seconds: float, earlier: Sequence[float | None] | None) -> bool:
        """Whether both clocks put this message less than `seconds` after one whose `clocks()` were `earlier`.

        Callers suppress a message that is within the time, so a clock that jumps can cause a repeat but not a silence.
        """
        if earlier is None:
            return False
        received, sent = earlier
        if received is None or not -THREAD_SKEW_S < self.received - received < seconds:
            return False
        return sent is None or self.sent is None or 0 <= self.sent - sent < seconds

    def was_sent_by(self, sent: float | None) -> bool:
        """Whether the hub stamped this message at or before `sent`. A `sent` in the future came from a wrong clock."""
        if sent is None or self.sent is None:
            return False
        return self.sent == sent or self.sent < sent <= self.received
