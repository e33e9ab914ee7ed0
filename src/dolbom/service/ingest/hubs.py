"""Storing what a Zigbee2MQTT hub says of itself and of the sensors behind it. Each function runs in a transaction."""

from collections.abc import Mapping
from datetime import datetime

from dolbom.service.ingest import zigbee2mqtt
from dolbom.service.ingest.alarms import Alarm
from dolbom.service.ingest.report import Report, SensorMessage
from dolbom.service.ingest.zigbee2mqtt import Role
from dolbom.service.models import Outage, Sensor
from dolbom.tables.limits import LIMITS

LOW_BATTERY_PERCENT = 10
ALARM_ROLES = tuple(role for role in Role if role.raises_alarms)


class Sensors:
    """One device's sensors, each read when a message first names it, and all saved together."""

    def __init__(self, device: int, *, has_consent: bool) -> None:
        self._device = device
        self._has_consent = has_consent
        self._loaded: dict[str, Sensor | None] = {}

    def interpret(self, given: Report) -> Report:
        """A report of the rows and alarms that the given one's messages of sensors hold."""
        report = Report(
            given.now, retained=given.retained, alive=given.alive, delivery=given.delivery, excerpt=given.excerpt
        )
        for message in given.sensor_messages:
            if sensor := self._named(message.sensor):
                self._interpret(sensor, message, report)
            else:
                report.fault = "form"
                # With no room to remember it, its alarm still counts.
                self._interpret(Sensor(name=message.sensor), message, report)
        for name, is_online in given.availability.items():
            if sensor := self._named(name):
                sensor.offline_since = None if is_online else sensor.offline_since or report.now
        self._describe(given.roles)
        return report

    def save(self) -> None:
        for sensor in filter(None, self._loaded.values()):
            if not self._has_consent:
                sensor.state = zigbee2mqtt.without_activity(sensor.state)
            sensor.save()

    def _named(self, name: str) -> Sensor | None:
        """None where a faulty hub has made up more sensors than a home can have."""
        if name not in self._loaded:
            theirs = Sensor.objects.filter(device=self._device)
            found = theirs.filter(name=name).first()
            if found is None and theirs.count() < LIMITS["sensors"] - 1:
                found = Sensor.objects.create(device_id=self._device, name=name)
            self._loaded[name] = found
        return self._loaded[name]

    def _describe(self, roles: Mapping[str, Role]) -> None:
        for name, role in roles.items():
            if role and (sensor := self._named(name)):
                sensor.role = role

    def _interpret(self, sensor: Sensor, message: SensorMessage, report: Report) -> None:
        role = Role.SOS if sensor.marked_sos else Role(sensor.role)
        reading = zigbee2mqtt.interpret(
            message.state, sensor.state, role=role, sent_at=message.sent_at, now=report.now, retained=report.retained
        )
        row = {"time": (message.sent_at or report.now).timestamp(), "sensor": sensor.name}
        if reading.activity:
            report.add("events", row)
        if reading.heartbeat:
            report.add("heartbeats", row)
        report.alarms += [Alarm(it.kind, it.cause or None, message.sent_at, sensor.name) for it in reading.alarms]
        report.alarms += [
            Alarm(it.kind, it.cause or None, message.sent_at, sensor.name, is_repeat=True) for it in reading.repeated
        ]
        if reading.role and (not sensor.role or (reading.role in ALARM_ROLES and sensor.role not in ALARM_ROLES)):
            sensor.role = reading.role
        sensor.understood = reading.understood or role == Role.OTHER  # a plug or a lamp has nothing to tell us
        if not sensor.understood:
            report.fault = "form"
        _note_battery(sensor, reading, report.now)
        if not report.retained:
            sensor.offline_since = None
            # The times at which an ordinary sensor speaks tell when the resident moves.
            if self._has_consent or sensor.marked_sos or sensor.role != Role.ACTIVITY:
                sensor.heard = report.now
            if reading.pressed:
                sensor.pressed = report.now


def _note_battery(sensor: Sensor, reading: zigbee2mqtt.Reading, now: datetime) -> None:
    if reading.battery is None and reading.battery_low is None:
        return
    if reading.battery is not None:
        sensor.battery = reading.battery
    is_low = reading.battery_low or (reading.battery is not None and reading.battery <= LOW_BATTERY_PERCENT)
    sensor.battery_low_since = sensor.battery_low_since or now if is_low else None


def record_hub_state(device: int, person: str, *, is_up: bool, now: datetime) -> None:
    down = Outage.objects.filter(device=device, cause=Outage.Cause.HUB, end=None)
    if is_up:
        down.update(end=now)
    elif not down.exists():
        Outage.objects.create(person_id=person, device_id=device, cause=Outage.Cause.HUB, start=now)
