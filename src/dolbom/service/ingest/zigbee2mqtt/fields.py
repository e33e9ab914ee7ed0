"""The vocabulary of Zigbee2MQTT: which fields carry a signal, and what their values mean.

A field's name is a subject and any qualifiers, as in `water_leak` + `zone_2`. Qualifiers come from a fixed list, so
that a setting or a fault such as `smoke_sensitivity` or `gas_fault` is never taken for the signal.
"""

import re
from collections.abc import Mapping
from enum import Enum, IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from dolbom.kinds import Cause
from dolbom.service.ingest.zigbee2mqtt.readings import Alarm, Role

# Characters in a field's name or a value. Real ones are far shorter, and the limit keeps a sensor's state small.
LONGEST_WORD = 40
# Fields whose state is remembered for one sensor. The largest real devices have twenty leak inputs.
MOST_FIELDS = 24
# Field names whose meaning is cached. All supported devices together have a few thousand.
CACHED_NAMES = 4096


class Topic(Enum):
    """Which rules read a field."""

    ACTIVITY = auto()
    DISTANCE = auto()
    SOS = auto()
    HAZARD = auto()
    SELF_TEST = auto()
    BARE_ALARM = auto()  # a field such as `alarm_1`, whose meaning depends on what the device is
    HOUSEKEEPING = auto()


class Level(IntEnum):
    """How much a value shows. An alarm is either OFF or ON."""

    OFF = 0
    STILL = 1  # someone is there, and the sensor says that they are not moving
    ON = 2
    MOVING = 3


class Field(NamedTuple):
    topic: Topic
    levels: Mapping[str, Level]  # by the value as `word` spells it
    alarm: Alarm | None = None


class Signal(NamedTuple):
    """A field of one message, with a value that we know."""

    name: str
    value: str
    level: Level
    alarm: Alarm | None


def _levels(*, off: str = "", still: str = "", on: str = "", moving: str = "") -> dict[str, Level]:
    words = {Level.OFF: off, Level.STILL: still, Level.ON: on, Level.MOVING: moving}
    return {value: level for level, values in words.items() for value in values.split()}


_PRESENCE = _levels(
    off="false off none clear absence no_presence inactive unoccupied leaving leave left_leave right_leave",
    still="static stationary standing_still peaceful no_movement micro-move sedentary",
    on="true on presence occupied sit near far",
    moving="motion move moving movement active small medium large small_movement large_movement "
    "motion_and_presence moving_and_stationary moving_forward moving_backward close_to far_away "
    "enter left_enter right_enter approach away",
)
_CONTACT = _levels(off="true on closed contact_closed", on="false off open tilted contact_open")
_ALARM = _levels(
    off="false off none normal dry maybe_fall fall_warning water_leakage_no",
    on="true on alarm leak fall fall_alarm water_leakage_yes",
)
_BARE_ALARM = _levels(off="false normal", on="true alarm")  # ON and OFF there switch a siren
_SELF_TEST = _levels(off="false off", on="true on checking")
# Lamps, curtains and meters also have a `state` or a `status`, so only words that they never use count there.
_RADAR_STATE = _levels(off="none absence", on="presence", moving="move")
_POSTURE = _levels(off="unoccupied", still="sitting on_the_bed low_posture falling", on="occupied")
_FALLING = _levels(off="unoccupied occupied sitting on_the_bed low_posture", on="falling")

FALL = Alarm("fall")
SMOKE = Alarm("device_alarm", Cause.SMOKE)
GAS = Alarm("device_alarm", Cause.GAS)
CARBON_MONOXIDE = Alarm("device_alarm", Cause.CARBON_MONOXIDE)
WATER = Alarm("device_alarm", Cause.WATER)
UNNAMED_HAZARD = Alarm("device_alarm", Cause.OTHER)

_QUALIFIERS = r"(_(l?\d+|state|status|alarm|sensor|zone|both_zones|wire|detected|left|right|up|down|in|out|or|and))*"
_SUBJECTS = (
    (r"(mmwave_area\d_)?occupancy|presence(_event)?", Field(Topic.ACTIVITY, _PRESENCE)),
    (r"(human_)?motion(_direction)?|movement|move_direction", Field(Topic.ACTIVITY, _PRESENCE)),
    (r"pir(_detection)?|target_type|pressure_state", Field(Topic.ACTIVITY, _PRESENCE)),
    (r"(dry_|garage_door_)?contact|opening_(state|mode)", Field(Topic.ACTIVITY, _CONTACT)),
    (r"state", Field(Topic.ACTIVITY, _RADAR_STATE)),
    (r"status", Field(Topic.ACTIVITY, _POSTURE)),
    (r"(target_)?distance(_closest)?", Field(Topic.DISTANCE, {})),
    (r"sos|panic", Field(Topic.SOS, _ALARM)),
    (r"fall(_down)?", Field(Topic.HAZARD, _ALARM, FALL)),
    (r"status", Field(Topic.HAZARD, _FALLING, FALL)),
    (r"smoke", Field(Topic.HAZARD, _ALARM, SMOKE)),
    (r"gas", Field(Topic.HAZARD, _ALARM, GAS)),
    (r"carbon_monoxide|co", Field(Topic.HAZARD, _ALARM, CARBON_MONOXIDE)),
    (r"(active_)?water_leak(age)?|(\w+_\d+_)?leak(_detect)?", Field(Topic.HAZARD, _ALARM, WATER)),
    (r"heat", Field(Topic.HAZARD, _BARE_ALARM, UNNAMED_HAZARD)),
    (r"(self_)?(test|checking)(ing|_in_progress)?(_alarm)?(_result)?", Field(Topic.SELF_TEST, _SELF_TEST)),
    (r"alarm", Field(Topic.SOS, _levels(on="sos panic emergency"))),
    (r"alarm", Field(Topic.HAZARD, _levels(on="fall"), FALL)),
    (r"alarm", Field(Topic.HAZARD, _levels(on="fire smoke"), SMOKE)),
    (r"alarm", Field(Topic.HAZARD, _levels(on="gas"), GAS)),
    (r"alarm", Field(Topic.HAZARD, _levels(on="co carbon_monoxide"), CARBON_MONOXIDE)),
    (r"alarm", Field(Topic.HAZARD, _levels(on="water leak flood"), WATER)),
    (r"alarm", Field(Topic.BARE_ALARM, _BARE_ALARM, UNNAMED_HAZARD)),
    (r"last_seen|linkquality|elapsed|device|update(_available)?|power_outage_count", Field(Topic.HOUSEKEEPING, {})),
    (r"battery.*|voltage|tamper|trouble|ac_status|(supervision|restore)_reports", Field(Topic.HOUSEKEEPING, {})),
    (r"(device_)?temperature|humidity|illuminance.*|action.*|click", Field(Topic.HOUSEKEEPING, {})),
)
_PATTERNS = [(re.compile(f"({subject}){_QUALIFIERS}"), field) for subject, field in _SUBJECTS]
_TOPIC_BY_ROLE = {Role.SOS: Topic.SOS, Role.DETECTOR: Topic.HAZARD, Role.ACTIVITY: Topic.ACTIVITY}


@lru_cache(maxsize=CACHED_NAMES)
def _meanings(name: str) -> tuple[Field, ...]:
    return tuple(field for pattern, field in _PATTERNS if pattern.fullmatch(name))


def word(value: object) -> str:
    """A boolean or a short text in one spelling, as the tables here have it. Any other value gives ""."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str) and len(value) <= LONGEST_WORD:
        return value.strip().lower().replace(" ", "_")
    return ""


def number(value: object, *, highest: float) -> float | None:
    """The value if it is a number from zero to `highest`."""
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= highest:
        return float(value)
    return None


class Contents:
    """A message's fields, sorted by the rules that read them."""

    def __init__(self, message: Mapping[str, object]) -> None:
        self.signals: dict[Topic, list[Signal]] = {}
        self.distance: object = None  # from a radar to the person, in a unit that the message does not name
        self.has_unknown_field = False
        for name, value in message.items():
            if value is not None and not self._add(name, value):
                self.has_unknown_field = True

    def _add(self, name: str, value: object) -> bool:
        """Return whether the field and its value are known."""
        if len(name) > LONGEST_WORD:
            return False
        known = False
        for field in _meanings(name):
            if field.topic is Topic.HOUSEKEEPING:
                return True
            if field.topic is Topic.DISTANCE:
                self.distance = value
                return True
            spelling = word(value)
            if spelling in field.levels:
                signal = Signal(name, spelling, field.levels[spelling], field.alarm)
                self.signals.setdefault(field.topic, []).append(signal)
                known = True
        return known

    def resolve_bare_alarms(self, role: Role) -> None:
        """Give bare alarm fields the meaning that the role implies. Beside a named signal, they are often settings."""
        if bare := self.signals.pop(Topic.BARE_ALARM, None):
            if role in _TOPIC_BY_ROLE:
                self.signals.setdefault(_TOPIC_BY_ROLE[role], bare)
            else:
                self.has_unknown_field = True

    def of(self, topic: Topic) -> list[Signal]:
        return self.signals.get(topic, [])

    def shows(self, topic: Topic) -> bool:
        """Whether any field of the topic is on."""
        return any(signal.level >= Level.ON for signal in self.of(topic))
