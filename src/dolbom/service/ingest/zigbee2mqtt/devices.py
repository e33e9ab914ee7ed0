"""What each device is, from the hub's list in `bridge/devices` or from one of its messages."""

import re
from collections.abc import Mapping
from typing import Any

from dolbom.service.ingest.zigbee2mqtt import buttons
from dolbom.service.ingest.zigbee2mqtt.fields import Contents, Topic, word
from dolbom.service.ingest.zigbee2mqtt.readings import Role

_SOS_BUTTON = re.compile(r"\b(sos|panic|emergency|call)\b.*\bbutton\b", re.I)
_DETECTOR = re.compile(r"\b(smoke|fire|heat|gas|monoxide|co|leak\w*|flood|water|fall)\b.*(sensor|detector|alarm)", re.I)
_ACTIVITY_SENSOR = re.compile(r"\b(motion|pir|presence|occupancy|contact|door|window|opening)\b.*\bsensor", re.I)
# Characters of a description that are read. Real ones are one short line.
LONGEST_DESCRIPTION = 200
# The bit of an exposed field's `access` that marks it as a setting.
SETTABLE = 2


def roles(devices_payload: list[Any]) -> dict[str, Role]:
    """The role of each device by its friendly name. The coordinator and malformed entries are left out."""
    found = {}
    for device in _objects(devices_payload):
        name = device.get("friendly_name")
        if isinstance(name, str) and device.get("type") != "Coordinator":
            definition = device.get("definition")
            found[name] = _role(definition) if isinstance(definition, dict) else Role.UNKNOWN
    return found


def role_shown_by(contents: Contents, action: str) -> Role:
    """One message cannot show that a device has no other keys, so it never gives `Role.SOS`."""
    if Topic.SOS in contents.signals or buttons.is_sos_action(action):
        return Role.SOS_KEY
    if Topic.HAZARD in contents.signals:
        return Role.DETECTOR
    if Topic.ACTIVITY in contents.signals:
        return Role.ACTIVITY
    return Role.BUTTON if action else Role.UNKNOWN


def _role(definition: Mapping[str, Any]) -> Role:
    description = definition.get("description")
    description = description[:LONGEST_DESCRIPTION] if isinstance(description, str) else ""
    topics: set[Topic] = set()
    actions: set[str] = set()
    for expose in _objects(definition.get("exposes")):
        name = expose.get("property")
        access = expose.get("access")
        if not isinstance(name, str) or (isinstance(access, int) and access & SETTABLE):
            continue
        for value in _possible_values(expose):
            contents = Contents({name: value})
            topics.update(topic for topic in contents.signals if contents.shows(topic))
            actions.add(buttons.action_of({name: value}))
    actions.discard("")
    sos_actions = set(filter(buttons.is_sos_action, actions))

    if _SOS_BUTTON.search(description):
        return Role.SOS
    if Topic.SOS in topics or sos_actions:
        return Role.SOS if actions == sos_actions else Role.SOS_KEY
    if Topic.HAZARD in topics:
        return Role.DETECTOR
    if Topic.ACTIVITY in topics:
        return Role.ACTIVITY
    if _ACTIVITY_SENSOR.search(description):
        return Role.ACTIVITY
    if Topic.BARE_ALARM in topics and _DETECTOR.search(description):
        return Role.DETECTOR
    if actions:
        return Role.BUTTON
    return Role.UNKNOWN if Topic.BARE_ALARM in topics else Role.OTHER


def _possible_values(expose: Mapping[str, Any]) -> list[str]:
    values = expose.get("values")
    if not isinstance(values, list):
        values = [expose.get("value_on"), expose.get("value_off")]
    return [word(value) for value in values]


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
