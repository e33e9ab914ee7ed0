"""How many of the sensors that Zigbee2MQTT supports are read rightly.

From the project's root, with Node.js 20 or later. The converters' version is the one that Zigbee2MQTT 2.14.1 uses.

    project=$PWD scratch=$(mktemp -d)
    npm install --prefix "$scratch" --ignore-scripts zigbee-herdsman-converters@26.105.0
    (cd "$scratch" && node "$project/benchmarks/zigbee_devices.mjs" > definitions.json)
    uv run python benchmarks/zigbee.py "$scratch/definitions.json"

The file holds each device's description and exposed fields, and what its real converters made of a set of radio
frames. Where no frame gave the signal, a message is made up from the exposed field. Devices are selected, and their
signals found, without the parser's tables. Each is then played through a model of the hub, with its cache and
`last_seen` on. It works if each of three episodes gives its signal exactly once, and nothing else gives any. An SOS may
come twice within an episode, because the server joins those into one alert.
"""

import argparse
import hashlib
import json
import re
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from dolbom.service.ingest import zigbee2mqtt


class Sort(NamedTuple):
    described: str  # pattern of a device's description
    field: str  # pattern of a field's name
    on: str  # pattern of an enumeration's value that is the signal
    expected: tuple[str, ...]  # what the parser may give for it


SENSOR = r"(?!.*pressure monitor).*\b(sensor|detector|alarm|radar)"
MOVING = r"presence|occupied|mov(e|ing)|motion|large|active|sit|true|on"
SORTS = {
    "motion": Sort(rf"\b(motion|pir|occupancy)\b{SENSOR}", r"occupancy|^motion|^pir", MOVING, ("activity",)),
    "presence": Sort(rf"\b(presence|mmwave)\b{SENSOR}", r"presence", MOVING, ("activity",)),
    "contact": Sort(rf"\b(contact|door|window|opening)\b{SENSOR}", r"contact|^opening", r".*open", ("activity",)),
    "sos": Sort(r"\b(sos|panic|emergency)\b", r"(^|_)(sos|panic)", r"sos|panic|emergency", ("sos",)),
    "fall": Sort(r"\bfall\b", r"^fall", r"fall(ing|_alarm)?", ("fall",)),
    "smoke": Sort(rf"\b(smoke|fire|heat(?= alarm))\b{SENSOR}", r"smoke", r"alarm", ("smoke", "other")),
    "gas": Sort(
        rf"\b(gas|monoxide|co)\b{SENSOR}",
        r"(^|_)gas|monoxide|^co_",
        r"alarm",
        ("gas", "carbon_monoxide", "other"),
    ),
    "leak": Sort(rf"\b(?<!gas )(leak\w*|flood(?! light))\b{SENSOR}", r"leak", r"leak|.*yes|alarm", ("water", "other")),
}
USUAL_FIELDS = ("occupancy", "presence", "contact", "sos", "smoke", "gas", "carbon_monoxide", "water_leak")
AT_REST = re.compile(
    r"none|normal|off|false|idle|clear|dry|leave|absence|inactive|unoccupied|.*closed?|.*_no|no_.*", re.I
)
NOT_A_SIGNAL = re.compile(r"fault|error|test|mute|silence|battery|enable|switch|sensitivity|unit|led|breaker|neutral")
SETTABLE = 2  # the bit of `access` that marks a setting
START = datetime(2026, 3, 2, tzinfo=UTC)
EPISODES = 3


class Stimulus(NamedTuple):
    """What the converters return when the signal begins and when it ends."""

    on: dict
    off: dict | None  # None if the device says nothing
    timer_s: float | None  # if it is the hub's timer that ends it
    converted: bool  # by the real converters, and not made up from the exposed field


def is_held_out(device):
    return int.from_bytes(hashlib.sha256(device["model"].encode()).digest()[:4]) % 3 == 0


def outputs(device):
    return [it for it in device["exposes"] if it.get("property") and not it["access"] & SETTABLE]


def on_and_off(expose, sort):
    """The values of a field that begin and end the signal, or None if it has no such values."""
    if expose["type"] == "binary":
        pair = expose["value_on"], expose["value_off"]
        # A contact's signal is that it opens. Only the usual `contact` field declares that as its `value_on`.
        return pair[::-1] if "contact" in expose["property"] and pair[0] in (True, "ON", "contact_closed") else pair
    values = expose.get("values", [])
    on = next((it for it in values if re.fullmatch(sort.on, str(it), re.I)), None)
    off = next((it for it in values if AT_REST.fullmatch(str(it))), None)
    return None if on is None else (on, off)


def named_signal(device, name):
    """The field that is named for the sort, with its two values."""
    sort = SORTS[name]
    for expose in sorted(outputs(device), key=lambda it: it["property"] not in USUAL_FIELDS):
        field = expose["property"]
        is_named = re.search(sort.field, field) and not NOT_A_SIGNAL.search(field)
        if (is_named or (name == "sos" and field == "action")) and (values := on_and_off(expose, sort)):
            return field, *values
    return None


def described_signal(device, name):
    """The likeliest field of a device that only its description puts in the sort."""
    exposes = {it["property"]: it for it in outputs(device)}
    if usual := [it for it in device["exposes"] if it.get("property") == name and it["type"] == "binary"]:
        return name, *on_and_off(usual[0], SORTS[name])  # which its definition wrongly calls a setting
    if name in ("motion", "presence") and (found := named_signal(device, "presence") or named_signal(device, "motion")):
        return found
    for field, expose in exposes.items():
        if (
            expose["type"] == "enum"
            and re.search("state|status", field)
            and (values := on_and_off(expose, SORTS[name]))
        ):
            return field, *values
    for field in ("alarm_1", "alarm"):
        if field in exposes and exposes[field]["type"] == "binary":
            return field, exposes[field]["value_on"], exposes[field]["value_off"]
    if actions := [it for it in exposes.get("action", {}).get("values", []) if it != "off"]:
        return "action", actions[0], None
    return None


def select(devices):
    """Each sort of each device, with its signal or None. A device may be of several sorts."""
    for device in devices:
        for name, sort in SORTS.items():
            if signal := named_signal(device, name):
                yield device, name, signal
            elif re.search(sort.described, device["description"], re.I):
                yield device, name, described_signal(device, name)


def stimulus(device, field, on, off):
    def report(value):
        # Compared as JSON, where 1 is not true. A Tuya datapoint that is sent as the wrong type may give a 1.
        with_field = (it for it in device["reports"] if field in it["payload"])
        return next((it for it in with_field if json.dumps(it["payload"][field]) == json.dumps(value)), None)

    began, ended = report(on), report(off)
    made_up_end = None if off is None or field == "action" else {field: off}
    if began is None:
        return Stimulus({field: on}, made_up_end, None, converted=False)
    for later in began["later"]:
        if later["payload"].get(field, on) == off:
            return Stimulus(began["payload"], later["payload"], later["seconds"], converted=True)
    return Stimulus(began["payload"], ended["payload"] if ended and made_up_end else made_up_end, None, converted=True)


def resting_state(device):
    """Every exposed field, with the outputs at rest and the settings switched on."""
    state = {}
    for expose in device["exposes"]:
        field = expose.get("property")
        if not field or field.startswith("action"):
            continue
        if expose["type"] == "binary" and expose["access"] & SETTABLE:
            state[field] = expose["value_on"]
        elif expose["type"] == "binary":
            state[field] = on_and_off(expose, None)[1]
        elif values := expose.get("values"):
            state[field] = next((it for it in values if AT_REST.fullmatch(str(it))), values[0])
        elif expose["type"] == "numeric":
            state[field] = 1
    return state


class Hub:
    """Publishes as Zigbee2MQTT does: the cached state, the new fields, and `last_seen` in whole seconds."""

    def __init__(self, parser, uncached):
        self.parser = parser
        self.uncached = re.compile(uncached)
        self.cache = {}
        self.now = self.last_seen = START

    def publish(self, fields, *, after_s, from_timer=False):
        self.now += timedelta(seconds=after_s)
        if not from_timer:
            self.last_seen = self.now.replace(microsecond=0)
        message = self.cache | fields
        self.cache = {name: value for name, value in message.items() if not self.uncached.fullmatch(name)}
        return self.parser(message | {"last_seen": self.last_seen.isoformat(), "linkquality": 90}, self.now)


def current_parser(device):
    """A function from a message and its time of arrival to the signals that it gives."""
    role = zigbee2mqtt.roles([{"friendly_name": "sensor", "definition": device}])["sensor"]
    state = {}

    def parse(message, now):
        sent_at = datetime.fromisoformat(message["last_seen"])
        reading = zigbee2mqtt.interpret(message, state, role=role, sent_at=sent_at, now=now, retained=False)
        signals = [str(alarm.cause or alarm.kind) for alarm in reading.alarms]
        return [*signals, "activity"] if reading.activity else signals

    return parse


def play(hub, device, name, given):
    """The signals of each episode, and those of the idle and battery reports between them."""
    idle = hub.publish(resting_state(device), after_s=0)
    episodes = []
    for number in range(EPISODES):
        if number != 1:  # the second episode follows the first with no report between them
            idle += hub.publish({"battery": 90 - 2 * number}, after_s=3600)
        signals = hub.publish(given.on, after_s=600)
        signals += hub.publish(given.on, after_s=0.4)  # the radio frame was sent twice
        idle += hub.publish({"battery": 89 - 2 * number}, after_s=20)
        # The converters do not say whether an SOS button clears its flag, so the worse case is played.
        if given.timer_s is not None:
            signals += hub.publish(given.off, after_s=given.timer_s, from_timer=True)
        elif given.off and name != "sos":
            signals += hub.publish(given.off, after_s=20)
        episodes.append(signals)
    idle += hub.publish({}, after_s=3600)  # a check-in in which nothing has changed
    return episodes, idle


def fault(name, episodes, idle):
    """Why the device does not work, or ""."""
    expected = SORTS[name].expected
    counts = [sum(signal in expected for signal in signals) for signals in episodes]
    if name == "sos":  # an episode's frames come within a second, and the server joins them into one alert
        counts = [min(count, 1) for count in counts]
    # One frame may set the fields of two sorts, as on a detector of both smoke and gas. But movement is never an alarm.
    stray = [signal for signals in episodes for signal in signals if signal != "activity" and "activity" in expected]
    if counts != [1] * EPISODES:
        return f"its episodes gave {counts} signals"
    if idle or stray:
        return f"it also gave {sorted(set(idle + stray))}"
    return ""


class Result(NamedTuple):
    sort: str
    device: dict
    fault: str
    converted: bool = False
    cause_unnamed: bool = False


def measure(devices, *, filtered_cache=False, make_parser=current_parser):
    uncached = r"action|action_.*|sos|sos_alarm" if filtered_cache else r"action|action_.*"
    results = []
    for device, name, signal in select(devices):
        if signal is None:
            results.append(Result(name, device, "it exposes no such signal"))
            continue
        given = stimulus(device, *signal)
        episodes, idle = play(Hub(make_parser(device), uncached), device, name, given)
        why = fault(name, episodes, idle)
        results.append(Result(name, device, why and f"{signal[0]}: {why}", given.converted, "other" in episodes[0]))
    return results


def false_alarms(devices):
    """Devices of no sort that alarms, for which some value of some field raises an alarm all the same."""
    alarming = {id(device) for device, name, _ in select(devices) if SORTS[name].expected != ("activity",)}
    for device in devices:
        if id(device) in alarming:
            continue
        hub = Hub(current_parser(device), r"action")
        for expose in device["exposes"]:
            values = expose.get("values") or [expose.get("value_on"), expose.get("value_off")]
            field = expose.get("property", "")
            if any(set(hub.publish({field: value}, after_s=60)) - {"activity"} for value in values):
                yield device, field


def microseconds_a_message(calls=20_000):
    message = {"battery": 90, "voltage": 3000, "illuminance": 12, "device_temperature": 24, "linkquality": 90}
    arrivals = [(message | {"occupancy": n % 2 == 0}, START + timedelta(seconds=90 * n)) for n in range(calls)]
    state = {}
    began = time.process_time()
    for fields, now in arrivals:
        zigbee2mqtt.interpret(fields, state, role=zigbee2mqtt.Role.ACTIVITY, sent_at=now, now=now, retained=False)
    return (time.process_time() - began) / calls * 1e6


def show(results):
    total = Counter(it.sort for it in results)
    working = Counter(it.sort for it in results if not it.fault)
    for name in SORTS:
        print(f"{name:9} {working[name]:4} of {total[name]}")
    print(f"{'all':9} {working.total():4} of {total.total()}")
    print(f"Devices: {len({id(it.device) for it in results})}")
    print(f"Signals from the real converters: {sum(it.converted for it in results)}")
    print("Alarm without its cause:", *(it.device["model"] for it in results if it.cause_unnamed))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("definitions", type=Path)
    parser.add_argument("--part", choices=["tuning", "held-out"], help="a third is held out, by a hash of the model")
    parser.add_argument("--filtered-cache", action="store_true", help="the hub does not cache SOS flags")
    options = parser.parse_args()
    devices = json.loads(options.definitions.read_text(encoding="utf-8"))
    if options.part:
        devices = [it for it in devices if is_held_out(it) == (options.part == "held-out")]

    results = measure(devices, filtered_cache=options.filtered_cache)
    show(results)
    for it in results:
        if it.fault:
            print(f"  {it.sort}: {it.device['model']} ({it.device['description']}): {it.fault}")
    for device, field in false_alarms(devices):
        print(f"  false alarm: {device['model']} ({device['description']}): {field}")
    print(f"{microseconds_a_message():.0f} µs a motion report")


if __name__ == "__main__":
    main()
