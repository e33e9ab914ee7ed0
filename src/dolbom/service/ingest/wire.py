"""The forms in which devices speak: OwnTracks, OsmAnd, Traccar Client, and rows of our own tables."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl

from dolbom.service.ingest import zigbee2mqtt
from dolbom.service.ingest.report import LONGEST_EXCERPT, Report, Row, json_or_none, number_or_none
from dolbom.service.logbook import LOGS

SENSOR_MESSAGE_BYTES = 20_000  # no sensor's state is larger
ALARM_FIELD = re.compile(rb"""alarm"?\s*[:=]\s*+(?!false|null|""|"?(?:0|none)\b)""")


def names_an_alarm(text: bytes) -> bool:
    return ALARM_FIELD.search(text) is not None


def may_hold_alarm(body: bytes, query: str = "") -> bool:
    """A quick look, which misses no alarm, for a message that has not been parsed."""
    if names_an_alarm(query.encode(errors="replace")) or names_an_alarm(body):
        return True
    return len(body) <= SENSOR_MESSAGE_BYTES and zigbee2mqtt.may_be_alarm(body)


def parse(body: bytes, query: str, now: datetime, *, sensor: str = "button") -> Report:
    """The form is told by the content, since senders label it loosely. A lone Zigbee device is named `sensor`."""
    text = body.decode("utf-8-sig", "replace").strip()
    report = Report(now, excerpt=text[:LONGEST_EXCERPT])
    fields = dict(parse_qsl(query))
    if text.startswith(("{", "[")):
        document = json_or_none(text)
        if isinstance(document, dict) and _is_zigbee(document):
            report.add_sensor_state(sensor, document)
        else:
            for part in document if isinstance(document, list) else [document]:
                _from_json(part, report)
            if isinstance(document, dict) and not report.alarms:
                _from_flags(document, report)
    else:
        fields |= parse_qsl(text)
        if text and not fields.keys() & {"id", "deviceid", "lat", "lon", "location", "timestamp", "alarm", "batt"}:
            report.fault = "form"
    _from_fields(fields, report)
    return report


def _is_zigbee(message: dict[str, Any]) -> bool:
    """Every hub gives `linkquality`. An object in none of the other forms is tried as a sensor's state too."""
    others = {"_type", "location", "x", "sensor", "lat", "lon", "alarm", "batt", *LOGS}
    return "linkquality" in message or (bool(message) and not message.keys() & others)


def _fix(report: Report, time: object, lat: object, lon: object, accuracy: object) -> Row | None:
    """Phones give an accuracy of zero or less when they do not know it."""
    row = {"time": time, "lat": lat, "lon": lon, "accuracy_m": number_or_none(accuracy, 0) or None}
    return report.add("fixes", row)


def _from_fields(fields: Mapping[str, Any], report: Report) -> None:
    """OsmAnd's protocol, and an object of JSON with the same names. With no position it is a heartbeat."""
    time, fix = fields.get("timestamp", fields.get("time")), None
    lat, _, lon = str(fields.get("location", "")).partition(",")
    lat, lon = fields.get("lat", lat), fields.get("lon", lon)
    if lat not in (None, "") or lon not in (None, ""):
        fix = _fix(report, time, lat, lon, fields.get("accuracy", fields.get("accuracy_m")))
    report.add_alarms(fields.get("alarm"), time, fix)
    report.charge(fields.get("batt"))


def _from_json(part: object, report: Report) -> None:
    if not isinstance(part, dict):
        report.fault = "form"
        return
    fix, alarms_before = None, len(report.alarms)
    if "_type" in part:
        fix = _from_owntracks(part, report)
    elif isinstance(located := part.get("location"), dict | list):
        for location in located if isinstance(located, list) else [located]:
            fix = _from_traccar(_inner(location), report)
    elif named := [table for table in LOGS if isinstance(part.get(table), list)]:
        for table in named:
            added = [report.add(table, row if isinstance(row, dict) else {"time": "?"}) for row in part[table]]
            fix = added[-1] if added and table == "fixes" else fix
    elif "x" in part:
        report.add("motion", part)
    elif "sensor" in part:
        report.add("events", part)
    elif part.keys() & {"lat", "lon", "location", "alarm", "batt"}:
        _from_fields(part, report)
    elif part:
        report.fault = "form"
    if "alarm" in part and len(report.alarms) == alarms_before:
        report.add_alarms(part["alarm"], part.get("tst", part.get("time")), fix)


def _from_flags(message: Mapping[str, Any], report: Report) -> None:
    """A flag such as `"sos": true` beside the fields of another form."""
    fix = report.rows["fixes"][-1] if report.rows.get("fixes") else None
    for alarm in zigbee2mqtt.flagged(message):
        report.add_alarm(alarm.kind, alarm.cause or None, message.get("time", message.get("tst")), fix)


def _from_owntracks(message: Mapping[str, Any], report: Report) -> Row | None:
    if message["_type"] == "location":
        report.charge(message.get("batt"))
        return _fix(report, message.get("tst", "?"), message.get("lat"), message.get("lon"), message.get("acc"))
    if message["_type"] == "encrypted":
        report.fault = "encrypted"
    elif message["_type"] == "lwt":  # the broker says this when the phone has gone
        report.alive = False
    return None


def _inner(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _from_traccar(location: Mapping[str, Any], report: Report) -> Row | None:
    time, fix = location.get("timestamp"), None
    if coords := _inner(location.get("coords")):
        fix = _fix(report, time, coords.get("latitude"), coords.get("longitude"), coords.get("accuracy"))
    report.add_alarms(location.get("alarm") or _inner(location.get("extras")).get("alarm"), time, fix)
    report.charge(_inner(location.get("battery")).get("level"), 1)
    return fix
