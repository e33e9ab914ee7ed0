import polars as pl
import pytest
from homes import at, heartbeats, home, join, rows, without
from rows import noted, table

import dolbom
from dolbom.home import detect

HOME = home()


def silent_after(sensor, day=35):
    """Nothing from ten in the morning until eight at night."""
    return join(without(HOME, at(day, 9.8), at(day, 20)), rows(sensor, day, [10]))


def kinds(log, **options):
    return detect(log, **options)["kind"].to_list()


def test_silence_after_a_room_is_inactivity():
    found = detect(silent_after("거실"))
    assert found.select("kind", "start").rows() == [("inactivity", at(35, 10))]
    assert found["raised_at"][0] <= at(35, 15)


def test_silence_in_an_outage_is_not_inactivity_and_another_homes_outage_is_no_excuse():
    outage = [(at(35, 10), at(35, 20))]
    assert kinds(silent_after("거실"), outages={"p1": outage}) == []
    assert kinds(silent_after("거실"), outages={"p2": outage}) == ["inactivity"]


def test_silence_that_outlasts_an_outage_is_found_after_it():
    found = detect(without(HOME, at(35, 10), at(37)), outages={"p1": [(at(35, 10), at(35, 20))]})
    assert found["kind"].to_list() == ["inactivity"]
    assert at(35, 20) < found["raised_at"][0] < at(36, 15)


def test_silence_in_an_outage_counts_in_part_unless_missing_heartbeats_prove_the_outage():
    log, outages = without(HOME, at(35, 8), at(37)), {"p1": [(at(35, 8), at(35, 12))]}
    unproven = detect(log, outages=outages).row(0, named=True)
    proven = detect(log, heartbeats=without(heartbeats(), at(35, 8), at(35, 12)), outages=outages).row(0, named=True)
    assert unproven["kind"] == proven["kind"] == "inactivity"
    assert unproven["start"] <= at(35, 8) < at(35, 12) <= proven["start"]
    assert at(35, 13) < unproven["raised_at"] < proven["raised_at"]


def test_heartbeats_missed_in_an_outage_are_no_silent_device():
    log, beats = (without(it, at(35, 9), at(35, 13)) for it in (HOME, heartbeats()))
    assert kinds(log, heartbeats=beats) == ["device_silent"]
    assert kinds(log, heartbeats=beats, outages={"p1": [(at(35, 9), at(35, 13))]}) == []


def test_silence_after_an_exit_is_an_outing():
    assert kinds(silent_after("현관문")) == []


def test_an_exit_is_known_by_the_outings_that_it_begins_and_ends():
    assert kinds(silent_after("현관문").with_columns(pl.col("sensor").replace("현관문", "D7"))) == []


def test_an_inner_door_on_the_way_out_is_no_exit():
    inner = [rows("문2", day, [13.99, 15.51]) for day in range(35)]
    assert kinds(join(silent_after("문2"), *inner)) == ["inactivity"]


def test_the_sensors_table_overrides_a_name():
    assert kinds(silent_after("현관문"), sensors=table("sensor kind\n현관문 other")) == ["inactivity"]
    assert kinds(silent_after("거실"), sensors=table("sensor kind\n거실 exit")) == []


def test_silence_without_heartbeats_is_the_hubs_and_with_them_the_residents():
    assert kinds(silent_after("거실"), heartbeats=heartbeats()) == ["inactivity"]
    assert kinds(silent_after("거실"), heartbeats=without(heartbeats(), at(35, 10), at(35, 20))) == ["device_silent"]


def test_a_dead_sensor_is_named_once():
    beats = join(heartbeats(), without(heartbeats(sensor="냉장고"), at(33), at(99)))
    found = detect(HOME.remove(pl.col("time") > at(33), sensor="냉장고"), heartbeats=beats)
    assert found["kind"].to_list() == ["device_silent"]
    assert "no heartbeat from 냉장고" in dolbom.in_words(found)["reason"][0]


def test_silence_at_the_end_of_a_log_counts_only_up_to_until():
    log = silent_after("거실").filter(pl.col("time") <= at(35, 10))
    assert kinds(log) == []
    assert kinds(log, until=at(35, 11)) == []
    assert kinds(log, until=at(35, 18)) == ["inactivity"]


@pytest.mark.parametrize("name", ["화장실 출입문", "bathroom entrance", "inside door"])
def test_a_rooms_own_door_is_no_exit(name):
    assert kinds(silent_after(name)) == ["inactivity"]


@pytest.mark.parametrize(
    ("sensors", "hours", "within"),
    [
        (["현관문", "현관문", "현관문", "거실"], [9, 10, 10.03, 10.05], 6),
        (["현관문", "침대"], [10, 10.03], 6),
        (["현관문", "거실"], [10, 10.03], 30),
    ],
)
def test_stillness_soon_after_the_exit_is_raised_if_anything_moved_indoors(sensors, hours, within):
    log = join(HOME.filter(pl.col("time") < at(35, 9)), rows(sensors, 35, hours))
    assert kinds(log, until=at(35, 10 + within)) == ["inactivity"]


def test_a_stuck_exit_and_rows_of_status_hide_no_stillness():
    log = HOME.filter(pl.col("time") < at(35, 10))
    stuck = rows("현관문", 35, [10 + n / 6 for n in range(400)])
    assert "inactivity" in kinds(join(log, stuck))
    status = rows("거실", 35, [12, 14, 16, 18]).with_columns(state=pl.lit("No motion"))
    assert kinds(join(log.with_columns(state=pl.lit("on")), status)) == ["inactivity"]


def test_a_marked_hospital_stay_does_not_delay_the_next_alert():
    log, marked = (
        without(silent_after("거실"), at(30, 10), at(33, 10)),
        table("person date\np1 2026-03-31\np1 2026-04-03"),
    )
    assert detect(log, false_alerts=marked)["raised_at"][-1] <= at(35, 16)


@pytest.mark.parametrize("name", ["events", "heartbeats"])
def test_a_row_from_a_clock_set_ahead_makes_no_silence(name):
    given = {"events": HOME, "heartbeats": heartbeats()}
    given[name] = join(given[name], rows("거실", 25_000, [9]))
    found, notes = noted(detect, **given)
    assert found.is_empty()
    assert f"{name}: left out 1 row dated in the future" in notes
