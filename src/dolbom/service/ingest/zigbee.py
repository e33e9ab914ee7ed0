"""Zigbee2MQTT. Every message repeats a sensor's whole state, so only a change of it is activity."""

import json
from datetime import datetime, timedelta
from typing import Any

from dolbom.service.ingest.wire import EARLIEST, Report, Unusable, moment
from dolbom.tables.limits import LIMITS

ACTIVE = {"occupancy": True, "presence": True, "contact": False}
ALARMS = ("emergency", "sos")
# Sensors report about hourly. Counting the messages of a busy hour would make every quiet one look like a fault.
BEAT = timedelta(minutes=50)
# A room that stays occupied sends no new event, so its end counts as one.
LONG_STAY = timedelta(minutes=10)


def _object(payload: bytes) -> dict[str, Any] | None:
    try:
        found = json.loads(payload)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def hub_is_up(payload: bytes) -> bool:
    """From `bridge/state`, which is JSON or a bare word."""
    return b"offline" not in payload


def is_about_a_sensor(name: str) -> bool:
    parts = name.split("/")
    return parts[0] != "bridge" and not {"set", "get"} & set(parts[1:]) and parts[-1] not in ("availability", "action")


def parse(sensor: str, payload: bytes, memory: dict[str, Any], now: datetime, *, retained: bool) -> Report:
    """`memory` is brought up to date. A `retained` message is old news, unless it says when it was sent."""
    report, message = Report(now, alive=not retained), _object(payload)
    if message is None:
        report.fault = "form" if payload else ""
        return report
    try:
        seen = moment(message["last_seen"]) if "last_seen" in message else None
    except Unusable:
        seen = None
    seen = seen if seen and seen > EARLIEST else None
    if message.get("action") in ALARMS and (seen or not retained):
        report.alarms.append(seen)
    if sensor not in memory and len(memory) >= LIMITS["sensors"] - 1:
        report.fault = "form"
        return report
    time, known = seen or now, memory.get(sensor, {})
    kind = next((name for name in ACTIVE if isinstance(message.get(name), bool)), None)
    if kind is None or (seen and time.timestamp() <= known.get("seen", 0)) or (retained and known and not seen):
        return report
    active, row = message[kind] == ACTIVE[kind], {"time": time.timestamp(), "sensor": sensor}
    state = {"beat": 0, "since": time.timestamp(), **known, "active": active}
    if retained and not (known and seen):
        pass
    elif active and not known.get("active"):
        report.add("events", row)
        state["since"] = time.timestamp()
    elif known.get("active") and not active and time.timestamp() - state["since"] > LONG_STAY.total_seconds():
        report.add("events", row)
    elif time.timestamp() - state["beat"] >= BEAT.total_seconds():
        report.add("heartbeats", row)
        state["beat"] = time.timestamp()
    if not report.fault:
        memory[sensor] = state | {"seen": min(seen, now).timestamp() if seen else 0}
    return report
