"""What a message from the broker means. A device's own topic takes the same forms as HTTP, and those under it
Zigbee2MQTT's.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings
from django.db.models import F

from dolbom.service import clock
from dolbom.service.ingest import alarms, intake, rates, wire, zigbee2mqtt
from dolbom.service.ingest.report import Report
from dolbom.service.models import Device
from dolbom.service.registry.devices import above
from dolbom.service.writes import writing

OWNTRACKS_FIX = re.compile(rb'"_type"\s*:\s*"location"')
DROPS_COUNTED_AT_ONCE = 100
_uncounted_drops: Counter[int] = Counter()


@dataclass(eq=False)
class Published:
    """A message as the broker handed it over. With `dup`, it may have done so before."""

    topic: str
    payload: bytes
    retained: bool = False
    qos: int = 1
    mid: int = 0
    dup: bool = False
    received: datetime = field(default_factory=clock.now)

    @property
    def delivery(self) -> alarms.Delivery:
        """A message that is handed over again has the same packet id. At QoS 0 none is."""
        content = hashlib.sha256(self.topic.encode(errors="replace") + self.payload).hexdigest()[:16]
        return alarms.Delivery(f"{self.mid}/{content}" if self.mid else "", self.retained or self.dup)


def store(messages: Sequence[Published]) -> None:
    """Return only when they are on the disk, with one write for each device."""
    senders = {topic: intake.sender("topic", *above(topic)) for topic in {it.topic for it in messages}}
    by_sender = defaultdict(list)
    for message in messages:
        if whose := senders[message.topic]:
            by_sender[whose].append(message)
    for whose, theirs in by_sender.items():
        allowed = [it for it in theirs if _is_allowed(whose, it)]
        if reports := [report for it in allowed if (report := _read(whose, it))]:
            intake.accept(whose, reports)
        if len(allowed) < len(theirs):
            _count_dropped(whose.device, len(theirs) - len(allowed))


def _under(whose: intake.Sender, message: Published) -> str:
    """What follows the device's own topic."""
    return message.topic.removeprefix(whose.topic or "").lstrip("/")


def _is_allowed(whose: intake.Sender, message: Published) -> bool:
    if rates.allow(whose.device, len(message.payload)) or wire.may_hold_alarm(message.payload):
        return True
    is_small = len(message.payload) <= rates.BYTES_A_MESSAGE
    return bool(_under(whose, message)) and is_small and rates.SENSORS.spend(message.topic)


def _read(whose: intake.Sender, message: Published) -> Report | None:
    """None for a message that says nothing to us, such as a command to a sensor."""
    under = _under(whose, message)
    parts = under.split("/")
    report = Report(message.received, retained=message.retained, alive=not message.retained)
    if parts[0] == "bridge":
        return _from_bridge(under, message.payload, report)
    if len(message.payload) > settings.MESSAGE_BYTES:
        report.fault = "size"
        return report
    if not under or OWNTRACKS_FIX.search(message.payload):  # a phone adds its own name to its user's topic
        report = wire.parse(message.payload, "", message.received, sensor=message.topic.rpartition("/")[2])
        if message.retained:
            report.forget_the_undated()
    elif b'"_type"' in message.payload or message.topic.startswith("owntracks/") or {"set", "get"} & set(parts[1:]):
        return None
    elif len(parts) > 1 and parts[-1] == "availability":
        report.alive = False  # the hub says this on a timer of its own
        report.set_availability("/".join(parts[:-1]), b"offline" not in message.payload)
        return report
    elif len(parts) > 1 and parts[-1] == "action":  # the hub's copy, for Home Assistant, of what it has just published
        return None
    else:
        report.add_sensor_payload(under, message.payload)
        report.hub_is_up = True if report.alive else None
    if not message.retained:
        report.at_qos_0 = message.qos == 0
    if report.alarms or report.sensor_messages:
        report.delivery = message.delivery
    if report.alarms and not rates.ALARMS.spend(whose.device):
        report.alarms = [alarm for alarm in report.alarms if not alarms.is_open(whose.device, alarm)]
    return report


def _from_bridge(under: str, payload: bytes, report: Report) -> Report | None:
    if under == "bridge/state":  # JSON, or a bare word
        report.hub_is_up = b"offline" not in payload
        report.alive = report.alive and report.hub_is_up
        return report
    if under == "bridge/devices":
        with suppress(ValueError, RecursionError):
            if isinstance(described := json.loads(payload), list):
                report.set_roles(zigbee2mqtt.roles(described))
                return report
    return None


def _count_dropped(device: int, count: int) -> None:
    """A broker cannot be asked to send later. A write for each would be the flood itself, so they are summed."""
    is_first = device not in _uncounted_drops
    _uncounted_drops[device] += count
    if is_first or _uncounted_drops[device] >= DROPS_COUNTED_AT_ONCE:
        with writing():
            Device.objects.filter(pk=device).update(unusable=F("unusable") + _uncounted_drops[device], fault="rate")
        _uncounted_drops[device] = 0
