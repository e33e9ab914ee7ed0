"""Buttons: which messages are a press, and which presses are a new SOS.

A press comes as an `action`, which the hub never repeats, or as a flag such as `sos: true`, which it repeats in every
later message unless `filtered_cache` names the field. Where a message may be either a press or a repeat, it is a press.
`alarms` joins those that come within seconds into one alert, unless that has been closed.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from dolbom.service.ingest.zigbee2mqtt.fields import LONGEST_WORD, Contents, Topic, number, word
from dolbom.service.ingest.zigbee2mqtt.readings import Role
from dolbom.service.ingest.zigbee2mqtt.timing import Arrival

# Some buttons repeat `hold` about once a second for as long as they are held.
HOLD_REPEAT_S = 3
# A release this soon after a press ends that press. A later one is all that reached us of another press.
LONGEST_HOLD_S = 120
# Above any reading that a button reports by itself. The largest is its voltage in millivolts.
HIGHEST_MEASUREMENT = 100_000

_MEASUREMENTS = ("battery", "voltage", "temperature", "device_temperature")
_NOT_PRESSES = frozenset({"", "false", "none", "identify", "wakeup", "heartbeat", "static", "motion"})
_CLICKS = frozenset({"single", "double", "hold"})
_SOS_ACTION = re.compile(r"(^|_)(sos|panic|emergency)($|_)")
_RELEASE_ACTION = re.compile(r"(^|_)(released?|stop(ped)?)($|_)")


class SosState(TypedDict, total=False):
    down: list[float | None]  # clocks of the last press that has not been released
    sent: float | None  # `last_seen` of the last message with a press or a set flag
    clicks: bool  # the last press was one of `_CLICKS`, on a button whose `off` means that it is at rest
    names_sos: bool  # its presses come with an SOS action, so its flag alone adds nothing
    flag: bool  # the flag was set in the last message
    uncached: bool  # the hub has been seen to drop the flag, so each set flag is a press
    measurements: list[float | None]  # those of the last message with the flag set


class Outcome(NamedTuple):
    pressed: bool = False
    sos: bool = False


def action_of(message: Mapping[str, object]) -> str:
    """The press that a message names, or "". Zigbee2MQTT 1 also called it `click`."""
    for name in ("action", "click"):
        value = message.get(name)
        if isinstance(value, str):
            value = value[:LONGEST_WORD]
        elif isinstance(value, int) and not isinstance(value, bool):
            return "numbered"
        if (action := word(value)) not in _NOT_PRESSES:
            return action
    return ""


def is_sos_action(action: str) -> bool:
    return _SOS_ACTION.search(action) is not None


def read(
    message: Mapping[str, object], contents: Contents, state: SosState, arrival: Arrival, *, action: str, role: Role
) -> Outcome:
    """Update `state`, which stays empty for a device that has shown no sign of being an SOS button."""
    flag_is_set = contents.shows(Topic.SOS)
    if not (state or action or Topic.SOS in contents.signals):
        return Outcome()
    if arrival.retained and arrival.was_sent_by(state.get("sent")):
        return Outcome()

    # With no time, a retained message can only be dated by a flag that we last saw clear.
    is_undated = arrival.retained and arrival.sent is None
    flag_was_clear = state.get("flag") is False
    flag_pressed = _update_flag(message, contents, state, has_action=bool(action))
    if is_undated and not (flag_pressed and flag_was_clear):
        return Outcome()
    if action == "off" and state.get("clicks"):
        action = ""

    names_sos = is_sos_action(action)
    is_sos = flag_pressed or names_sos or (role == Role.SOS and bool(action))
    if is_sos or flag_is_set:
        state["sent"] = arrival.sent
    if not is_sos:
        return Outcome(pressed=bool(action) and not arrival.retained)
    if names_sos and flag_is_set:
        state["names_sos"] = True

    return Outcome(pressed=True, sos=not _update_hold(action, state, arrival))


def _update_flag(message: Mapping[str, object], contents: Contents, state: SosState, *, has_action: bool) -> bool:
    """Return whether the message's flag shows a press."""
    was_set = state.get("flag", False)
    if Topic.SOS not in contents.signals:
        if was_set:
            state["uncached"] = True
            state["flag"] = False
        return False
    state["flag"] = contents.shows(Topic.SOS)
    if not state["flag"]:
        return False

    measurements = [number(message.get(name), highest=HIGHEST_MEASUREMENT) for name in _MEASUREMENTS]
    is_report = measurements != state.get("measurements")
    state["measurements"] = measurements
    if not was_set or state.get("uncached"):
        return True
    # A message comes from one radio frame. If that frame was a battery report or another key, the flag was cached.
    return not (is_report or has_action or state.get("names_sos"))


def _update_hold(action: str, state: SosState, arrival: Arrival) -> bool:
    """Return whether the action is the rest of a press that has already been counted."""
    if _RELEASE_ACTION.search(action):
        return arrival.is_within(LONGEST_HOLD_S, state.pop("down", None))
    is_still_held = "hold" in action and arrival.is_within(HOLD_REPEAT_S, state.get("down"))
    state["down"] = arrival.clocks()
    state["clicks"] = action in _CLICKS
    return is_still_held
