"""A device's alarm becomes an alert as it is stored. Each press gives one, however often it is reported."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from dolbom.service.alerts import states
from dolbom.service.models import Alert, Device
from dolbom.service.watching.schedule import SKEW
from dolbom.tables import encoded
from dolbom.words import Phrase, phrase

# Within this time, a message that is just like the one behind an unresolved alert is taken to repeat it:
SAME_PRESS = timedelta(seconds=8)  # a Zigbee button may send several messages for one press
SAME_UNDATED_SOS = timedelta(minutes=1)
SAME_ALARM = timedelta(minutes=10)  # a retry with the same time, or a detector that goes on sounding


class Position(NamedTuple):
    lat: float
    lon: float
    accuracy_m: float | None
    located_at: datetime


@dataclass
class Alarm:
    """`kind` is `sos`, `fall` or `device_alarm`. `time` is the one that the device gave, if it gave one."""

    kind: str
    cause: str | None = None
    time: datetime | None = None
    sensor: str = ""
    label: str = ""  # the device's own word for an alarm that we do not know
    position: Position | None = None
    is_repeat: bool = False  # of a detector that has not gone off since its last alarm


class Delivery(NamedTuple):
    """How a message reached us. With `repeated`, the broker or the spool says that it may have come before."""

    id: str = ""  # the same each time that it comes, where there is such a thing
    repeated: bool = False


def raise_alert(device: int, person: str, alarm: Alarm, delivery: Delivery, now: datetime) -> None:
    """Inside a transaction. Whatever the device's clock says, the alarm is treated as happening now."""
    if _is_known(device, alarm, now):
        return
    key = _key(device, alarm, delivery)
    twin = Alert.objects.filter(key=key).first() if key else None
    if twin and (delivery.repeated or _absorbs(twin, now)):
        return
    if _follows_on(device, alarm, now):
        return
    if twin:
        # A phone that lies still may give each SOS the time of its last fix.
        Alert.objects.filter(pk=twin.pk).update(key=None)
    start = alarm.time if alarm.time and not twin and alarm.time <= now + SKEW else now
    facts: dict[str, Any] = {"start": start, "end": start, "raised_at": max(now, start), "score": 1}
    facts |= {"kind": alarm.kind, "cause": alarm.cause, "reason": encoded(_reason(alarm, start))}
    facts |= alarm.position._asdict() if alarm.position else {}
    alert = Alert(person_id=person, device_id=device, sensor=alarm.sensor, key=key, **facts)
    states.admit(alert, now, is_test=alarm.kind == "sos" and _ends_a_test(device, now))


def is_open(device: int, alarm: Alarm) -> bool:
    """Whether people are already being alerted to such an alarm of this device."""
    return _alike(device, alarm).filter(state=Alert.State.OPEN).exists()


def _key(device: int, alarm: Alarm, delivery: Delivery) -> str | None:
    identity = alarm.time.timestamp() if alarm.time else delivery.id
    return ":".join(str(it) for it in (alarm.kind, alarm.cause, device, identity) if it) if identity else None


def _alike(device: int, alarm: Alarm) -> QuerySet[Alert]:
    return Alert.objects.filter(device=device, sensor=alarm.sensor, kind=alarm.kind, cause=alarm.cause)


def _is_known(device: int, alarm: Alarm, now: datetime) -> bool:
    """Whether it is the rest of a test press, or a detector's repeat that staff are dealing with or found false."""
    last = _alike(device, alarm).order_by("id").last()
    if last is None:
        return False
    if last.verdict == Alert.Verdict.TEST:
        return now - last.created < SAME_PRESS
    return alarm.is_repeat and last.verdict != Alert.Verdict.REAL


def _absorbs(twin: Alert, now: datetime) -> bool:
    """Whether an alert with the same key stands for this alarm too. Once it has been closed, it never does."""
    is_recent = now - twin.created < SAME_ALARM
    if twin.state == Alert.State.OPEN and not is_recent:
        twin.raised_at = now
        states.admit(twin, now)  # it may be a second press, so everyone is told again
        return True
    return twin.state != Alert.State.RESOLVED and is_recent


def _follows_on(device: int, alarm: Alarm, now: datetime) -> bool:
    """Whether it comes so soon after another of the same sensor that both are one event."""
    unresolved = _alike(device, alarm).filter(state__in=states.UNRESOLVED)
    if alarm.kind != "sos":
        sounding = unresolved.filter(Q(end__gt=now - SAME_ALARM) | Q(created__gt=now - SAME_ALARM))
        return bool(sounding.update(end=now))
    if alarm.time and not alarm.sensor:
        return False
    return unresolved.filter(created__gt=now - (SAME_PRESS if alarm.sensor else SAME_UNDATED_SOS)).exists()


def _ends_a_test(device: int, now: datetime) -> bool:
    """Only the first press counts as the test that staff asked for."""
    return bool(Device.objects.filter(pk=device, test_until__gt=now).update(test_until=None))


def _reason(alarm: Alarm, start: datetime) -> Phrase:
    time = f"{timezone.localtime(start):%m-%d %H:%M:%S}"
    if alarm.kind == "device_alarm":
        what = phrase("reason.device_alarm", time=time, alarm=phrase(f"alarm.{alarm.cause}"))
    else:
        what = phrase("reason.sos" if alarm.kind == "sos" else "reason.fall_reported", time=time)
    source = alarm.sensor or alarm.label
    return phrase("reason.from_sensor", what=what, sensor=source) if source else what
