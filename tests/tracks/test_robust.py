from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paths import DAY, HOUR, NINE, fixes, from_home, length, seconds, walk
from polars.testing import assert_frame_equal
from rows import refusal

import dolbom
from dolbom.tracks import Settings, clean, places, stays, wandering

C = pl.col
ERRAND = [(0, 0), (HOUR, 0), (HOUR + 900, 1000), (2 * HOUR, 1000), (2 * HOUR + 900, 0), (4 * HOUR, 0)]


@pytest.mark.parametrize("every", [1, 30, 600])
def test_an_errand_is_three_stays_and_its_true_length_at_any_rate(every):
    day = walk(*ERRAND, every=every, noise_m=5)
    found = stays(day)
    assert from_home(found) == pytest.approx([0, 1000, 0], abs=10)
    assert seconds(found, "start") == pytest.approx([0, HOUR + 900, 2 * HOUR + 900], abs=max(every, 40))
    assert seconds(found, "end") == pytest.approx([HOUR, 2 * HOUR, 4 * HOUR], abs=max(every, 40))
    assert length(clean(day)) == pytest.approx(2000, rel=0.15 if every == 1 else 0.04)


@pytest.mark.parametrize(("every", "noise_m"), [(1, 5), (60, 20), (600, 10)])
def test_a_phone_on_a_table_goes_nowhere(every, noise_m):
    night = walk((0, 0), (8 * HOUR, 0), every=every, noise_m=noise_m)
    assert len(stays(night)) == 1
    assert length(clean(night)) == 0
    assert wandering(night).is_empty()


def test_a_way_out_and_back_with_no_halt_is_kept():
    tracks = clean(walk((0, 0), (HOUR, 0), (HOUR + 150, 200), (HOUR + 300, 0), (2 * HOUR, 0)))
    assert from_home(tracks).max() > 180


def test_one_fix_away_on_a_slow_phone_is_a_trip_but_on_a_quick_one_a_spike():
    east = [0, 0, 0, 500, 0, 0, 0]
    assert from_home(clean(fixes(np.arange(7) * 600, east))).max() > 450
    assert clean(fixes(np.arange(7) * 5, east), explain=True)["dropped_by"][3] == "spike"


def test_a_slow_stroll_is_not_a_stay():
    for every in (5, 600):
        assert stays(walk((0, 0), (2 * HOUR, 3000), every=every)).is_empty()


def test_vague_fixes_are_used_only_where_they_say_something_new():
    still = fixes(np.arange(5) * 400, [0, 0, 700, 700, 0], accuracy_m=[10, 10, 1000, 1000, 10])
    assert clean(still, explain=True)["dropped_by"].to_list() == [None, "stay", "accuracy", "accuracy", None]
    train = walk((0, 0), (HOUR, 60_000), every=300, accuracy_m=1500)
    assert length(clean(train)) == pytest.approx(60_000, rel=0.02)


def test_a_silence_is_spent_where_it_began_less_the_way_to_where_it_ended():
    day = pl.concat([walk((0, -600), (500, 0), noise_m=0), walk((2 * HOUR, 360), (2 * HOUR + 500, 960), noise_m=0)])
    assert seconds(stays(day), "end") == pytest.approx([2 * HOUR - 300], abs=2)


def test_the_shortest_stay_can_be_chosen():
    day = walk((0, 0), (400, 500), (580, 500), (980, 1000))
    assert [len(stays(day, min_duration=timedelta(minutes=n))) for n in (2, 5)] == [1, 0]
    assert "above zero" in refusal(stays, day, min_duration=timedelta(0))


def test_a_stale_first_fix_makes_no_stay_and_no_journey():
    day = walk((0, 0), (HOUR, 0))
    for east in (0, 30_000):
        given = pl.concat([fixes([-21 * DAY], [east]), day])
        assert_frame_equal(stays(given), stays(day))
        assert_frame_equal(clean(given), clean(day))


def test_no_fixes_and_one_fix():
    for few in (fixes([0], [0]).clear(), fixes([0], [0])):
        assert [len(result(few)) for result in (clean, stays, places, wandering)] == [len(few), 0, 0, 0]


def test_the_date_line_is_no_distance():
    day = walk(*ERRAND)
    shifted = day.with_columns(lon=(C("lon") + 52.99999 + 180) % 360 - 180)
    assert stays(shifted)["start"].equals(stays(day)["start"])
    assert length(clean(shifted)) == pytest.approx(length(clean(day)), abs=1)
    assert clean(shifted)["lon"].abs().is_between(179.9, 180).all()


def test_the_hour_that_the_clock_repeats_is_read_in_the_order_written():
    start = pl.datetime(2023, 11, 5, 7, 30, time_zone="UTC").dt.convert_time_zone("America/Los_Angeles")
    day = walk(*ERRAND, every=60).with_columns(time=start + (C("time") - NINE))
    on_the_wall = day.with_columns(C("time").dt.to_string("%Y-%m-%d %H:%M:%S"))
    assert_frame_equal(stays(dolbom.read(on_the_wall, "fixes", tz="America/Los_Angeles")), stays(day))


def test_an_area_applies_to_the_default_method_too():
    explained = clean(walk(*ERRAND), settings=Settings(area=(37, 126, 38, 127.005)), explain=True)
    assert from_home(explained.filter(C("dropped_by").is_null())).max() < 450
    assert "range" in explained["dropped_by"]


def messy(seed, person):
    rng = np.random.default_rng(seed)
    moving = (rng.random(20) < 0.5).repeat(20)
    east, north = (rng.normal(0, 40, (2, 400)) * moving).cumsum(1) + rng.standard_t(2, (2, 400)) * 5
    waits = rng.choice([0, 1, 30, 60, 4000], 400, p=[0.1, 0.2, 0.4, 0.28, 0.02])
    return fixes(waits.cumsum(), east, north, person, accuracy_m=rng.choice([-1, 5, 5, 30, 900.0], 400))


@given(st.integers(0, 10**6), st.sampled_from([clean, stays, places, wandering]))
def test_neither_row_order_nor_other_people_change_a_result(seed, result):
    one = messy(seed, "b")
    mixed = pl.concat([one, messy(seed + 1, "a")]).sample(fraction=1, shuffle=True, seed=seed)
    assert_frame_equal(result(mixed).filter(person="b"), result(one), check_exact=True)


@given(st.integers(0, 10**6))
def test_output_keeps_within_the_inputs_times_and_accounts_for_every_fix(seed):
    given = messy(seed, "a")
    first, last = given["time"].min(), given["time"].max()
    assert len(clean(given, explain=True)) == len(given)
    times, edges = clean(given)["time"], stays(given).select(pl.concat_list("start", "end").explode()).to_series()
    for moments in (times, edges.drop_nulls()):
        assert moments.is_between(first, last).all()
        assert (moments.diff().drop_nulls() > timedelta(0)).all()


def test_batches_on_several_cores_give_each_person_their_own_result():
    people = [
        walk((0, 0), (9 * HOUR, 0), (12 * HOUR, 9000), every=1, seed=n, person=name) for n, name in enumerate("cab")
    ]
    for result in (clean, stays):
        assert_frame_equal(
            result(pl.concat(people)), pl.concat(map(result, people)).sort("person", maintain_order=True)
        )


def test_a_first_visit_of_over_a_day_is_not_stale():
    assert len(stays(fixes([0, 30 * HOUR, 31 * HOUR], [0, 0, 9000]))) == 1


def test_far_spikes_in_two_directions_do_not_move_a_stay():
    east, north = np.zeros((2, 100))
    east[50], north[51] = 60_000, 60_000
    assert from_home(stays(fixes(np.arange(100) * 10, east, north))) == pytest.approx([0], abs=0.1)


def test_a_battery_that_runs_out_on_the_way_makes_no_stay():
    day = pl.concat([walk((0, 0), (800, 900)), walk((20 * HOUR, 0), (21 * HOUR, 0))])
    assert seconds(stays(day), "start") == [20 * HOUR]
