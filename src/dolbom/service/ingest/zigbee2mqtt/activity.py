"""Motion, presence and contact sensors: which messages are new movement, and which only show that the sensor works."""

from typing import NamedTuple, TypedDict

from dolbom.service.ingest.zigbee2mqtt.fields import MOST_FIELDS, Contents, Level, Signal, Topic, number
from dolbom.service.ingest.zigbee2mqtt.timing import Arrival

# Sensors report about hourly. Counting every message of a busy hour would make each quiet one look like a fault.
HEARTBEAT_GAP_S = 50 * 60
# A room that stays occupied may send no new event, so the end of a stay this long counts as one.
LONG_STAY_S = 10 * 60
# A radar reports every second, and one movement may show in several fields. Within a stay, events are this far apart,
# which is about as often as an infrared sensor can fire.
MOVEMENT_GAP_S = 60
# Radars measure in steps of up to 0.75 m, and a person lying still can flicker between two steps.
SMALLEST_MOVE_M = 1.0
# No indoor radar sees this many metres, so a larger distance is in centimetres.
LONGEST_RANGE_M = 15
# Messages whose `last_seen` is remembered. A broker sends again only the few that it had in flight.
REMEMBERED_MESSAGES = 8


class ActivityState(TypedDict, total=False):
    """Times are seconds since 1970. Release 0.1.0 stored `active`, `since`, `beat` and `seen`."""

    active: bool  # someone is there, or the door is open
    since: float  # time of the last event, or of the first message
    beat: float  # time of the last heartbeat
    seen: float  # `last_seen` of the last message, or 0
    earlier: list[float]  # `last_seen` of the few messages before that
    counted: bool  # a message with the time in `seen` has already given an event
    values: dict[str, tuple[str, int]]  # value and level of each field that is not off
    distance: float  # where the person was when they last moved


class Outcome(NamedTuple):
    activity: bool = False
    heartbeat: bool = False


def read(contents: Contents, state: ActivityState, arrival: Arrival, *, motion_action: bool) -> Outcome:
    """Update `state`. `motion_action` is for the few sensors that report a movement as an `action`, with no end."""
    is_first = "active" not in state
    if not is_first and _is_old(state, arrival):
        return Outcome()

    was_active = state.get("active", False)
    has_changed = _update_values(contents.of(Topic.ACTIVITY), state)
    levels = {level for _, level in state["values"].values()}
    is_active = max(levels, default=Level.OFF) >= Level.ON
    has_moved = _update_distance(contents.distance, state) and Level.STILL not in levels
    state["active"] = is_active
    _update_seen(state, arrival)
    since_event_s = arrival.time - state.setdefault("since", arrival.time)
    follows_event = not is_first and 0 <= since_event_s < MOVEMENT_GAP_S
    if is_first and arrival.retained:
        return Outcome()

    if motion_action and not follows_event:
        is_event = True
    elif is_active and was_active:
        is_event = (has_changed or has_moved) and not follows_event
    elif was_active:
        is_event = since_event_s > LONG_STAY_S
    else:
        is_event = is_active
    if is_event and not state["counted"]:
        state["since"] = arrival.time
        state["counted"] = True
        return Outcome(activity=True)
    if abs(arrival.time - state.get("beat", 0)) >= HEARTBEAT_GAP_S:
        state["beat"] = arrival.time
        return Outcome(heartbeat=True)
    return Outcome()


def _is_old(state: ActivityState, arrival: Arrival) -> bool:
    """Whether the message was read before.

    A live message is matched against recent times, not ordered by time, because the hub's clock may be set back. One
    with the latest time is not old: the hub's own timer ends an occupancy under the `last_seen` that began it.
    """
    if arrival.retained:
        return arrival.sent is None or arrival.was_sent_by(state.get("seen"))
    return arrival.sent in state.get("earlier", ())


def _update_seen(state: ActivityState, arrival: Arrival) -> None:
    seen = state.get("seen", 0)
    if arrival.sent == seen:
        state.setdefault("counted", state.get("since") == seen)
        return
    if seen:
        state["earlier"] = [*state.get("earlier", ()), seen][-REMEMBERED_MESSAGES:]
    state["seen"] = arrival.sent or 0
    state["counted"] = False


def _update_values(signals: list[Signal], state: ActivityState) -> bool:
    """Return whether a field came on, or changed to another kind of movement."""
    can_compare = "values" in state  # which release 0.1.0 did not store
    values = state.setdefault("values", {})
    has_changed = False
    for signal in signals:
        old_value, old_level = values.pop(signal.name, ("", Level.OFF))
        if signal.level is Level.OFF or len(values) >= MOST_FIELDS:
            continue
        values[signal.name] = (signal.value, int(signal.level))
        came_on = old_level < Level.ON <= signal.level
        moves_anew = signal.level is Level.MOVING and signal.value != old_value
        has_changed = has_changed or came_on or moves_anew
    return has_changed and can_compare


def _update_distance(value: object, state: ActivityState) -> bool:
    """Return whether the person is now far enough from where they were to have moved."""
    distance = number(value, highest=LONGEST_RANGE_M * 100)
    if not distance:  # zero means that the radar has no target
        return False
    before = state.setdefault("distance", distance)
    units_per_metre = 100 if max(before, distance) > LONGEST_RANGE_M else 1
    if abs(distance - before) < SMALLEST_MOVE_M * units_per_metre:
        return False
    state["distance"] = distance
    return True
