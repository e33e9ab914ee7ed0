"""What a device is, and what one of its messages meant."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Role(StrEnum):
    """What a device is, from `bridge/devices` or from staff."""

    UNKNOWN = ""
    SOS = "sos"  # any press of it is an SOS
    SOS_KEY = "sos_key"  # a fob or keypad: its SOS key is an SOS, and its other keys are not
    BUTTON = "button"
    DETECTOR = "detector"  # of smoke, gas, carbon monoxide, a leak or a fall
    ACTIVITY = "activity"
    OTHER = "other"

    @property
    def raises_alarms(self) -> bool:
        """Whether someone relies on the device in an emergency, so that a flat or unreachable one matters."""
        return self in (Role.SOS, Role.SOS_KEY, Role.DETECTOR)


class Alarm(NamedTuple):
    kind: str  # "sos", "fall" or "device_alarm"
    cause: str = ""  # a `kinds.Cause` for a device alarm


@dataclass
class Reading:
    activity: bool  # store an event of movement at the message's time
    heartbeat: bool  # store a heartbeat at the message's time
    alarms: list[Alarm]
    repeated: list[Alarm]  # a detector sent them again without having gone off in between
    pressed: bool  # some button was pressed, whether or not it is an SOS
    battery: float | None  # per cent
    battery_low: bool | None  # as the device itself says
    understood: bool  # False if the message has state, and none of it could be interpreted
    role: Role  # what the message itself shows the device to be, or UNKNOWN
