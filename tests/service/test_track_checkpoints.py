from datetime import timedelta

import polars as pl
import pytest
from centre import detect, later, load, resident
from paths import DAY, HOUR, MINUTE, NINE, fixes, walk

import dolbom
from dolbom.service import logbook
from dolbom.service.models import Alert, Watch
from dolbom.service.watching import tracks
from dolbom.tracks import Checkpoint

C = pl.col
COLUMNS = ["person", "kind", "start", "end", "raised_at", "score", "reason"]
ZONE = pl.DataFrame({"person": "a", "lat": [37.5], "lon": 127.0, "radius_m": 200.0})


@pytest.fixture
def history_reads(monkeypatch):
    """The people whose history has been read, once for each time."""
    people = []
    history_from = logbook.history_from

    def counting(table, moments, *limits):
        people.extend(moments)
        return history_from(table, moments, *limits)

    monkeypatch.setattr(logbook, "history_from", counting)
    return people


def send(post, log):
    rows = log.drop("person").with_columns(C("time").dt.to_string("%+")).to_dicts()
    assert post({"fixes": rows}).status_code == 200
    detect()


def replay(post, log, rows_at_once):
    for some in log.iter_slices(rows_at_once):
        send(post, some)


def checkpoint_of(person="a"):
    return Checkpoint.from_bytes(bytes(Watch.objects.get(person=person, table="fixes").profile))


def assert_alerts_are_those_of(log, zones=None):
    found = dolbom.tracks.wandering(log, zones)
    assert len(found)
    alerts = Alert.objects.order_by("person", "raised_at", "kind", "start").values_list(*COLUMNS)
    assert list(alerts) == found[COLUMNS].rows()
    assert not Alert.objects.filter(withdrawn=True).exists()
    assert not Watch.objects.exclude(problem="").exists()


@pytest.mark.parametrize("zones", [ZONE, None], ids=["zone", "range"])
def test_a_night_walk_and_days_away_are_followed_to_the_return_with_one_read_of_history(zones, history_reads):
    night = 8 * DAY + 17 * HOUR
    at_home = walk((0, 0), (night, 0), (night + 600, 400), (night + 2 * HOUR, 400), (night + 3 * HOUR, 0), every=600)
    away = walk((9 * DAY, 0), (9 * DAY + HOUR, 4000), (10 * DAY, 4000), every=600)
    after_a_lapse = walk((11 * DAY, 4000), (11 * DAY + 3 * HOUR, 4000), (11 * DAY + 4 * HOUR, 0), every=600)
    log = pl.concat([at_home, away, after_a_lapse])
    post = resident("a")
    if zones is not None:
        load("zones", zones)
    send(post, log.head(1100))
    replay(post, log.slice(1100), 13)
    assert_alerts_are_those_of(log, zones)
    days_away = Alert.objects.filter(start__gt=NINE + timedelta(9))
    assert [it.ongoing for it in days_away] == [False, False]
    assert history_reads == ["a"]


@pytest.mark.parametrize("every", [1, 120])
def test_the_checkpoint_keeps_from_half_an_hour_to_an_hour_behind(every):
    log = walk((0, 0), (3 * HOUR, 0), every=every)
    post = resident("a")
    send(post, log.head(HOUR // every))
    for some in log.slice(HOUR // every).iter_slices(10 * MINUTE // every):
        send(post, some)
        assert timedelta(minutes=30) <= some["time"][-1] - checkpoint_of().until < timedelta(hours=1)


@pytest.mark.parametrize(("minutes_late", "reads"), [(25, 1), (120, 2)])
def test_late_rows_are_judged_and_only_those_before_the_checkpoint_make_history_be_read(
    minutes_late, reads, history_reads
):
    left = 5 * HOUR - minutes_late * MINUTE
    on_time, late = walk((0, 0), (5 * HOUR, 0), every=120), fixes([left + 30, left + 60], [300, 360])
    post = resident("a")
    load("zones", ZONE)
    send(post, on_time)
    send(post, late)
    send(post, fixes([5 * HOUR + 120], [0]))
    assert_alerts_are_those_of(pl.concat([on_time, late]), ZONE)
    assert len(history_reads) == reads


def test_a_queue_that_follows_the_newest_fix_does_not_make_history_be_read(history_reads):
    log = walk((0, 0), (3 * HOUR, 0), (4 * HOUR, 900), (8 * HOUR, 0), every=120)
    post = resident("a")
    load("zones", ZONE)
    for some in (log.head(60), log.tail(1), log.slice(60)):
        send(post, some)
    assert_alerts_are_those_of(log, ZONE)
    assert history_reads == ["a"]


def test_a_move_of_home_makes_history_be_read_for_that_person_alone_and_not_for_long(history_reads):
    midnight = 15 * HOUR + 6 * DAY
    moved = walk((0, 0), (3 * DAY, 0), (3 * DAY + HOUR, 900), (midnight + HOUR, 900), every=600)
    stayed = walk((0, 0), (midnight + HOUR, 0), every=600, person="b")
    both = pl.concat([moved, stayed])
    for person in "ab":
        resident(person)
    cuts = [midnight - 2 * HOUR, *range(midnight - HOUR, midnight + HOUR + 1, 600)]
    for cut in cuts:
        load("fixes", both.filter(C("time") <= NINE + timedelta(seconds=cut)))
        detect()
    assert history_reads == ["a", "b", "a", "a"]
    kept = checkpoint_of("a")
    assert kept.to_bytes() == dolbom.tracks.checkpoint(moved, until=kept.until)["a"].to_bytes()
    assert_alerts_are_those_of(both)


def test_a_checkpoint_made_with_other_zones_or_by_another_version_is_replaced():
    log = walk((0, 0), (2 * HOUR, 0), (3 * HOUR, 400), (5 * HOUR, 400), every=120)
    post = resident("a")
    send(post, log.head(50))
    without_a_zone = Watch.objects.get().profile
    load("zones", ZONE)
    for profile, some in ((without_a_zone, log.slice(50, 50)), (b"another version", log.slice(100))):
        Watch.objects.update(profile=profile)
        send(post, some)
        assert checkpoint_of().until > some["time"][0]
    assert_alerts_are_those_of(log, ZONE)


def test_a_clock_that_is_ahead_does_not_take_the_checkpoint_past_the_present():
    now = (later() - NINE).total_seconds()
    send(resident("a"), walk((now - 2 * HOUR, 0), (now + 3 * HOUR, 0), every=600))
    assert later(hours=-1) < checkpoint_of().until < later()


def test_checkpoints_that_may_hold_erased_positions_are_forgotten():
    send(resident("a"), walk((0, 0), (3 * DAY, 0), every=HOUR))
    send(resident("b"), walk((2 * DAY, 0), (3 * DAY, 0), every=HOUR))
    tracks.forget_before(NINE + timedelta(1))
    assert [it.person_id for it in Watch.objects.filter(profile__isnull=False)] == ["b"]
