"""What one message of a device held, with each value checked."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from dolbom.kinds import Cause
from dolbom.service.config import config
from dolbom.service.ingest import zigbee2mqtt
from dolbom.service.ingest.alarms import Alarm, Delivery, Position
from dolbom.service.logbook import LOGS
from dolbom.service.models.fields import tidy
from dolbom.service.watching.schedule import AHEAD
from dolbom.tables import TABLES

Row = dict[str, Any]
EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
EARLIEST = datetime(2001, 1, 1, tzinfo=UTC)  # a clock that was reset says 1970 or 2000
LONGEST_TEXT, MILLISECONDS_FROM = 100, 1e11
LONGEST_EXCERPT = 300
COLUMNS = {table: [it for it in TABLES[table].columns if it.name not in ("person", "time")] for table in LOGS}
NO_ALARM = ("", "0", "false", "no", "none", "null", "off", "ok", "normal", "clear", "cleared", "idle")
# By the words in an alarm's name, its kind and cause. The first that matches decides.
ALARM_WORDS = (
    (r"\b(sos|panic|emergency|help)|긴급|응급|비상", "sos", None),
    (r"\bfall|낙상", "fall", None),
    (r"\b(smoke|fire|flame)|화재|연기", "device_alarm", Cause.SMOKE),
    (r"\bco\b|monoxide|일산화", "device_alarm", Cause.CARBON_MONOXIDE),
    (r"\b(gas|lpg|lng|methane|propane)|가스", "device_alarm", Cause.GAS),
    (r"\b(water|flood)|누수|침수", "device_alarm", Cause.WATER),
)


class Unusable(Exception):
    """Its text is the key of a phrase in the family `fault`."""


class SensorMessage(NamedTuple):
    """A Zigbee sensor's whole state, which means something only beside its last one."""

    sensor: str
    state: dict[str, Any]
    sent_at: datetime | None


@dataclass
class Report:
    """What one message held."""

    now: datetime
    rows: defaultdict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    early_rows: defaultdict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))  # dated days ahead
    alarms: list[Alarm] = field(default_factory=list)
    battery: float | None = None
    fault: str = ""
    excerpt: str = ""  # the start of the message, to show if it cannot be interpreted
    alive: bool = True  # it shows that the device is working now
    sent_at: datetime | None = None  # the latest time that the device itself gave

    # From a Zigbee hub
    sensor_messages: list[SensorMessage] = field(default_factory=list)
    availability: dict[str, bool] = field(default_factory=dict)
    roles: dict[str, zigbee2mqtt.Role] = field(default_factory=dict)
    hub_is_up: bool | None = None

    # From the broker
    retained: bool = False
    at_qos_0: bool | None = None
    delivery: Delivery = field(default_factory=Delivery)

    def add(self, table: str, given: Mapping[str, Any]) -> Row | None:
        """One bad row costs only itself."""
        try:
            dated = given.get("time") not in (None, "")
            time = moment(given["time"]) if dated else self.now
            row = _row(table, time, given)
        except Unusable as error:
            self.fault = str(error)
            return None
        if dated:
            self._saw(time)
        if time < self.now + AHEAD:
            self.rows[table].append(row)
        else:
            self.early_rows[table].append(row)
            self.fault = "time"
        return row

    def _saw(self, time: datetime) -> None:
        if self.sent_at is None or time > self.sent_at:
            self.sent_at = time

    def add_alarms(self, named: object, time: object, fix: Row | None = None) -> None:
        """`named` is the value of an `alarm` field. No fault in the rest of a message keeps it from being raised."""
        names = named if isinstance(named, list) else str(named).split(",")
        for name in (str(it).strip()[:LONGEST_TEXT] for it in names):
            if name.lower() not in NO_ALARM:
                kind, cause = _alarm_called(name)
                label = tidy(name) if cause == Cause.OTHER and name.isprintable() else ""
                self.add_alarm(kind, cause, time, fix, label)

    def add_alarm(self, kind: str, cause: str | None, time: object, fix: Row | None, label: str = "") -> None:
        given = _believable(time)
        position = fix and Position(fix["lat"], fix["lon"], fix.get("accuracy_m"), min(given or self.now, self.now))
        self.alarms.append(Alarm(kind, cause, given, label=label, position=position or None))

    def add_sensor_payload(self, sensor: str, payload: bytes) -> None:
        self.excerpt = f"{sensor}: {payload[:LONGEST_EXCERPT].decode(errors='replace')}"[:LONGEST_EXCERPT]
        if isinstance(state := json_or_none(payload), dict):
            self.add_sensor_state(sensor, state)
        elif payload:  # an empty one only clears what the broker has retained
            self.fault = "form"

    def add_sensor_state(self, sensor: str, state: dict[str, Any]) -> None:
        if sent_at := _believable(state.get("last_seen")):
            self._saw(sent_at)
        self.sensor_messages.append(SensorMessage(_sensor_name(sensor), state, sent_at))

    def set_availability(self, sensor: str, is_online: bool) -> None:
        self.availability[_sensor_name(sensor)] = is_online

    def set_roles(self, roles: Mapping[str, zigbee2mqtt.Role]) -> None:
        self.roles = {_sensor_name(sensor): role for sensor, role in roles.items()}

    def charge(self, value: object, full: float = 100) -> None:
        if (share := number_or_none(value, 0, full)) is not None:
            self.battery = share * 100 / full

    def forget_the_undated(self) -> None:
        """For a retained message, which comes again on each connection, and would pass for new without its time."""
        self.retained, self.alive = True, False
        self.alarms = [alarm for alarm in self.alarms if alarm.time]
        arrival = (self.now - EPOCH) // MICROSECOND
        for rows in self.rows.values():
            rows[:] = [row for row in rows if row["time"] != arrival]


def _alarm_called(name: str) -> tuple[str, Cause | None]:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
    known = ((kind, cause) for pattern, kind, cause in ALARM_WORDS if re.search(pattern, words))
    return next(known, ("device_alarm", Cause.OTHER))


def _believable(time: object) -> datetime | None:
    """A clock that was never set may say the same each time, and a new SOS would pass for a repeat."""
    with suppress(Unusable):
        if (given := moment(time)) > EARLIEST:
            return given
    return None


def _sensor_name(name: str) -> str:
    """As rows of events will have it."""
    try:
        return _text(name[:LONGEST_TEXT])
    except Unusable:
        return "?"


def json_or_none(text: str | bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _row(table: str, time: datetime, given: Mapping[str, Any]) -> Row:
    if time <= EARLIEST:
        raise Unusable("time")
    row: Row = {"time": (time - EPOCH) // MICROSECOND}
    for column in COLUMNS[table]:
        if (value := given.get(column.name)) is None or value == "":
            if column.required:
                raise Unusable("value")
        elif column.kind == "number":
            row[column.name] = number(value, column.low, column.high)
        else:
            row[column.name] = _text(value)
    if table == "fixes" and not (row["lat"] or row["lon"]):
        raise Unusable("value")
    return row


def number(value: Any, low: float | None = None, high: float | None = None) -> float:
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        raise Unusable("value") from None
    inside = (low is None or found >= low) and (high is None or found <= high)
    if not (math.isfinite(found) and inside) or isinstance(value, bool):
        raise Unusable("value")
    return found


def number_or_none(value: object, low: float, high: float | None = None) -> float | None:
    try:
        return number(value, low, high)
    except Unusable:
        return None


def _text(value: object) -> str:
    text = tidy(str(value).lower() if isinstance(value, bool) else str(value))
    # A name of invisible characters would be blank to the engine, which would then refuse the whole log.
    text = (text if text.isprintable() else "".join(it if it.isprintable() else " " for it in text)).strip()
    if isinstance(value, dict | list) or not 0 < len(text) <= LONGEST_TEXT:
        raise Unusable("value")
    return text


def moment(value: Any) -> datetime:
    """From seconds or milliseconds since 1970, or ISO 8601. With no zone, it is on the centre's clock."""
    try:
        if isinstance(value, str) and "-" in value[1:]:
            # In a query, the + of an offset that was not escaped has become a space.
            text = value[:-6] + value[-6:].replace(" ", "+") if len(value) > 22 else value
            time = datetime.fromisoformat(text)
            return (time if time.tzinfo else time.replace(tzinfo=config().tz)).astimezone(UTC)
        count = float(value)
        return EPOCH + timedelta(seconds=count / 1000 if count > MILLISECONDS_FROM else count)
    except (TypeError, ValueError, OverflowError):
        raise Unusable("time") from None
