from contextlib import suppress
from datetime import timedelta

import polars as pl
import pytest
from centre import ADMIN, detect, later, load, resident, stored
from django.utils import timezone
from homes import at, heartbeats, home, join, up_at_night, without
from polars.testing import assert_frame_equal

import dolbom
from dolbom.service import rounds
from dolbom.service.alerts import states
from dolbom.service.models import Alert, Change, Device, Outage, Parcel, Watch
from dolbom.service.registry import residents
from dolbom.service.watching import detector, outages, silence
from dolbom.service.watching.engines import ENGINES

C = pl.col
ZONE = "person lat lon radius_m\np1 37.5 127 200"


def rows_of(log):
    return log.drop("person").with_columns(C("time").dt.to_string("%+")).to_dicts()


def replay(post, name, log, rows_at_once):
    for some in log.iter_slices(rows_at_once):
        assert post({name: rows_of(some)}).status_code == 200
        detect()


def fix(minutes_ago, north=0.0):
    return {"_type": "location", "lat": 37.5 + north, "lon": 127, "tst": int(later(minutes=-minutes_ago).timestamp())}


def recently(log, last_day=39):
    """The log, moved by whole days so that this day of it is yesterday."""
    days = (timezone.localdate() - at(last_day).date()).days - 1
    return log.with_columns(C("time") + timedelta(days), person=pl.lit("p1")), timedelta(days)


def kinds():
    return stored("findings")["kind"].to_list()


def test_a_real_homes_log_replayed_gives_the_findings_of_home_detect(shared):
    total = 0
    for path in sorted((shared / "centre/events").glob("*.csv"))[:3]:
        log = dolbom.read(path, "events").sort("time", maintain_order=True)
        replay(resident(log["person"][0]), "events", log, 301)
        found = stored("findings", person=log["person"][0])
        assert_frame_equal(found, dolbom.home.detect(log))
        total += len(found)
    assert total


def test_a_real_track_replayed_gives_the_findings_of_tracks_wandering(shared):
    zones = dolbom.read(shared / "centre/zones.csv", "zones").filter(person="G-1")
    log = dolbom.read(shared / "centre/fixes/G-1.csv", "fixes").sort("time", maintain_order=True)
    post = resident("G-1")
    load("zones", zones)
    replay(post, "fixes", log, len(log) // 23)
    assert len(stored("findings"))
    assert_frame_equal(stored("findings"), dolbom.tracks.wandering(log, zones))


def test_late_and_repeated_rows_give_the_same_findings_with_one_alert_each():
    log = join(home(), up_at_night(33)).with_columns(person=pl.lit("p1"))
    post, parts = resident(), list(log.iter_slices(len(log) // 9))
    for n in (0, 1, 3, 4, 5, 7, 6, 7, 2, 8, 9):
        post({"events": rows_of(parts[min(n, len(parts) - 1)])})
        detect()
    assert_frame_equal(stored("findings"), dolbom.home.detect(log))
    assert Alert.objects.filter(kind="insomnia").count() == 1


def test_a_fall_is_found_in_samples_that_come_a_few_seconds_at_a_time(town):
    motion = town.tables["motion"]
    whole = dolbom.home.falls(motion)
    person, impact = whole["person", "start"].row(0)
    own = motion.filter(
        C("time").is_between(impact - timedelta(minutes=1), impact + timedelta(minutes=1)), person=person
    )
    replay(resident(person), "motion", own, 250)
    assert_frame_equal(stored("findings"), whole.head(1))


def test_a_first_fix_outside_alerts_and_the_return_is_the_same_finding():
    post = resident()
    load("zones", ZONE)
    post([fix(3, 0.01), fix(2, 0.0101)])
    detect()
    assert [(it.kind, it.state) for it in Alert.objects.all()] == [("left_zone", "open")]
    post(fix(0))
    detect()
    assert ["back at" in it for it in dolbom.in_words(stored("findings"))["reason"]] == [True]


def test_one_fix_outside_and_then_silence_alerts_as_time_passes():
    post = resident()
    load("zones", ZONE)
    post([fix(9), fix(1, 0.004)])
    detect()
    assert kinds() == []
    detect(later(minutes=15))
    assert kinds() == ["left_zone"]


@pytest.mark.parametrize(
    "zones",
    [
        {"person": ["p0", "p1", "p2", "p3", "p4"], "lat": 37.5, "lon": 127, "radius_m": 200},
        {"person": "*", "polygon": "POLYGON ((126.99 37.499, 127.01 37.499, 127 37.501, 126.99 37.499))"},
    ],
)
def test_when_many_wait_someone_outside_their_zone_is_judged_in_the_next_turn(monkeypatch, zones):
    monkeypatch.setattr(detector, "PEOPLE_AT_ONCE", 2)
    *others, leaver, last = [resident(f"p{n}") for n in range(5)]
    load("zones", pl.DataFrame(zones))
    for post in others:
        post(fix(1))
    leaver([fix(3, 0.002), fix(2, 0.0021)])
    last(fix(1))
    detector.turn("fixes")
    assert stored("findings")["person"].to_list() == ["p3"]
    assert set(Parcel.objects.filter(judged=True).values_list("person", flat=True)) == {"p0", "p3"}


def test_with_no_zone_someone_far_from_home_is_judged_first(monkeypatch):
    monkeypatch.setattr(detector, "PEOPLE_AT_ONCE", 2)
    for n, north in enumerate((0, 0, 0.01, 0.01)):
        resident(f"p{n}")(fix(1, north))
    load("people", "person lat lon\np0 37.5 127\np1 37.5 127\np2 37.5 127")
    detector.turn("fixes")
    assert set(Parcel.objects.filter(judged=True).values_list("person", flat=True)) == {"p0", "p2"}


def test_a_zone_drawn_while_they_are_outside_it_alerts():
    resident()([fix(3, 0.01), fix(2, 0.0101)])
    detect()
    load("zones", ZONE)
    detect()
    assert kinds() == ["left_zone"]


@pytest.fixture
def fell_silent():
    """A home whose last event was in a room yesterday morning."""
    log, shift = recently(without(home(), at(39, 10), at(45)))
    resident()({"events": rows_of(log)})
    detect()
    return at(39, 10) + shift


def test_silence_is_found_with_no_message(fell_silent):
    assert kinds() == []
    detect(later(minutes=1))
    assert [(it.kind, it.state) for it in Alert.objects.all()] == [("inactivity", "open")]
    detect(later(hours=3))
    assert Alert.objects.get().end > later(hours=2)


def test_our_downtime_is_not_inactivity(fell_silent):
    outages.beat("server", fell_silent)
    outages.beat("server", timezone.now())
    detect(later(minutes=1))
    assert kinds() == []
    outages.Pulse.objects.all().delete()
    detect(later(hours=30))
    assert kinds() == ["inactivity"]


def test_a_machine_that_has_just_woken_blames_nobody(fell_silent):
    outages.beat("server", fell_silent)
    detect(later(minutes=1))
    assert kinds() == []


def test_a_dead_hub_is_not_inactivity():
    (log, _), (beats, _) = (recently(without(it, at(39, 10), at(45))) for it in (home(), heartbeats()))
    resident()({"events": rows_of(log), "heartbeats": rows_of(beats)})
    detect()
    detect(later(minutes=1))
    assert kinds() == ["device_silent"]


def test_the_end_of_a_file_is_not_inactivity():
    resident()
    load("events", recently(without(home(), at(39, 10), at(45)))[0])
    detect()
    detect(later(days=1))
    assert kinds() == []


def test_late_rows_withdraw_a_finding_and_leave_its_alert_to_a_person():
    log, shift = recently(home())
    post, cut = resident(), at(39, 10) + shift
    post({"events": rows_of(log.filter(C("time") < cut))})
    detect(later(minutes=1))
    raised = Alert.objects.get().raised_at
    post({"events": rows_of(log.filter(C("time") >= cut))})
    detect()
    assert raised not in stored("findings")["raised_at"]
    assert Alert.objects.filter(withdrawn=True, state="open").count() == 1


def test_a_hospital_stay_is_not_inactivity(fell_silent):
    residents.away_until(ADMIN, "p1", timezone.localdate() + timedelta(3))
    Outage.objects.update(start=fell_silent)
    detect(later(days=2))
    silence.check(later(days=2))
    assert kinds() == []


def test_a_verdict_of_false_accepts_such_a_night_from_then_on():
    log, shift = recently(join(home(), up_at_night(37), up_at_night(39)))
    post, cut = resident(), at(38, 12) + shift
    post({"events": rows_of(log.filter(C("time") < cut))})
    detect()
    states.resolve(ADMIN, Alert.objects.get().pk, "false", "A visitor stayed over")
    post({"events": rows_of(log.filter(C("time") >= cut))})
    detect()
    assert kinds() == ["insomnia"]
    assert dolbom.home.detect(log)["kind"].to_list() == ["insomnia", "insomnia"]


def test_one_residents_bad_data_does_not_stop_the_others():
    good, bad = resident(), resident("p2")
    load("zones", f"{ZONE}\np2 37.5 50 200")
    good([fix(3, 0.01), fix(2, 0.0101)])
    bad([fix(3) | {"lat": 50, "lon": 37.5}])
    detect()
    assert stored("findings")["person"].to_list() == ["p1"]
    assert [it.person_id for it in Watch.objects.exclude(problem="")] == ["p2"]
    load("zones", "person lat lon radius_m\np2 50 37.5 200")
    detect(later(minutes=2))
    assert not Watch.objects.exclude(problem="").exists()


@pytest.mark.parametrize(
    "stray",
    [
        {"sensor": "\u200b"},
        {"sensor": "거실", "time": "2000-01-01T00:00:09Z"},
        {"sensor": "거실", "time": "2010-01-01T00:00:09Z"},
        {"sensor": "거실", "time": later(hours=20).isoformat()},
        [{"sensor": f"s{n}", "time": later(days=-20).isoformat()} for n in range(600)],
    ],
    ids=["invisible name", "reset clock", "old clock", "clock ahead", "too many sensors"],
)
def test_a_stray_row_does_not_hide_a_silence(stray):
    log, shift = recently(without(home(), at(39, 10), at(45)))
    post = resident()
    post({"events": rows_of(log)})
    post(stray)
    detect(later(minutes=1))
    (alert,) = Alert.objects.filter(state="open")
    assert (alert.kind, alert.start.date()) == ("inactivity", (at(39, 10) + shift).date())
    assert alert.end < later(minutes=6)


def test_an_event_from_a_clock_that_is_ahead_makes_no_silence():
    post = resident()
    post({"sensor": "거실", "time": later(hours=23).isoformat()})
    detect()
    log, _ = recently(home(41))
    post({"events": rows_of(log.filter(C("time") < timezone.localtime()))})
    detect()
    assert (kinds(), Watch.objects.get().problem) == ([], "")


def test_a_log_that_kills_the_detector_does_not_take_the_others_with_it(monkeypatch):
    def judge(cases, until):
        if any(it.person == "p1" for it in cases):
            raise SystemExit
        return engine.judge(cases, until)

    engine = ENGINES["fixes"]
    monkeypatch.setitem(ENGINES, "fixes", engine._replace(judge=judge))
    posts = resident(), resident("p2")
    load("zones", f"{ZONE}\np2 37.5 127 200")
    for post in posts:
        post([fix(3, 0.01), fix(2, 0.0101)])
    for _ in range(6):
        with suppress(SystemExit):
            detect()
    assert stored("findings")["person"].to_list() == ["p2"]
    assert [it.person_id for it in Watch.objects.exclude(problem="")] == ["p1"]


def test_a_phone_that_goes_silent_is_one_finding():
    resident(kind="phone")(fix(0))
    for hours, expected in ((23, []), (25, ["device_silent"]), (50, ["device_silent"])):
        silence.check(later(hours=hours))
        assert kinds() == expected


def test_messages_are_sealed_into_volumes_with_nothing_lost():
    post = resident()
    for minutes in range(250, 0, -1):
        post(fix(minutes))
        if minutes % 50 == 0:
            detect()
    assert len(stored("fixes")) == 250
    assert Parcel.objects.count() < 100


def test_a_device_that_is_never_heard_or_says_nothing_usable_is_silent():
    resident(kind="phone")
    post = resident("p2", kind="phone")
    post(fix(0))
    Device.objects.exclude(heard=None).update(heard=later(hours=-20))
    post({"_type": "encrypted"})
    post(fix(4 * 24 * 60))
    for hours, expected in ((5, ["p2"]), (25, ["p1", "p2"]), (50, ["p1", "p2"])):
        silence.check(later(hours=hours))
        assert stored("findings")["person"].to_list() == expected


@pytest.mark.parametrize("verdict", [None, "false", "real"])
def test_a_silence_that_goes_on_long_after_its_answer_is_an_alert_again(fell_silent, setting, verdict):
    setting(morning_hour=0, evening_hour=24)
    detect(later(minutes=1))
    alert = states.acknowledge(ADMIN, Alert.objects.get().pk)
    if verdict:
        states.resolve(ADMIN, alert.pk, verdict)
    detect(later(hours=5))
    assert not Alert.objects.filter(state="open").exists()
    detect(later(hours=7))
    again = Alert.objects.get(state="open", kind="inactivity", due__isnull=False)
    assert rounds.rows(ADMIN, [again])[0].taken is None


@pytest.mark.parametrize(("back", "night", "state"), [(0, 0, "open"), (1, 0, "resolved"), (0, 1, "resolved")])
def test_an_outing_that_outlasts_its_answer_is_an_alert_again_by_day(setting, back, night, state):
    hour = (timezone.localtime().hour + 12) % 24
    setting(morning_hour=hour if night else 0, evening_hour=hour + 1 if night else 24)
    post = resident()
    load("zones", ZONE)
    post([fix(430, 0.05), fix(429, 0.0501)])
    detect()
    states.resolve(ADMIN, Alert.objects.get().pk, "real")
    Change.objects.update(at=later(hours=-7))
    post([fix(20, 0.05), *[fix(0)] * back])
    detect()
    assert Alert.objects.get().state == state


def test_an_old_outing_that_turns_out_to_go_on_does_not_wait_for_the_morning():
    post = resident()
    load("zones", ZONE)
    post([fix(800, 0.05), fix(799, 0.0501)])
    detect()
    Alert.objects.update(due=later(hours=9))
    post([fix(400, 0.05), fix(1, 0.05)])
    detect()
    assert Alert.objects.get().due <= timezone.now()


def test_a_fix_from_the_future_is_no_return_and_does_not_stop_the_watch():
    post = resident()
    load("zones", ZONE)
    for message in (fix(9), fix(-20 * 60), fix(1, 0.004)):
        post(message)
        detect()
    assert kinds() == []
    detect(later(minutes=15))
    assert Alert.objects.get(kind="left_zone").ongoing
