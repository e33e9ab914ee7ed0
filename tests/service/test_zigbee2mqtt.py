import json
from datetime import UTC, datetime, timedelta

import pytest
from centre import ADMIN, from_broker, later, resident
from hypothesis import given, settings
from hypothesis import strategies as st

from dolbom.service.alerts import states
from dolbom.service.ingest.zigbee2mqtt import Alarm, Role, interpret, may_be_alarm, roles, without_activity
from dolbom.service.models import Alert

START = datetime(2026, 3, 2, tzinfo=UTC)
HOUR = 3600
YEAR = 365 * 24 * HOUR
SAME = object()
SOS = Alarm("sos", "")
SMOKE = Alarm("device_alarm", "smoke")


class Sensor:
    """Times are seconds from START. The state goes through JSON between messages, as it does in the database."""

    def __init__(self, role=Role.UNKNOWN, state=None):
        self.role = role
        self.state = state or {}

    def send(self, at, message, sent=SAME, retained=False):
        sent = at if sent is SAME else sent
        sent_at = None if sent is None else START + timedelta(seconds=sent)
        now = START + timedelta(seconds=at)
        reading = interpret(message, self.state, role=self.role, sent_at=sent_at, now=now, retained=retained)
        self.state = json.loads(json.dumps(self.state, allow_nan=False))
        return reading

    def events(self, *rows):
        """The arrival time of each row of (time, message[, last_seen[, retained]]) that is activity."""
        return [row[0] for row in rows if self.send(*row).activity]

    def alarms(self, *rows):
        return [row[0] for row in rows for _ in self.send(*row).alarms]


OCCUPIED = {"occupancy": True}
EMPTY = {"occupancy": False}


@pytest.mark.parametrize(
    ("field", "resting", "active"),
    [
        ("occupancy", False, True),
        ("occupancy_1", False, True),
        ("occupancy_or", False, True),
        ("occupancy_alarm_1", False, True),
        ("presence", False, True),
        ("presence_state", "NONE", "PRESENCE"),
        ("presence_state", "none", "motion"),
        ("presence_status", "inactive", "moving"),
        ("motion_state", "static", "large"),
        ("state", "none", "move"),
        ("contact", True, False),
        ("contact_alarm_1", True, False),
        ("opening_state", "closed", "open"),
    ],
)
def test_each_spelling_of_activity_gives_one_event_a_time(field, resting, active):
    values = [resting, active, active, resting, active]
    assert Sensor().events(*[(10 * n, {field: value}) for n, value in enumerate(values)]) == [10, 40]


def test_24_movements_ended_by_the_hubs_timer_give_24_events():
    starts = [600 * n for n in range(24)]
    rows = [row for at in starts for row in [(at, OCCUPIED), (at + 90, EMPTY, at)]]
    assert Sensor().events(*rows) == starts


ACTIVITY = {
    "battery reports": ([(0, OCCUPIED), (70, OCCUPIED | {"battery": 90}), (HOUR, OCCUPIED | {"battery": 89})], [0]),
    "two in one second": ([(0, EMPTY, 0), (0.5, OCCUPIED, 0), (0.9, EMPTY, 0), (5, OCCUPIED)], [0.5, 5]),
    "redelivered with its timer": ([(0, OCCUPIED), (90, EMPTY, 0), (95, OCCUPIED, 0), (96, EMPTY, 0)], [0]),
    "redelivered later": ([(0, OCCUPIED), (60, EMPTY), (HOUR, OCCUPIED, 0), (HOUR + 1, OCCUPIED)], [0, HOUR + 1]),
    "hub's clock was ahead": ([(0, OCCUPIED, YEAR), (60, EMPTY), (120, OCCUPIED)], [0, 120]),
    "hub's clock set back": ([(0, OCCUPIED), (60, EMPTY, 60 - YEAR), (120, OCCUPIED, 120 - YEAR)], [0, 120]),
    "server's clock set back": ([(0, OCCUPIED, None), (-HOUR, EMPTY, None), (-3000, OCCUPIED, None)], [0, -3000]),
    "end of a long stay": ([(0, OCCUPIED), (HOUR, EMPTY, HOUR - 90)], [0, HOUR]),
    "retained, first": ([(0, OCCUPIED, SAME, True), (5, OCCUPIED)], []),
    "retained, undated": ([(0, EMPTY), (60, OCCUPIED, None, True)], []),
    "retained, older": ([(0, EMPTY), (60, OCCUPIED, -60, True)], []),
    "retained, newer": ([(0, EMPTY), (60, OCCUPIED, 30, True), (90, OCCUPIED, 30, True)], [60]),
    "two fields, one movement": ([(0, {"presence": True}), (1, {"presence": True, "occupancy": True})], [0]),
    "motion as an action": (
        [(0, {"action": "motion"}), (1, {"action": "motion"}), (90, {"action": "motion"})],
        [0, 90],
    ),
}


@pytest.mark.parametrize(("rows", "expected"), ACTIVITY.values(), ids=ACTIVITY)
def test_which_messages_are_activity(rows, expected):
    assert Sensor().events(*rows) == expected


@pytest.mark.parametrize(
    ("field", "values", "expected"),
    [
        ("motion_state", ["large", "static", "large", "small", "small"], [0, 200, 300]),
        ("motion_state", ["static", "none", "static", "static"], [0]),
        ("occupancy", [True, False, True, True], [0, 200]),
        ("target_distance", [1.0, 2.5, 2.6, 1.2], [0, 100, 300]),
        ("target_distance", [100, 250, 260, 120], [0, 100, 300]),
        ("target_distance", [1.5, 2.25, 1.5, 0, 1.6], [0]),
        ("target_distance", [150, 225, 150, 0, 160], [0]),
        ("illuminance", [10, 500, 10], [0]),
    ],
)
def test_a_radar_that_stays_true_gives_activity_only_for_movement(field, values, expected):
    rows = [(100 * n, {"presence": True, field: value}) for n, value in enumerate(values)]
    assert Sensor().events(*rows) == expected


def test_a_radar_gives_at_most_an_event_a_minute():
    rows = [(second, {"presence": True, "target_distance": 1 + 2 * (second % 2)}) for second in range(150)]
    assert Sensor().events(*rows) == [0, 60, 120]


def test_a_radar_that_says_the_person_is_still_is_believed_over_its_distance():
    still = {"presence": True, "motion_state": "static"}
    assert Sensor().events((0, still | {"distance": 1}), (100, still | {"distance": 4})) == [0]


def test_heartbeats_are_thinned_and_survive_a_clock_that_is_set_back():
    sensor = Sensor()
    times = [0, 600, 2999, 3000, -YEAR]
    assert [at for at in times if sensor.send(at, EMPTY).heartbeat] == [0, 3000, -YEAR]


@pytest.mark.parametrize("seen", [0, START.timestamp()])
def test_the_state_of_the_first_release_is_accepted(seen):
    sensor = Sensor(state={"active": True, "since": START.timestamp(), "beat": START.timestamp(), "seen": seen})
    cached = sensor.send(100, OCCUPIED)
    assert (cached.activity, cached.heartbeat) == (False, False)
    assert sensor.events((110, EMPTY), (120, OCCUPIED)) == [120]


PANIC = {"action": "panic"}
FLAG = {"sos": True, "battery": 90}
SINGLE = {"action": "single"}
HOLD = {"action": "hold"}
RELEASE = {"action": "release"}
PRESSES = {
    "in quick succession": ([(0, PANIC), (1, PANIC)], [0, 1]),
    "old, equal, future, no time": (
        [(0, PANIC), (20, PANIC, -YEAR), (40, PANIC, -YEAR), (60, PANIC, YEAR), (80, PANIC, None)],
        [0, 20, 40, 60, 80],
    ),
    "two that waited in the broker": ([(HOUR, PANIC, 0), (HOUR + 0.1, PANIC, 60)], [HOUR, HOUR + 0.1]),
    "server's clock set back": ([(0, PANIC, None), (-5, PANIC, None), (-HOUR, PANIC, None)], [0, -5, -HOUR]),
    "flag in battery reports": ([(0, FLAG), (HOUR, FLAG | {"battery": 89}), (2 * HOUR, FLAG | {"battery": 88})], [0]),
    "flag that is never cleared": ([(0, FLAG), (60, FLAG), (120, FLAG, 60)], [0, 60, 120]),
    "flag that is cleared": ([(0, FLAG), (2, {"sos": False}), (60, FLAG | {"battery": 80})], [0, 60]),
    "flag that is not cached": (
        [(0, FLAG), (60, {"battery": 90}), (120, FLAG), (180, FLAG | {"battery": 80})],
        [0, 120, 180],
    ),
    "keypad's cached flag": ([(0, FLAG | {"action": "sos"}), (60, FLAG), (90, FLAG | {"action": "arm_away"})], [0]),
    "keypad's other keys": ([(0, {"action": "disarm"}), (60, SINGLE)], []),
    "retained, undated": ([(0, PANIC, None, True), (60, FLAG, None, True)], []),
    "retained, already seen": ([(0, PANIC), (60, PANIC, 0, True), (120, PANIC, -60, True)], [0]),
    "retained, not yet seen": ([(60, PANIC, 0, True), (120, PANIC, 0, True)], [60]),
    "retained battery report": ([(0, FLAG), (60, FLAG | {"battery": 1}), (90, FLAG | {"battery": 1}, 60, True)], [0]),
    "retained flag that was clear": ([(0, {"sos": False}), (60, FLAG, None, True), (120, FLAG, None, True)], [60]),
}


@pytest.mark.parametrize(("rows", "expected"), PRESSES.values(), ids=PRESSES)
def test_which_messages_are_a_new_sos(rows, expected):
    assert Sensor().alarms(*rows) == expected


MARKED_PRESSES = {
    "any action": (
        [(0, SINGLE), (10, {"action": "on"}), (20, {"action": "off"}), (30, {"action": 1})],
        [0, 10, 20, 30],
    ),
    "a long hold": ([*[(second, HOLD) for second in range(20)], (35, RELEASE), (45, HOLD)], [0, 45]),
    "only releases reach us": ([(0, RELEASE), (10, RELEASE)], [0, 10]),
    "off is rest after a click": ([(0, SINGLE), (30, {"action": "off"}), (HOUR, {"action": "off"})], [0]),
    "no press": ([(0, {"action": ""}), (20, {"action": None}), (40, {"action": "wakeup"}), (60, {"battery": 9})], []),
    "a bare alarm bit": ([(0, {"alarm_1": False}), (10, {"alarm_1": True})], [10]),
}


@pytest.mark.parametrize(("rows", "expected"), MARKED_PRESSES.values(), ids=MARKED_PRESSES)
def test_any_press_of_a_button_marked_as_sos_alarms_once(rows, expected):
    assert Sensor(Role.SOS).alarms(*rows) == expected


def test_an_ordinary_button_is_pressed_but_raises_and_remembers_nothing():
    sensor = Sensor(Role.BUTTON)
    reading = sensor.send(0, SINGLE)
    assert (reading.pressed, reading.alarms, sensor.state) == (True, [], {})
    assert not sensor.send(60, SINGLE, retained=True).pressed


@pytest.mark.parametrize(
    ("field", "resting", "active", "alarm"),
    [
        ("smoke", False, True, SMOKE),
        ("smoke_state", "normal", "alarm", SMOKE),
        ("gas_alarm_1", False, True, ("device_alarm", "gas")),
        ("carbon_monoxide", "OFF", "ON", ("device_alarm", "carbon_monoxide")),
        ("water_leak", False, True, ("device_alarm", "water")),
        ("alarm_1", False, True, ("device_alarm", "other")),
        ("fall_status", "fall_warning", "fall_alarm", ("fall", "")),
        ("fall_down_status", "maybe_fall", "fall", ("fall", "")),
        ("status", "sitting", "falling", ("fall", "")),
    ],
)
def test_a_detector_alarms_on_each_rising_edge_even_in_its_first_message(field, resting, active, alarm):
    sensor = Sensor(Role.DETECTOR)
    values = [active, active, resting, active]
    assert [sensor.send(n, {field: value}).alarms for n, value in enumerate(values)] == [[alarm], [], [], [alarm]]


FIRE = {"smoke": True}
CLEAR = {"smoke": False}
TESTING = {"test": True}
DETECTIONS = {
    "retained, not yet seen": ([(0, FIRE, None, True), (60, FIRE, None, True)], [0]),
    "retained, since cleared": ([(0, FIRE), (60, CLEAR), (120, FIRE, 0, True)], [0]),
    "retained, after a clock that was ahead": ([(0, FIRE, YEAR), (9, CLEAR, YEAR + 9), (99, FIRE, 90, True)], [0, 99]),
    "self-test": ([(0, FIRE | TESTING), (5, FIRE | TESTING), (9, CLEAR | {"test": False})], []),
    "smoke that outlasts the test": ([(0, FIRE | TESTING), (9, FIRE | {"test": False})], [9]),
    "cached test flag": ([(0, CLEAR | TESTING), (HOUR, FIRE | TESTING)], [HOUR]),
    "cached test flag, clock set back": ([(0, CLEAR | TESTING), (-HOUR, FIRE | TESTING)], [-HOUR]),
    "a fall during a radar's self-test": ([(0, {"fall_status": "fall_alarm", "self_test": "checking"})], [0]),
    "two fields, one fire": ([(0, FIRE), (1, FIRE | {"smoke_state": "alarm"})], [0]),
    "named in a word": ([(0, {"alarm": "fire"}), (9, {"alarm": "none"}), (99, {"alarm": "fire"})], [0, 99]),
    "two hazards": ([(0, FIRE), (1, FIRE | {"carbon_monoxide": True})], [0, 1]),
    "a stuck bit": ([(0, {"gas_alarm_2": True}), (HOUR, {"gas_alarm_1": True, "gas_alarm_2": True})], [0, HOUR]),
    "settings and meters": ([(0, CLEAR | {"alarm": True, "fall_detection": "ON", "smoke_fault": True, "gas": 1})], []),
    "a cube that is dropped": ([(0, {"action": "fall"})], []),
}


@pytest.mark.parametrize(("rows", "expected"), DETECTIONS.values(), ids=DETECTIONS)
def test_which_messages_are_a_detectors_alarm(rows, expected):
    assert Sensor(Role.DETECTOR).alarms(*rows) == expected


@pytest.mark.parametrize(
    ("message", "battery", "is_low"),
    [
        ({"battery": 7, "battery_low": True}, 7, True),
        ({"battery": 0, "battery_low": False}, 0, False),
        ({"battery_state": "low"}, None, True),
        ({"battery": 255, "battery_low": None}, None, None),
        ({"battery": True}, None, None),
    ],
)
def test_the_battery_is_read(message, battery, is_low):
    reading = Sensor().send(0, message)
    assert (reading.battery, reading.battery_low) == (battery, is_low)


@pytest.mark.parametrize(
    ("message", "understood", "role"),
    [
        ({"battery": 90, "linkquality": 70, "action": None}, True, Role.UNKNOWN),
        (EMPTY | {"sensitivity": "high"}, True, Role.ACTIVITY),
        (CLEAR, True, Role.DETECTOR),
        (SINGLE, True, Role.BUTTON),
        (PANIC, True, Role.SOS_KEY),
        ({"battery": 90, "help_wanted": True}, False, Role.UNKNOWN),
        ({"smoke": "perhaps"}, False, Role.UNKNOWN),
        ({"alarm_1": True}, False, Role.UNKNOWN),
        ({"state": "ON"}, False, Role.UNKNOWN),
    ],
)
def test_a_message_says_whether_it_was_understood_and_what_sent_it(message, understood, role):
    reading = Sensor().send(0, message)
    assert (reading.understood, reading.role) == (understood, role)


def binary(name, access=1):
    return {"type": "binary", "property": name, "access": access, "value_on": True, "value_off": False}


def actions(*values):
    return {"type": "enum", "property": "action", "access": 1, "values": list(values)}


@pytest.mark.parametrize(
    ("description", "exposes", "role"),
    [
        ("Emergency button", [actions("single", "hold")], Role.SOS),
        ("Pendant", [binary("sos")], Role.SOS),
        ("Key fob", [actions("disarm", "panic")], Role.SOS_KEY),
        ("Wall switch", [actions("single")], Role.BUTTON),
        ("Radar", [binary("presence"), binary("fall")], Role.DETECTOR),
        ("Smoke sensor", [binary("alarm_1")], Role.DETECTOR),
        ("Door sensor", [binary("alarm_1")], Role.ACTIVITY),
        ("Multi-sensor", [binary("occupancy"), actions("single")], Role.ACTIVITY),
        ("Thermostat", [binary("occupancy", access=7)], Role.OTHER),
        ("Generated definition", [binary("alarm_1")], Role.UNKNOWN),
    ],
)
def test_the_hubs_list_gives_each_devices_role(description, exposes, role):
    devices = [
        {"friendly_name": "Coordinator", "type": "Coordinator"},
        {"friendly_name": "새 기기", "definition": None},
        {"friendly_name": "안방", "definition": {"description": description, "exposes": exposes}},
    ]
    assert roles(devices) == {"새 기기": Role.UNKNOWN, "안방": role}


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        (b'{"action":"single"}', True),
        (b'{"\\u0073os" : true}', True),
        (b'{"fall_status":"fall_alarm"}', True),
        (b'{"occupancy":true,"battery":90,"action":null}', False),
        (b'{"smoke":false}', False),
        (b"[" * 100_000, False),
        (b"\xff", False),
    ],
    ids=range(7),
)
def test_only_a_possible_press_or_alarm_may_skip_the_queue(payload, expected):
    assert may_be_alarm(payload) == expected


def test_without_consent_alarms_are_remembered_and_movement_is_not():
    sensor = Sensor()
    sensor.send(0, OCCUPIED)
    assert without_activity(sensor.state) == {}
    assert sensor.send(10, FIRE | FLAG).alarms == [SOS, SMOKE]
    kept = without_activity(sensor.state)
    sensor.state = json.loads(json.dumps(kept))
    # A battery report repeats both cached fields. Only the kept state shows that they are not new alarms.
    assert sensor.send(11, FIRE | FLAG | {"battery": 89}).alarms == []
    kept = without_activity(json.loads(json.dumps(sensor.state)))
    sensor.send(HOUR, FIRE | OCCUPIED)
    assert without_activity(sensor.state)["detector"] == kept["detector"]
    assert str(START.timestamp() + HOUR) not in json.dumps(without_activity(sensor.state))


NAMES = st.sampled_from(
    [
        "action",
        "click",
        "sos",
        "smoke",
        "test",
        "alarm_1",
        "status",
        "occupancy",
        "contact",
        "motion_state",
        "distance",
        "battery",
        "battery_low",
        "friendly_name",
        "definition",
        "description",
        "exposes",
        "property",
        "access",
        "values",
    ]
)
WORDS = st.sampled_from(["panic", "hold", "release", "off", "on", "alarm", "falling", "large", "static", 10**400])
LEAVES = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=50) | WORDS
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4))
TIMES = st.integers(-YEAR, YEAR)
ROWS = st.tuples(TIMES, st.dictionaries(NAMES, VALUES, max_size=5), st.none() | TIMES, st.booleans())


@settings(max_examples=200)
@given(st.sampled_from(Role), st.lists(ROWS, max_size=6))
def test_no_json_raises_and_every_alarm_or_press_may_skip_the_queue(role, rows):
    sensor = Sensor(role)
    for row in rows:
        reading = sensor.send(*row)
        assert may_be_alarm(json.dumps(row[1]).encode()) or not (reading.alarms or reading.pressed)


@given(VALUES, VALUES, VALUES)
def test_no_json_in_the_hubs_list_raises(entry, description, value):
    expose = {"property": "action", "access": value, "values": value, "value_on": value}
    device = {"friendly_name": "안방", "definition": {"description": description, "exposes": [value, expose]}}
    assert "안방" in roles([entry, device])


def test_state_stays_small_whatever_is_sent():
    sensor = Sensor()
    for n in range(1000):
        sensor.send(n, {f"occupancy_{n}": True, f"smoke_{n}": True, "presence_" + "1" * n: True, "action": "sos" * n})
    assert len(json.dumps(sensor.state)) < 2000


HUB = "zigbee2mqtt/home1"
SOS_ALERT = ("sos", None)
FALL_ALERT = ("fall", None)


def button(description, choices, *sent):
    """A row for a device that has these `choices` of action, and sends those in `sent` for one press."""
    return description, actions(*choices), [{"action": action} for action in sent], SOS_ALERT


def detector(description, field, active, resting, alert):
    """A row for a device whose alarm begins, is repeated in a battery report, and ends."""
    if isinstance(active, bool) or active == "ON":
        expose = binary(field) | {"value_on": active, "value_off": resting}
    else:
        expose = {"type": "enum", "property": field, "access": 1, "values": [resting, active]}
    return description, expose, [{field: active}, {field: active, "battery": 80}, {field: resting}], alert


def hazard(cause):
    return "device_alarm", cause


CLICKS = ["off", "single", "double", "hold"]
# Each row has the device's description, its exposed field, the messages of one press or alarm, and the alert.
ALARM_FORMS = {
    "emergency action, sent twice": button("SOS button", ["emergency"], "emergency", "emergency"),
    "two actions for one press": button("SOS button", ["sos", "emergency"], "sos", "emergency"),
    "key fob": button("Key fob", ["disarm", "panic"], "panic", "panic"),
    "keypad": button("Keypad", ["disarm", "arm_away", "sos"], "sos"),
    "click, then rest": button("Emergency button", CLICKS, "single", "off"),
    "double click": button("Emergency button", CLICKS, "double"),
    "repeated hold": button("Emergency button", CLICKS, "hold", "hold", "hold"),
    "flag that is cleared": ("SOS button", binary("sos"), [{"sos": True}, {"sos": False}], SOS_ALERT),
    "flag that stays set": ("SOS button", binary("sos"), [{"sos": True}, {"sos": True}], SOS_ALERT),
    "keypad's flag": ("Keypad", binary("sos_alarm"), [{"sos_alarm": True}], SOS_ALERT),
    "fall status": detector("Radar", "fall_status", "fall_alarm", "normal", FALL_ALERT),
    "fall-down status": detector("Radar", "fall_down_status", "fall", "none", FALL_ALERT),
    "fall as a posture": detector("Radar", "status", "falling", "unoccupied", FALL_ALERT),
    "smoke flag": detector("Detector", "smoke", True, False, hazard("smoke")),
    "numbered smoke flag": detector("Detector", "smoke_alarm_1", True, False, hazard("smoke")),
    "smoke state": detector("Detector", "smoke_state", "alarm", "normal", hazard("smoke")),
    "gas flag": detector("Detector", "gas", True, False, hazard("gas")),
    "gas state": detector("Detector", "gas_sensor_state", "alarm", "normal", hazard("gas")),
    "monoxide flag": detector("Detector", "carbon_monoxide", True, False, hazard("carbon_monoxide")),
    "monoxide as ON": detector("Detector", "carbon_monoxide", "ON", "OFF", hazard("carbon_monoxide")),
    "leak flag": detector("Detector", "water_leak", True, False, hazard("water")),
    "leak state": detector("Valve", "water_leakage_state", "water_leakage_yes", "water_leakage_no", hazard("water")),
    "unnamed flag": detector("Smoke sensor", "alarm_1", True, False, hazard("other")),
    "unnamed state": detector("Water leak sensor", "alarm_status", "alarm", "normal", hazard("other")),
}


def publish_each_second(messages, *, start):
    for second, message in enumerate(messages):
        last_seen = start + timedelta(seconds=second)
        from_broker(f"{HUB}/안방", message | {"last_seen": last_seen.isoformat(timespec="seconds")})


@pytest.mark.parametrize(("description", "expose", "messages", "alert"), ALARM_FORMS.values(), ids=ALARM_FORMS)
def test_a_press_or_alarm_gives_one_alert_and_another_once_that_is_resolved(description, expose, messages, alert):
    resident(topic=HUB)
    definition = {"description": description, "exposes": [expose]}
    from_broker(f"{HUB}/bridge/devices", [{"friendly_name": "안방", "definition": definition}])
    alerts = Alert.objects.order_by("pk").values_list("kind", "cause", "state")
    start = later(seconds=-10)

    publish_each_second(messages, start=start)
    assert list(alerts.all()) == [(*alert, Alert.State.OPEN)]

    states.resolve(ADMIN, Alert.objects.get().pk, "false")
    publish_each_second(messages, start=start + timedelta(seconds=6))  # soon enough to have joined an open alert
    assert list(alerts.all()) == [(*alert, Alert.State.RESOLVED), (*alert, Alert.State.OPEN)]
