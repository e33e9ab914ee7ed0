"""One message from one sensor, put through the rules for buttons, detectors and activity."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, cast

from dolbom.service.ingest.zigbee2mqtt import activity, buttons, detectors
from dolbom.service.ingest.zigbee2mqtt.devices import role_shown_by
from dolbom.service.ingest.zigbee2mqtt.fields import Contents, Level, Topic, number, word
from dolbom.service.ingest.zigbee2mqtt.readings import Alarm, Reading, Role
from dolbom.service.ingest.zigbee2mqtt.timing import Arrival

SOS = Alarm("sos")

# Keys of a sensor's state. All its other keys are `activity.ActivityState`, where release 0.1.0 put them.
_SOS_STATE = "sos"
_DETECTOR_STATE = "detector"

_BATTERY_IS_LOW = {
    "battery_low": {"true": True, "false": False},
    "battery_state": {"low": True, "medium": False, "middle": False, "high": False},
    "battery_level": {"low": True, "medium": False, "middle": False, "high": False},
}


def interpret(
    message: Mapping[str, Any],
    state: dict[str, Any],
    *,
    role: Role,
    sent_at: datetime | None,
    now: datetime,
    retained: bool,
) -> Reading:
    """Say what a message means, and update `state`, the sensor's JSON-serialisable memory, in place.

    `sent_at` is the message's `last_seen`. The caller must drop MQTT's redeliveries of a press, because a press is
    never ignored for the time that it carries.
    """
    arrival = Arrival(now.timestamp(), sent_at.timestamp() if sent_at else None, retained)
    contents = Contents(message)
    contents.resolve_bare_alarms(role)
    action = buttons.action_of(message)
    has_activity_field = Topic.ACTIVITY in contents.signals
    # A motion sensor that is made to switch a lamp may send nothing but the lamp's command.
    switches_lamp = action == "on" and role == Role.ACTIVITY and not has_activity_field
    motion_action = switches_lamp or message.get("action") == "motion"

    sos_state = state.pop(_SOS_STATE, {})
    press = buttons.read(message, contents, sos_state, arrival, action=action, role=role)
    alarms = [SOS] if press.sos else []
    if sos_state:
        state[_SOS_STATE] = sos_state

    repeated = []
    if Topic.HAZARD in contents.signals or Topic.SELF_TEST in contents.signals or _DETECTOR_STATE in state:
        detector = state.setdefault(_DETECTOR_STATE, {})
        alarms += detectors.read(message, contents, detector, arrival)
        repeated = [it for it in detectors.repeated(message, contents, detector, arrival) if it not in alarms]

    movement = activity.Outcome()
    if has_activity_field or motion_action:
        movement = activity.read(contents, cast(activity.ActivityState, state), arrival, motion_action=motion_action)

    # Between presses, a button that we know sends only its settings.
    has_signal = bool(action or motion_action or sos_state or contents.signals.keys() - {Topic.SELF_TEST})
    return Reading(
        activity=movement.activity,
        heartbeat=movement.heartbeat,
        alarms=alarms,
        repeated=repeated,
        pressed=press.pressed,
        battery=number(message.get("battery"), highest=100),
        battery_low=_battery_low(message),
        understood=has_signal or not contents.has_unknown_field,
        role=role_shown_by(contents, action),
    )


def _battery_low(message: Mapping[str, Any]) -> bool | None:
    for name, meanings in _BATTERY_IS_LOW.items():
        if name in message and (is_low := meanings.get(word(message[name]))) is not None:
            return is_low
    return None


def may_be_alarm(payload: bytes) -> bool:
    """Whether a sensor's message could be a press or an alarm, whatever the sensor's role and state."""
    try:
        message = json.loads(payload)
    except (ValueError, RecursionError):
        return False
    if not isinstance(message, dict):
        return False
    if buttons.action_of(message):
        return True
    contents = Contents(message)
    return any(contents.shows(topic) for topic in (Topic.SOS, Topic.HAZARD, Topic.BARE_ALARM))


def flagged(message: Mapping[str, Any]) -> list[Alarm]:
    """The alarms whose flags are set, for a sender that has no cache and so means each one."""
    contents = Contents(message)
    hazards = [it.alarm for it in contents.of(Topic.HAZARD) if it.alarm and it.level is not Level.OFF]
    return list(dict.fromkeys([SOS, *hazards] if contents.shows(Topic.SOS) else hazards))


def without_activity(state: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a sensor's state that alarms need. It says nothing of when the resident moved about."""
    return {key: state[key] for key in (_SOS_STATE, _DETECTOR_STATE) if state.get(key)}
