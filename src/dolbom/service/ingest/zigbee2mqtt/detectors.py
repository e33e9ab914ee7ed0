"""Smoke, gas, carbon monoxide, leak and fall detectors, which alarm when a field comes on."""

import zlib
from collections.abc import Mapping
from typing import TypedDict

from dolbom.service.ingest.zigbee2mqtt.fields import (
    CARBON_MONOXIDE,
    GAS,
    MOST_FIELDS,
    SMOKE,
    UNNAMED_HAZARD,
    Contents,
    Level,
    Topic,
)
from dolbom.service.ingest.zigbee2mqtt.readings import Alarm
from dolbom.service.ingest.zigbee2mqtt.timing import Arrival

# A self-test takes under a minute. The hub may repeat `test: true` for ever, and that must not hide a later fire.
LONGEST_SELF_TEST_S = 120
# A second field for the same hazard that comes on this soon after the first is the same alarm.
ONE_ALARM_S = 60

# A fall radar also reports a self-test, but that never imitates a fall.
_SET_OFF_BY_SELF_TEST = frozenset({SMOKE, GAS, CARBON_MONOXIDE, UNNAMED_HAZARD})
_CHANGE_EACH_TIME = ("last_seen", "linkquality", "elapsed")


class DetectorState(TypedDict, total=False):
    on: list[str]  # fields that are in alarm, and have been reported
    alarmed: list[float | None]  # clocks of the last alarm
    sent: float | None  # `last_seen` of the last message that changed `on`
    content: int  # checksum of the last message with a field on
    test_began: list[float | None]  # clocks of the first message of the self-test that is running


def read(message: Mapping[str, object], contents: Contents, state: DetectorState, arrival: Arrival) -> list[Alarm]:
    """Update `state`, and return the alarms that begin with this message."""
    if arrival.retained and arrival.was_sent_by(state.get("sent")):
        return []
    is_testing = _update_self_test(contents, state, arrival)
    signals = contents.of(Topic.HAZARD)
    was_on = state.get("on", [])
    showing = {signal.name for signal in signals if signal.level is not Level.OFF}
    now_on = [name for name in was_on if name in showing or message.get(name) is None]
    just_raised = set()
    if arrival.is_within(ONE_ALARM_S, state.get("alarmed")):
        just_raised = {signal.alarm for signal in signals if signal.name in now_on}

    alarms = []
    for signal in signals:
        if signal.level is Level.OFF or signal.alarm is None or signal.name in now_on:
            continue
        if is_testing and signal.alarm in _SET_OFF_BY_SELF_TEST:
            continue
        now_on.append(signal.name)
        if signal.alarm not in just_raised and signal.alarm not in alarms:
            alarms.append(signal.alarm)

    if now_on != was_on:
        state["on"] = now_on[-MOST_FIELDS:]
        state["sent"] = arrival.sent
    if alarms:
        state["alarmed"] = arrival.clocks()
    return alarms


def repeated(message: Mapping[str, object], contents: Contents, state: DetectorState, arrival: Arrival) -> list[Alarm]:
    """The alarms that were on already, if the device seems to have sent them again. Call it after `read`.

    A message comes from one radio frame. If that changed nothing else, such as the battery, it was probably the alarm.
    """
    if Topic.ACTIVITY in contents.signals:  # a radar speaks all the time
        return []
    showing = [it.alarm for it in contents.of(Topic.HAZARD) if it.alarm and it.name in state.get("on", [])]
    if not showing:
        state.pop("content", None)
        return []
    fields = sorted((name, str(value)) for name, value in message.items() if name not in _CHANGE_EACH_TIME)
    content = zlib.crc32(ascii(fields).encode())
    is_repeat = content == state.get("content") and not arrival.retained
    state["content"] = content
    return list(dict.fromkeys(showing)) if is_repeat else []


def _update_self_test(contents: Contents, state: DetectorState, arrival: Arrival) -> bool:
    """Return whether a self-test has just begun."""
    if not contents.shows(Topic.SELF_TEST):
        state.pop("test_began", None)
        return False
    began = state.setdefault("test_began", arrival.clocks())
    return arrival.is_within(LONGEST_SELF_TEST_S, began)
