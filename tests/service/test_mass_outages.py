"""Many homes or phones fall silent together."""

from datetime import timedelta

import polars as pl
import pytest
from centre import ADMIN, detect, from_broker, later, load, resident, send, staff
from django.utils import timezone
from homes import at, heartbeats, home

from dolbom.service import attention
from dolbom.service.alerts import setup, states
from dolbom.service.models import Alert, Device, Notice
from dolbom.service.watching import mass_outages, outages, silence
from dolbom.service.writes import writing

C = pl.col
CHIEF = "01099999999"
HOMES = 12


@pytest.fixture(autouse=True)
def centre(empty_database, receiver, setting):
    setting(morning_hour=0, evening_hour=24)
    staff("chief", "admin", phone=CHIEF)
    setup.add_channel(ADMIN, "texts", receiver.channel)


@pytest.fixture
def set_time(monkeypatch):
    return lambda moment: monkeypatch.setattr("django.utils.timezone.now", lambda: moment)


def enrol(count, **device):
    posts = [resident(f"p{n}", **{name: value.format(n) for name, value in device.items()}) for n in range(count)]
    load("guardians", pl.DataFrame({"person": [f"p{n}" for n in range(count)], "phone": "01000000000"}))
    return posts


def watch(now=None):
    now = now or timezone.now()
    detect(now)
    mass_outages.check(now)
    silence.check(now)
    send(now)


def listed():
    return sorted(it.person_id for it in mass_outages.affected(ADMIN, Notice.objects.get()))


def test_hubs_that_go_offline_together_are_one_notice_which_ends_when_they_return(receiver):
    enrol(HOMES, topic="zigbee2mqtt/home{}")
    for n in range(HOMES - 2):
        from_broker(f"zigbee2mqtt/home{n}/거실", {"occupancy": True})
        from_broker(f"zigbee2mqtt/home{n}/bridge/state", {"state": "offline"})
    for hours in (0.2, 2, 12):
        watch(later(hours=hours))
    assert (receiver.phones, attention.alerts(ADMIN)) == ([CHIEF], [])
    assert listed() == [f"p{n}" for n in range(HOMES - 2)]
    for n in range(1, HOMES):
        from_broker(f"zigbee2mqtt/home{n}/bridge/state", {"state": "online"})
    watch(later(hours=12.1))
    assert Notice.objects.get().closed
    watch(later(hours=14))
    assert [(it.person_id, it.kind) for it in attention.alerts(ADMIN)] == [("p0", "device_silent")]


def test_a_device_that_does_not_come_back_with_the_others_is_an_alert_for_staff(receiver):
    posts = enrol(HOMES, kind="phone")
    Device.objects.update(heard=later(hours=-23))
    watch()
    for post in posts[1:]:
        post("id=7")
    watch()
    watch(later(hours=4))
    assert [(it.person_id, it.kind) for it in attention.alerts(ADMIN)] == [("p0", "device_silent")]
    assert set(receiver.phones) == {CHIEF}


def test_a_weekend_with_the_server_off_is_no_mass_outage(receiver):
    enrol(HOMES, kind="phone")
    Device.objects.update(heard=later(hours=-60))
    outages.beat("server", later(hours=-60))
    outages.beat("server", timezone.now())
    watch()
    assert (receiver.phones, attention.alerts(ADMIN), Notice.objects.count()) == ([], [], 0)


def test_one_silent_device_is_an_alert_that_closes_when_it_returns(receiver, set_time):
    (post,) = enrol(1, kind="phone")
    post("id=7")
    set_time(later(hours=25))
    watch()
    assert (len(attention.alerts(ADMIN)), len(receiver.phones)) == (1, 1)
    post("id=7")
    watch()
    watch(later(hours=1))
    assert (attention.alerts(ADMIN), len(receiver.phones), Notice.objects.count()) == ([], 1, 0)


def test_phones_that_all_stopped_yesterday_text_no_guardian(receiver):
    enrol(HOMES, kind="phone")
    Device.objects.update(heard=later(hours=-25))
    watch()
    assert (receiver.phones, attention.alerts(ADMIN), len(listed())) == ([CHIEF], [], HOMES)


@pytest.mark.parametrize("with_heartbeats", [True, False])
def test_a_power_cut_among_homes_that_post_is_one_notice_and_hides_no_other_home(receiver, set_time, with_heartbeats):
    """All but three lose power at 10:00. In one of those three, nobody moves from noon on."""
    posts, cut, restored = enrol(HOMES), at(30, 10), at(30, 20)
    logs = [{"events": home(31, seed=n)} for n in range(HOMES)]
    for n, tables in enumerate(logs):
        tables |= {"heartbeats": heartbeats(31)} if with_heartbeats else {}
        if n >= 3:
            tables |= {name: rows.remove(C("time").is_between(cut, restored)) for name, rows in tables.items()}
    logs[0]["events"] = logs[0]["events"].filter(C("time") < at(30, 12))

    def advance(since, until):
        set_time(until)
        for post, tables in zip(posts, logs, strict=True):
            for name, rows in tables.items():
                if len(new := rows.filter(C("time").is_between(since, until, "right"))):
                    post({name: new.select("sensor", C("time").dt.to_string("%+")).to_dicts()})
        watch()
        set_time(until + timedelta(seconds=20))
        watch()

    advance(at(0), cut)
    for half_hours in range(24):
        advance(at(30, 10 + half_hours / 2), at(30, 10.5 + half_hours / 2))
    assert [(it.person_id, it.kind) for it in attention.alerts(ADMIN)] == [("p0", "inactivity")]
    assert listed() == sorted(f"p{n}" for n in range(3, HOMES))
    assert Notice.objects.get().closed
    assert Notice.objects.get().messages.count() == 1


def test_a_cap_that_lesser_alerts_have_filled_does_not_hold_an_outing(receiver, setting):
    setting(cap_per_hour=3)
    enrol(1)
    now = timezone.now()
    for kind in ["insomnia"] * 8 + ["inactivity"] * 8 + ["left_zone"]:
        with writing():
            states.admit(Alert(person_id="p0", kind=kind, score=1, start=now, end=now, raised_at=now), now)
        send()
    assert Alert.objects.get(kind="left_zone").messages.get().state == "sent"
    assert len(receiver.phones) == 7
