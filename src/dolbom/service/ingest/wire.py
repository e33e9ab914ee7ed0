"""The forms in which devices speak: OwnTracks, OsmAnd, Traccar Client, and rows of our own tables."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import parse_qsl

from dolbom.service.config import config
from dolbom.service.logbook import LOGS
from dolbom.service.models.fields import tidy
from dolbom.tables import TABLES

Row = dict[str, Any]
EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
EARLIEST, AHEAD = datetime(2001, 1, 1, tzinfo=UTC), timedelta(days=1)  # a clock that was reset says 1970 or 2000
LONGEST_TEXT, MILLISECONDS_FROM = 100, 1e11
COLUMNS = {table: [it for it in TABLES[table].columns if it.name not in ("person", "time")] for table in LOGS}


class Unusable(Exception):
    """Its text is the key of a phrase in the family `fault`."""


@dataclass
class Report:
    """What one message held. Each of `alarms` is the time that the device gave for an SOS, if it gave one."""

    now: datetime
    rows: defaultdict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    alarms: list[datetime | None] = field(default_factory=list)
    battery: float | None = None
    fault: str = ""
    alive: bool = True

    def add(self, table: str, given: Mapping[str, Any]) -> None:
        """One bad row costs only itself."""
        try:
            self.rows[table].append(self._row(table, given))
        except Unusable as error:
            self.fault = str(error)

    def _row(self, table: str, given: Mapping[str, Any]) -> Row:
        time = self.now if given.get("time") in (None, "") else moment(given["time"])
        if not EARLIEST < time < self.now + AHEAD:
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

    def alarm(self, time: object) -> None:
        """No fault in the rest of a message keeps its SOS from being raised.

        A clock that was never set may say the same each time, and a new SOS would pass for a repeat.
        """
        try:
            self.alarms.append(given if (given := moment(time)) > EARLIEST else None)
        except Unusable:
            self.alarms.append(None)

    def charge(self, value: object, full: float = 100) -> None:
        if (share := _or_none(value, 0, full)) is not None:
            self.battery = share * 100 / full


def number(value: Any, low: float | None = None, high: float | None = None) -> float:
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        raise Unusable("value") from None
    inside = (low is None or found >= low) and (high is None or found <= high)
    if not (math.isfinite(found) and inside) or isinstance(value, bool):
        raise Unusable("value")
    return found


def _or_none(value: object, low: float, high: float | None = None) -> float | None:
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


def parse(body: bytes, query: str, now: datetime) -> Report:
    """The form is told by the content, since senders label it loosely."""
    report, text = Report(now), body.decode("utf-8-sig", "replace").strip()
    fields = dict(parse_qsl(query))
    if text.startswith(("{", "[")):
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            document = None
        for part in document if isinstance(document, list) else [document]:
            _from_json(part, report)
    else:
        fields |= parse_qsl(text)
        if text and not fields.keys() & {"id", "deviceid", "lat", "lon", "location", "timestamp", "alarm", "batt"}:
            report.fault = "form"
    _from_fields(fields, report)
    return report


def _is_sos(alarm: object) -> bool:
    return isinstance(alarm, str) and alarm.strip().lower() == "sos"


def _fix(report: Report, time: object, lat: object, lon: object, accuracy: object) -> None:
    """Phones give an accuracy of zero or less when they do not know it."""
    report.add("fixes", {"time": time, "lat": lat, "lon": lon, "accuracy_m": _or_none(accuracy, 0) or None})


def _from_fields(fields: Mapping[str, Any], report: Report) -> None:
    """OsmAnd's protocol, and an object of JSON with the same names. With no position it is a heartbeat."""
    time = fields.get("timestamp", fields.get("time"))
    if _is_sos(fields.get("alarm")):
        report.alarm(time)
    lat, _, lon = str(fields.get("location", "")).partition(",")
    lat, lon = fields.get("lat", lat), fields.get("lon", lon)
    if lat not in (None, "") or lon not in (None, ""):
        _fix(report, time, lat, lon, fields.get("accuracy", fields.get("accuracy_m")))
    report.charge(fields.get("batt"))


def _from_json(part: object, report: Report) -> None:
    if not isinstance(part, dict):
        report.fault = "form"
    elif "_type" in part:
        _from_owntracks(part, report)
    elif isinstance(located := part.get("location"), dict | list):
        for location in located if isinstance(located, list) else [located]:
            _from_traccar(_inner(location), report)
    elif named := [table for table in LOGS if isinstance(part.get(table), list)]:
        for table in named:
            for row in part[table]:
                report.add(table, row if isinstance(row, dict) else {"time": "?"})
    elif "x" in part:
        report.add("motion", part)
    elif "sensor" in part:
        report.add("events", part)
    elif part.keys() & {"lat", "lon", "location", "alarm", "batt"}:
        _from_fields(part, report)
    elif part:
        report.fault = "form"
    if isinstance(part, dict) and not report.alarms and _is_sos(part.get("alarm")):
        report.alarm(part.get("tst", part.get("time")))


def _from_owntracks(message: Mapping[str, Any], report: Report) -> None:
    if message["_type"] == "location":
        _fix(report, message.get("tst", "?"), message.get("lat"), message.get("lon"), message.get("acc"))
        report.charge(message.get("batt"))
    elif message["_type"] == "encrypted":
        report.fault = "encrypted"
    elif message["_type"] == "lwt":  # the broker says this when the phone has gone
        report.alive = False


def _inner(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _from_traccar(location: Mapping[str, Any], report: Report) -> None:
    if _is_sos(location.get("alarm")) or _is_sos(_inner(location.get("extras")).get("alarm")):
        report.alarm(location.get("timestamp"))
    if coords := _inner(location.get("coords")):
        _fix(report, location.get("timestamp"), coords.get("latitude"), coords.get("longitude"), coords.get("accuracy"))
    report.charge(_inner(location.get("battery")).get("level"), 1)
