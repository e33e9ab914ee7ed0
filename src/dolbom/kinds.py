"""Every kind of finding or item on the attention list, and how it is handled.

The brief, the console and the sender all read this one table, so they cannot disagree. A new kind is an entry in
`KINDS` and its phrases in the catalogue.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum, IntEnum, StrEnum, auto

# A silence that has lasted this long is known to everyone, and no longer needs a call today.
LONG_STANDING = timedelta(days=14)


class Urgency(IntEnum):
    """How soon staff should act, which is where an item stands on the list."""

    NOW = 0
    TODAY = 1
    WEEK = 2


class Priority(IntEnum):
    """When the server sends an alert's messages."""

    EMERGENCY = 0  # at any hour, with no cap, and even while the resident is away
    URGENT = 1  # at any hour
    ROUTINE = 2  # by day


class Recipients(Enum):
    """Who is told first. An alert that nobody acknowledges always goes on to the staff."""

    GUARDIANS = auto()
    STAFF = auto()  # and never the guardians
    EVERYONE = auto()  # guardians, the nurse and whoever is on duty, together


class Cause(StrEnum):
    """What lies behind a finding, for the kinds that can have more than one cause."""

    # Of `device_silent`
    NO_DATA = "no_data"
    WENT_OUT = "went_out"
    DEAD_HUB = "dead_hub"
    DEAD_SENSOR = "dead_sensor"
    STUCK_SENSOR = "stuck_sensor"
    LOW_BATTERY = "low_battery"
    UNREACHABLE = "unreachable"
    NOT_BACK = "not_back"  # after a mass outage
    # Of `device_alarm`
    SMOKE = "smoke"
    GAS = "gas"
    CARBON_MONOXIDE = "carbon_monoxide"
    WATER = "water"
    OTHER = "other"


@dataclass(frozen=True)
class Handling:
    """What to do about a finding or an item. `action` and `happened` are keys of phrases."""

    urgency: Urgency
    action: str
    recipients: Recipients = Recipients.GUARDIANS
    # The alert is closed, and the item leaves the list, as soon as the trouble has ended.
    closes_itself: bool = False
    # What the family is told, if it is not `happened.<kind>`.
    happened: str = ""


@dataclass(frozen=True)
class Kind:
    name: str
    usually: Handling
    # A finding has a priority, and a Korean name in files. A kind with neither is only ever an item of the brief.
    priority: Priority | None = None
    korean: str = ""
    when_over: Handling | None = None
    by_cause: Mapping[str, Handling] = field(default_factory=dict)
    # It is listed for the week once it is `LONG_STANDING`.
    fades: bool = False
    snoozable: bool = False
    # Infection-control officers see it. Nurses and admins see every kind.
    for_officers: bool = False
    # Whoever is sent the alert may see where the resident is now.
    shows_position: bool = False
    # It asks for a visit to the home, so it is not listed while the resident is away.
    needs_them_home: bool = False

    def handling(self, *, ongoing: bool | None = None, cause: str | None = None) -> Handling:
        """`ongoing` is None for a kind that happens at one moment, such as a fall."""
        if ongoing is False and self.when_over:
            return self.when_over
        return self.by_cause.get(cause or "", self.usually)

    def urgency(
        self, *, ongoing: bool | None = None, cause: str | None = None, lasted: timedelta = timedelta(0)
    ) -> Urgency:
        if self.fades and ongoing and lasted >= LONG_STANDING:
            return Urgency.WEEK
        return self.handling(ongoing=ongoing, cause=cause).urgency


_FIRE_OR_GAS = Handling(Urgency.NOW, "action.fire_or_gas", Recipients.EVERYONE)
_CHECK_ALARM_DEVICE = Handling(
    Urgency.TODAY, "action.check_alarm_device", Recipients.STAFF, closes_itself=True, happened="happened.alarm_unfit"
)

# In the order in which kinds of the same urgency are listed.
_ALL = (
    Kind("sos", Handling(Urgency.NOW, "action.sos"), Priority.EMERGENCY, "긴급호출", shows_position=True),
    Kind(
        "device_alarm",
        Handling(Urgency.NOW, "action.device_alarm", Recipients.STAFF),
        Priority.EMERGENCY,
        "기기경보",
        by_cause={Cause.SMOKE: _FIRE_OR_GAS, Cause.GAS: _FIRE_OR_GAS, Cause.CARBON_MONOXIDE: _FIRE_OR_GAS},
    ),
    Kind("fall", Handling(Urgency.NOW, "action.fall"), Priority.EMERGENCY, "낙상"),
    Kind(
        "inactivity",
        Handling(Urgency.NOW, "action.inactivity"),
        Priority.URGENT,
        "무활동",
        when_over=Handling(Urgency.TODAY, "action.inactivity_over"),
        fades=True,
    ),
    Kind(
        "left_zone",
        Handling(Urgency.NOW, "action.left_zone"),
        Priority.URGENT,
        "안심구역이탈",
        when_over=Handling(Urgency.TODAY, "action.left_zone_and_back", happened="happened.back"),
        shows_position=True,
    ),
    Kind("wandering", Handling(Urgency.NOW, "action.wandering"), Priority.URGENT, "배회", shows_position=True),
    Kind("insomnia", Handling(Urgency.TODAY, "action.insomnia"), Priority.ROUTINE, "불면", snoozable=True),
    Kind("repetition", Handling(Urgency.TODAY, "action.repetition"), Priority.ROUTINE, "반복행동", snoozable=True),
    Kind("agitation", Handling(Urgency.WEEK, "action.agitation"), Priority.ROUTINE, "초조", snoozable=True),
    Kind(
        "device_silent",
        Handling(Urgency.TODAY, "action.device_silent", closes_itself=True),
        Priority.ROUTINE,
        "기기무응답",
        by_cause={
            Cause.WENT_OUT: Handling(
                Urgency.TODAY, "action.went_out", closes_itself=True, happened="happened.went_out"
            ),
            # A sensor that has stuck once will do so again, so it needs a look even after it has stopped.
            Cause.STUCK_SENSOR: Handling(Urgency.TODAY, "action.device_silent"),
            Cause.NOT_BACK: Handling(Urgency.TODAY, "action.device_silent", Recipients.STAFF, closes_itself=True),
            Cause.LOW_BATTERY: _CHECK_ALARM_DEVICE,
            Cause.UNREACHABLE: _CHECK_ALARM_DEVICE,
        },
        fades=True,
        snoozable=True,
    ),
    # The sections on infection bring an item forward to today where its own figures call for that.
    Kind("place_risk", Handling(Urgency.WEEK, "action.place_risk"), for_officers=True),
    Kind("infection_risk", Handling(Urgency.WEEK, "action.infected"), snoozable=True, for_officers=True),
    Kind("rising_cases", Handling(Urgency.WEEK, "action.rising_cases"), for_officers=True),
    Kind("visit_due", Handling(Urgency.WEEK, "action.visit_due"), snoozable=True, needs_them_home=True),
    Kind("welfare_gap", Handling(Urgency.WEEK, "action.welfare_gap"), snoozable=True),
)
KINDS = {kind.name: kind for kind in _ALL}
FINDING_KINDS = {kind.name: kind for kind in _ALL if kind.priority is not None}
ORDER = {name: position for position, name in enumerate(KINDS)}
SNOOZABLE = tuple(kind.name for kind in _ALL if kind.snoozable)
