"""The computer's clock jumps, while the server runs and while it is off."""

from datetime import UTC, datetime, timedelta

import pytest
from centre import ADMIN, detect, load, resident, send, staff, stored
from django.test import Client

from dolbom.service import clock, doctor, timekeeping
from dolbom.service.alerts import setup
from dolbom.service.models import Alert, Notice
from dolbom.service.night import retention
from dolbom.service.watching import outages, silence

GUARDIAN, NURSE, CHIEF = (f"0100000000{n}" for n in range(3))
JUMPS = pytest.mark.parametrize("days", [3, 400, -2])


class Computer:
    """Its clock can be set wrong, and real time can be made to pass."""

    def __init__(self, monkeypatch):
        self.error, self.passed, uptime_s = timedelta(0), timedelta(0), clock.uptime_s
        monkeypatch.setattr("django.utils.timezone.now", lambda: self.true_time() + self.error)
        monkeypatch.setattr(clock, "uptime_s", lambda: uptime_s() + self.passed.total_seconds())
        monkeypatch.setattr(clock, "ANCHOR_SPREADS_S", 0)
        self.start_server()

    def true_time(self):
        return datetime.now(UTC) + self.passed

    def start_server(self):
        clock.drop_anchor()
        self.keeper = timekeeping.Keeper()
        self.run()

    def jump(self, days):
        self.error = timedelta(days)
        self.run()

    def run(self, seconds=0):
        for step in [60] * (seconds // 60) + [seconds % 60]:
            self.passed += timedelta(seconds=step)
            self.keeper.tick()
            for part in ("server", "detector"):
                outages.beat(part, clock.now())

    def fix(self, minutes_ago=0, north=0.0):
        moment = self.true_time() - timedelta(minutes=minutes_ago)
        return {"_type": "location", "lat": 37.5 + north, "lon": 127, "tst": int(moment.timestamp())}


@pytest.fixture
def post(receiver):
    post = resident(kind="phone")
    staff("nurse", phone=NURSE)
    staff("chief", "admin", phone=CHIEF)
    load("people", "person nurse\np1 nurse")
    load("guardians", f"person phone\np1 {GUARDIAN}")
    load("zones", "person lat lon radius_m\np1 37.5 127 200")
    setup.add_channel(ADMIN, "texts", receiver.channel)
    return post


@pytest.fixture
def computer(post, monkeypatch):
    yield Computer(monkeypatch)
    clock.drop_anchor()


def is_green():
    faults = [it for it in doctor.examine(ADMIN) if it.level == "fault" and "clock" in it.what["key"]]
    return Client(HTTP_HOST="localhost").get("/healthz").status_code == 200, not faults


@JUMPS
def test_staff_are_told_once_and_the_checks_fail_while_the_clock_is_wrong(computer, receiver, days):
    computer.jump(days)
    computer.run(12)
    send()
    assert (is_green(), receiver.phones) == ((False, False), [CHIEF])
    computer.jump(0)
    send()
    assert (is_green(), receiver.phones) == ((True, True), [CHIEF])
    assert Notice.objects.get().closed


@JUMPS
@pytest.mark.parametrize("comes_back", [True, False])
def test_an_open_sos_escalates_on_time(computer, post, receiver, days, comes_back):
    post("alarm=sos")
    send()
    computer.jump(days)
    computer.run(12)
    send()
    computer.jump(0 if comes_back else days)
    assert NURSE not in receiver.phones
    computer.run(11 * 60)
    send()
    assert NURSE in receiver.phones


@JUMPS
def test_no_fix_is_erased_or_dropped_and_an_outing_is_raised(computer, post, days):
    post(computer.fix(30))
    computer.jump(days)
    post([computer.fix(3, 0.01), computer.fix(2, 0.0101)])
    detect()
    silence.check(clock.now())
    retention.apply()
    assert len(stored("fixes")) == 3
    assert stored("alerts")["kind", "state"].rows() == [("left_zone", "open")]


def test_a_jump_excuses_no_later_silence(computer, post):
    post(computer.fix())
    computer.jump(3)
    computer.run(12)
    computer.jump(0)
    assert outages.of(["p1"], clock.now()) == {"p1": []}


@JUMPS
def test_a_server_that_starts_with_a_wrong_clock_loses_nothing_and_learns_the_time_from_phones(computer, post, days):
    post(computer.fix(30))
    detect()
    computer.error = timedelta(days)
    computer.start_server()
    retention.apply()
    for step in range(3):
        post(computer.fix(north=0.01 + step / 1e4))
        computer.run(30)
    detect()
    assert abs(clock.now() - computer.true_time()) < timedelta(minutes=5)
    assert len(stored("fixes")) == 4
    assert Alert.objects.get().state == "open"
    assert Notice.objects.filter(kind="wrong_clock", closed=None).exists()


def test_a_clock_that_was_ahead_at_the_start_is_followed_when_it_is_corrected(computer):
    computer.error = timedelta(3)
    computer.start_server()
    computer.jump(0)
    computer.run(10)
    assert abs(clock.now() - computer.true_time()) < timedelta(minutes=5)
    assert is_green() == (True, True)
    assert not Notice.objects.filter(closed=None).exists()


def test_an_admin_can_say_that_the_new_time_is_the_right_one(computer):
    computer.jump(3)
    timekeeping.confirm(ADMIN)
    computer.run()
    assert clock.now() - computer.true_time() > timedelta(2)
    assert is_green() == (True, True)
