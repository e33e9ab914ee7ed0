import json
from collections import Counter
from datetime import UTC, datetime

import pytest
from centre import ADMIN, from_broker, later, resident, stored
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dolbom.service.alerts import states
from dolbom.service.ingest import rates, topics
from dolbom.service.models import Alert, Device, Outage, Sensor
from dolbom.service.registry import consent, devices, residents

WHEN = datetime(2025, 3, 4, 1, 2, 3, tzinfo=UTC)
SECONDS = int(WHEN.timestamp())
OWNTRACKS = {"_type": "location", "lat": 37.5, "lon": 127.0, "tst": SECONDS, "acc": 12, "vel": 4, "batt": 80}
COORDS = {"latitude": 37.5, "longitude": 127.0, "accuracy": 12, "speed": -1}
TRACCAR = {"timestamp": "2025-03-04T01:02:03.000Z", "coords": COORDS, "battery": {"level": 0.8}}
OSMAND = "id=7&lat=37.5&lon=127&accuracy=12&speed=2&batt=80&timestamp="


@pytest.mark.parametrize(
    "message",
    [
        {"body": OWNTRACKS},
        {"body": [OWNTRACKS, OWNTRACKS]},
        {"body": {"device_id": "7", "location": TRACCAR}},
        {"query": f"{OSMAND}{SECONDS}"},
        {"query": f"{OSMAND}{SECONDS * 1000}"},
        {"query": f"{OSMAND}2025-03-04T10:02:03+09:00"},
        {"body": f"{OSMAND}2025-03-04+10:02:03"},
    ],
)
def test_each_form_of_a_fix_is_stored_once(message):
    post = resident()
    assert [(it.status_code, it.content) for it in (post(**message), post(**message))] == [(200, b"[]")] * 2
    assert stored("fixes").rows() == [("p1", WHEN, 37.5, 127, 12)]
    assert stored("devices")["battery", "unusable"].row(0) == (80, 0)


@pytest.mark.parametrize("body", ["", "id=7&batt=50", {"_type": "waypoint", "lat": 37, "lon": 127, "tst": SECONDS}])
def test_a_heartbeat_shows_life_and_is_no_fix(body):
    assert resident()(body).status_code == 200
    assert stored("fixes").is_empty()
    assert (Device.objects.get().heard is not None, Device.objects.get().unusable) == (True, 0)


@pytest.mark.parametrize(
    "body",
    [
        "{",
        "[" * 100_000,
        b"\xff\xfe\x00",
        OWNTRACKS | {"lat": 91},
        OWNTRACKS | {"lat": 0, "lon": 0},
        OWNTRACKS | {"tst": 0},
        OWNTRACKS | {"tst": 1e300},
        OWNTRACKS | {"tst": 4e9},
        {"_type": "encrypted", "data": "abc"},
        "lat=nan&lon=127",
    ],
    ids=range(10),
)
def test_an_unusable_message_is_answered_and_counted(body):
    assert resident()(body).status_code == 200
    assert stored("fixes").is_empty()
    assert stored("devices")["unusable"].item() == 1


KEYS = st.sampled_from(
    [
        "_type",
        "location",
        "coords",
        "lat",
        "lon",
        "tst",
        "time",
        "timestamp",
        "sensor",
        "x",
        "y",
        "z",
        "alarm",
        "extras",
        "events",
        "count",
    ]
)
LEAVES = st.none() | st.booleans() | st.floats() | st.integers() | st.text() | st.sampled_from(["location", "sos", 37])


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=6)))
def test_no_json_blocks_a_devices_queue(document):
    assert resident()(json.dumps(document)).status_code == 200
    assert stored("events").width == 6


def test_a_bad_row_costs_only_itself_and_a_row_cannot_name_another_person():
    resident("p2")
    rows = [{"time": SECONDS, "sensor": "거실", "person": "p2"}, {"time": "soon", "sensor": "현관"}]
    resident()(rows)
    assert stored("events")["person", "sensor"].rows() == [("p1", "거실")]


def test_an_sos_may_share_a_fixs_time_and_its_repeat_is_dropped():
    post = resident()
    for alarm in ("", "&alarm=sos", "&alarm=sos"):
        post(query=f"{OSMAND}{SECONDS}{alarm}")
    assert len(stored("fixes")) == 1
    assert stored("alerts")["kind", "state"].rows() == [("sos", "open")]


def test_each_sos_from_a_device_whose_clock_says_zero_is_raised(monkeypatch):
    post, tomorrow = resident(), later(days=1)
    post("alarm=sos&timestamp=0")
    monkeypatch.setattr("django.utils.timezone.now", lambda: tomorrow)
    post("alarm=sos&timestamp=0")
    assert stored("findings")["kind"].to_list() == ["sos", "sos"]


@pytest.mark.parametrize("body", ["alarm=SOS&lat=x&timestamp=never", {"location": {"extras": {"alarm": "sos"}}}])
def test_an_sos_is_raised_whatever_else_is_wrong_and_with_no_consent(body):
    post = resident()
    consent.record(ADMIN, "p1", "both", "withdrawn")
    post(body)
    assert stored("findings")["kind"].to_list() == ["sos"]


def test_nothing_from_a_pause_is_stored_even_if_it_comes_later():
    post = resident()
    consent.record(ADMIN, "p1", "location", "paused")
    during = OWNTRACKS | {"tst": later().timestamp()}
    post(during)
    consent.record(ADMIN, "p1", "location", "given", basis="by phone")
    post([during, OWNTRACKS | {"tst": later(seconds=1).timestamp(), "lat": 37.6}])
    assert stored("fixes")["lat"].to_list() == [37.6]


def test_a_phones_consent_does_not_cover_home_sensors_and_the_dead_are_not_followed():
    post = resident(kind="phone")
    post({"sensor": "거실"})
    residents.set_standing(ADMIN, "p1", "died")
    post(OWNTRACKS)
    assert (len(stored("events")), len(stored("fixes")), Device.objects.get().unusable) == (0, 0, 2)


def test_a_secret_is_stored_hashed_and_can_be_revoked():
    resident()
    device, path = devices.add(ADMIN, "p1")
    browser = Client(HTTP_HOST="localhost")
    assert path.removeprefix("/ingest/") not in str(Device.objects.values().last())
    assert (browser.get(path).status_code, browser.get(path[:-1]).status_code) == (200, 404)
    devices.revoke(ADMIN, device.pk)
    assert browser.get(path).status_code == 404


def test_a_flood_is_refused_but_not_its_sos_nor_another_device(monkeypatch):
    monkeypatch.setattr(rates.MESSAGES, "burst", 3)
    monkeypatch.setattr(rates.MESSAGES, "per_second", 0)
    flood, other = resident(), resident("p2")
    assert [flood("id=7").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert [it.status_code for it in (flood(OWNTRACKS), flood("alarm=sos"), other("id=7"))] == [503, 200, 200]


def publish(name, retained=False, **state):
    from_broker(f"zigbee2mqtt/home1/{name}", json.dumps(state).encode(), retained=retained)


def test_zigbee_reports_that_repeat_a_state_are_heartbeats_and_not_activity():
    resident(topic="zigbee2mqtt/home1")
    publish("거실", True, occupancy=True)
    for occupied in (True, False, False, True, True):
        publish("거실", occupancy=occupied, battery=90)
    for closed in (True, False, False, True):
        publish("현관", contact=closed, linkquality=70)
    publish("현관/set", contact=False)
    assert stored("events")["sensor"].to_list() == ["거실", "현관"]
    assert stored("heartbeats")["sensor"].to_list() == ["거실", "현관"]


def test_a_zigbee_button_is_an_sos_unless_it_is_an_old_retained_one():
    resident(topic="zigbee2mqtt/home1")
    publish("호출", True, action="emergency")
    assert stored("findings").is_empty()
    publish("호출", action="emergency")
    assert stored("findings")["kind"].to_list() == ["sos"]


def test_a_bridge_that_is_offline_is_an_outage_until_a_sensor_is_heard():
    resident(topic="zigbee2mqtt/home1")
    publish("bridge/state", state="offline")
    assert Outage.objects.get().end is None
    publish("거실", occupancy=True)
    assert Outage.objects.get().end is not None


def test_a_flood_through_the_broker_is_counted(monkeypatch):
    monkeypatch.setattr(rates.MESSAGES, "burst", 1)
    monkeypatch.setattr(rates.MESSAGES, "per_second", 0)
    monkeypatch.setattr(topics, "_uncounted_drops", Counter())
    resident(topic="owntracks/p1/phone")
    for _ in range(102):
        from_broker("owntracks/p1/phone", OWNTRACKS)
    assert stored("devices")["unusable", "fault"].row(0) == (101, "rate")


def test_a_retained_copy_of_an_answered_sos_is_not_new():
    post, sos = resident(topic="buttons/1"), f"alarm=sos&timestamp={SECONDS}"
    post(sos)
    states.resolve(ADMIN, Alert.objects.get().pk, "false")
    from_broker("buttons/1", sos.encode(), retained=True)
    assert Alert.objects.count() == 1


def test_a_sensors_last_state_is_not_kept_without_consent():
    resident(topic="zigbee2mqtt/home1")
    publish("거실", occupancy=True)
    consent.record(ADMIN, "p1", "health", "withdrawn")
    publish("현관", contact=False)
    assert [it.state for it in Sensor.objects.all() if it.state] == []


def test_a_phone_may_publish_under_its_users_topic():
    resident(topic="owntracks/p1")
    from_broker("owntracks/p1/phone", json.dumps(OWNTRACKS).encode())
    assert len(stored("fixes")) == 1


def test_a_withdrawal_that_never_came_into_force_stops_no_fix():
    post = resident()
    consent.record(ADMIN, "p1", "location", "withdrawn", on=WHEN.date())
    post(OWNTRACKS | {"tst": later(minutes=-1).timestamp()})
    assert len(stored("fixes")) == 1
