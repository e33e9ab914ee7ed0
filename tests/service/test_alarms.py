"""From a device's alarm to the people who are told."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from centre import ADMIN, detect, from_broker, later, load, resident, send, staff, stored
from django.db import connection
from django.test import Client
from django.utils import timezone
from gateways import Gateway, Response

from dolbom.service import accounts, attention
from dolbom.service.alerts import links, setup, states
from dolbom.service.config import config
from dolbom.service.ingest import http, rates
from dolbom.service.models import Alert, Device, Message, Resident, Sensor, User
from dolbom.service.night import jobs
from dolbom.service.registry import devices, pairing, residents, staffing
from dolbom.service.watching import silence

GUARDIAN, NURSE, DUTY = (f"0100000000{n}" for n in range(3))
HUB = "zigbee2mqtt/home1"


@pytest.fixture
def gateway():
    with Gateway() as it:
        yield it


@pytest.fixture(autouse=True)
def post(empty_database, gateway):
    post = resident(topic=HUB)
    staff("nurse", phone=NURSE)
    staff("duty", phone=DUTY)
    load("people", "person name nurse\np1 가나다 nurse")
    load("guardians", "person phone\np1 010-0000-0000")
    staffing.add_duty(ADMIN, "duty", later(days=-1), later(days=9))
    setup.add_channel(ADMIN, "texts", gateway.channel)
    return post


def told(gateway):
    return sorted(it.path.strip("/") for it in gateway.requests)


def page(path, username=None):
    client = Client(HTTP_HOST="localhost", HTTP_ACCEPT_LANGUAGE="en")
    if username:
        client.force_login(User.objects.get(username=username), "django.contrib.auth.backends.ModelBackend")
    response = client.get(path, follow=True)
    assert response.status_code == 200
    return response.content.decode()


def unresolved():
    return [(it.kind, it.cause) for it in attention.alerts(ADMIN)]


@pytest.mark.parametrize(
    ("word", "cause", "expected"),
    [
        ("fire", "smoke", [GUARDIAN, NURSE, DUTY]),
        ("gas", "gas", [GUARDIAN, NURSE, DUTY]),
        ("carbon_monoxide", "carbon_monoxide", [GUARDIAN, NURSE, DUTY]),
        ("something new", "other", [NURSE]),
    ],
)
def test_a_devices_alarm_goes_at_once_to_those_whom_it_concerns(post, gateway, word, cause, expected):
    assert post({"alarm": word}).status_code == 200
    send()
    assert (unresolved(), told(gateway)) == ([("device_alarm", cause)], expected)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"alarm": "fire", "linkquality": 3}, ("device_alarm", "smoke")),
        ({"alarm": "SOS", "linkquality": 3}, ("sos", None)),
        ({"sos": True, "lat": 37.5, "lon": 127}, ("sos", None)),
        ({"smoke": True, "batt": 80}, ("device_alarm", "smoke")),
        ({"sensor": "kitchen", "gas": True}, ("device_alarm", "gas")),
    ],
)
@pytest.mark.parametrize("by_broker", [False, True])
def test_an_alarm_counts_whatever_fields_stand_beside_it(post, message, expected, by_broker):
    from_broker(f"{HUB}/x", message) if by_broker else post(message)
    assert unresolved() == [expected]


@pytest.mark.parametrize(("verdict", "alerts"), [("real", 2), ("false", 1), (None, 1)])
def test_a_detector_that_sounds_again_without_going_off_alerts_unless_staff_know(verdict, alerts):
    from_broker(f"{HUB}/부엌", {"smoke": True, "battery": 90})
    if verdict:
        states.resolve(ADMIN, Alert.objects.get().pk, verdict)
    from_broker(f"{HUB}/부엌", {"smoke": True, "battery": 89})
    assert Alert.objects.count() == 1
    from_broker(f"{HUB}/부엌", {"smoke": True, "battery": 89})
    assert Alert.objects.count() == alerts


def test_a_press_that_the_broker_has_retained_for_days_is_no_alarm():
    from_broker(f"{HUB}/호출", {"sos": True, "last_seen": later(days=-2).isoformat()}, retained=True)
    assert unresolved() == []


def test_a_lesser_alarm_never_reaches_a_guardian(post, gateway):
    from_broker(f"{HUB}/부엌", {"water_leak": True})
    for minutes in range(0, 60, 11):
        send(later(minutes=minutes))
    assert set(told(gateway)) == {NURSE, DUTY}


def test_the_text_says_whether_it_is_an_sos(post, gateway):
    post("alarm=sos")
    post("alarm=fall")
    send()
    assert sorted("SOS" in it.json()["message"] for it in gateway.requests) == [False, True]


@pytest.mark.parametrize("time", ["", "&timestamp=0", "&timestamp=1700000000", "&timestamp=4000000000"])
def test_one_press_is_one_alert_and_a_press_after_it_is_closed_is_another(post, time):
    for count in (1, 2, 3):
        post(f"alarm=sos{time}")
        post(f"alarm=sos{time}")
        assert Alert.objects.count() == count
        states.resolve(ADMIN, Alert.objects.get(state="open").pk, "real")


def test_any_button_can_be_marked_as_an_sos_and_unmarked():
    from_broker(f"{HUB}/버튼", {"action": "single"})
    assert unresolved() == []
    devices.mark_sos(ADMIN, Sensor.objects.get().pk, True)
    from_broker(f"{HUB}/버튼", {"action": "double"})
    assert unresolved() == [("sos", None)]
    states.resolve(ADMIN, Alert.objects.get().pk, "real")
    devices.mark_sos(ADMIN, Sensor.objects.get().pk, False)
    from_broker(f"{HUB}/버튼", {"action": "single"})
    assert unresolved() == []


def test_a_test_press_is_shown_to_arrive_and_only_it_alerts_nobody(post, gateway, monkeypatch):
    device = devices.expect_test_press(ADMIN, Device.objects.get().pk)
    assert devices.test_press(device).awaited
    post("alarm=sos")
    post("alarm=sos")
    send()
    assert devices.test_press(Device.objects.get()).arrived
    assert (unresolved(), told(gateway)) == ([], [])
    soon = later(seconds=10)
    monkeypatch.setattr("django.utils.timezone.now", lambda: soon)
    post("alarm=sos")
    assert unresolved() == [("sos", None)]


def test_a_message_that_cannot_be_interpreted_and_qos_0_show_on_the_devices_page():
    before = page("/residents/devices/p1", "nurse")
    from_broker(f"{HUB}/새 기기", {"<b>mystery": 7}, qos=0)
    shown = page("/residents/devices/p1", "nurse")
    assert "&lt;b&gt;mystery" in shown
    assert ("QoS 0" in before, "QoS 0" in shown) == (False, True)


@pytest.mark.parametrize(
    ("topic", "trouble", "recovery", "cause"),
    [
        ("호출", {"battery": 4}, {"battery": 100}, "low_battery"),
        ("호출/availability", {"state": "offline"}, {"state": "online"}, "unreachable"),
    ],
)
def test_a_flat_or_unreachable_button_is_listed_until_it_recovers(gateway, setting, topic, trouble, recovery, cause):
    setting(morning_hour=0, evening_hour=24)
    from_broker(f"{HUB}/호출", {"sos": False, "battery": 90})
    from_broker(f"{HUB}/{topic}", trouble)
    silence.check(later(minutes=1))
    send(later(minutes=1))
    assert (unresolved(), told(gateway)) == ([("device_silent", cause)], [NURSE])
    from_broker(f"{HUB}/{topic}", recovery)
    silence.check(later(minutes=2))
    assert unresolved() == []


def test_pairing_asks_for_the_settings_that_detection_needs():
    query = parse_qs(urlsplit(pairing.traccar_link("https://care.example.org/ingest/x")).query)
    assert (query["accuracy"], query["interval"], query["buffer"]) == (["high"], ["60"], ["true"])
    assert "qos: 1" in pairing.hub_settings(HUB)


def test_no_limit_refuses_an_sos(post, monkeypatch):
    for allowance in rates.ALL:
        monkeypatch.setattr(allowance, "burst", 0)
        monkeypatch.setattr(allowance, "per_second", 0)
    assert [post(it).status_code for it in ("id=7", "alarm=sos")] == [429, 200]
    assert unresolved() == [("sos", None)]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has one writer")
def test_an_sos_is_taken_while_the_database_is_locked_and_gives_one_alert(post, monkeypatch):
    monkeypatch.setattr(http, "ALARM_PATIENCE_S", 0.1)
    with closing(sqlite3.connect(config().database_file)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert post("alarm=sos").status_code == 200
        assert len(list(config().alarm_spool.iterdir())) == 1
    http.store_spooled()
    assert (unresolved(), list(config().alarm_spool.iterdir())) == ([("sos", None)], [])


def test_whoever_an_sos_reaches_sees_the_guardians_the_position_and_the_hospital_stay(post):
    residents.away_until(ADMIN, "p1", timezone.localdate() + timedelta(3))
    post("alarm=sos&lat=37.51234&lon=127.04321")
    for minutes in (0, 11, 22):
        send(later(minutes=minutes))
    last_day = f"{timezone.localdate() + timedelta(3):%m-%d}"
    for shown in (
        page(f"/today/alerts/{Alert.objects.get().pk}", "duty"),
        page(links.path(Message.objects.get(address=DUTY))),
    ):
        assert [it in shown for it in ("010-0000-0000", "37.51234", last_day)] == [True] * 3
    assert "37.51234" in page(links.path(Message.objects.get(address=GUARDIAN)))
    token = {"Authorization": f"Bearer {accounts.add_token(ADMIN, 'duty').secret}"}
    card = Client(HTTP_HOST="localhost").get(f"/api/alerts/{Alert.objects.get().pk}", headers=token).json()
    assert (card["name"], card["guardians"][0]["phone"], card["position"]["lat"]) == (
        "가나다",
        "010-0000-0000",
        37.51234,
    )


@pytest.mark.parametrize("alarm", ["sos", "fire"])
def test_after_a_death_an_alarm_reaches_staff_marked_and_never_the_family(post, gateway, setting, alarm):
    setting(lang="en")
    residents.set_standing(ADMIN, "p1", "died")
    post({"alarm": alarm})
    for minutes in (0, 11, 22):
        send(later(minutes=minutes))
    assert set(told(gateway)) == {NURSE, DUTY}
    assert all("died" in it.json()["message"].lower() for it in gateway.requests)
    assert "collect" in page("/today", "nurse").lower()


def test_a_text_that_was_waiting_when_they_died_is_not_sent(post, gateway):
    gateway.answer = Response(503)
    post("alarm=sos")
    send()
    residents.set_standing(ADMIN, "p1", "died")
    gateway.answer, gateway.requests = None, []
    send(later(minutes=1))
    send(later(minutes=12))
    assert GUARDIAN not in told(gateway)
    assert NURSE in told(gateway)


def test_going_away_closes_no_open_alert(post):
    load("zones", "person lat lon radius_m\np1 37.5 127 200")
    post([{"lat": 37.51, "lon": 127, "time": later(minutes=-ago).isoformat()} for ago in (3, 2)])
    detect()
    residents.away_until(ADMIN, "p1", timezone.localdate() + timedelta(3))
    assert stored("alerts")["kind", "state"].rows() == [("left_zone", "open")]


def test_someone_who_is_away_is_not_on_the_visiting_round():
    Resident.objects.update(added=timezone.localdate() - timedelta(200))
    jobs.run(jobs.ask("brief").pk)
    assert "가나다" in page("/today/print", "nurse")
    residents.away_until(ADMIN, "p1", timezone.localdate() + timedelta(3))
    assert "가나다" not in page("/today/print", "nurse")


def test_a_disabled_account_is_neither_on_duty_nor_covering():
    staffing.add_cover(ADMIN, "nurse", "duty", timezone.localdate(), timezone.localdate())
    accounts.change(ADMIN, "duty", is_active=False)
    assert (list(staffing.duties(ADMIN)), list(staffing.covers(ADMIN))) == ([], [])
