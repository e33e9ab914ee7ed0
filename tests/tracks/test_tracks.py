from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from rows import noted, refusal, seoul

import dolbom
from dolbom import geo
from dolbom.tracks import Settings, clean, wandering

NINE, HOME = seoul(2024, 1, 5, 9), (37.5, 127.0)
ZONE = pl.DataFrame({"person": "a", "lat": [HOME[0]], "lon": HOME[1], "radius_m": 100})


def fixes(seconds, east_m, north_m=0.0, person="a", **more):
    lat, lon = np.broadcast_arrays(*geo.moved(*HOME, east_m=east_m, north_m=north_m))
    times = [NINE + timedelta(seconds=int(s)) for s in seconds]
    return pl.DataFrame({"person": person, "time": times, "lat": lat.copy(), "lon": lon.copy(), **more})


def seconds(table, column="time"):
    return (table[column] - NINE).dt.total_seconds().to_list()


def test_a_pause_of_ten_minutes_starts_a_new_track():
    assert clean(fixes([0, 540, 1140], [0, 50, 60]))["track"].to_list() == [0, 0, 1]


def test_a_jump_of_100_m_starts_a_new_track():
    assert clean(fixes([0, 60, 120], [0, 99, 200]))["track"].to_list() == [0, 0, 1]


def test_a_fix_reached_at_over_120_kmh_is_dropped():
    assert seconds(clean(fixes([0, 1, 2], [0, 34, 60]), steps=["speed"])) == [0, 2]


def test_a_fix_under_5_m_from_the_last_one_kept_is_dropped():
    assert seconds(clean(fixes([0, 1, 2, 3], [0, 3, 6, 9]), steps=["near"])) == [0, 2]


@pytest.mark.parametrize(("angle", "kept"), [(44, [0, 120]), (46, [0, 60, 120])])
def test_a_turn_of_45_degrees_or_sharper_is_dropped(angle, kept):
    east, north = 50 * np.cos(np.radians(angle)), 50 * np.sin(np.radians(angle))
    assert seconds(clean(fixes([0, 60, 120], [50, 0, east], [0, 0, north]), steps=["angle"])) == kept


def test_fixes_outside_the_area_are_dropped_and_counted():
    tracks, notes = noted(clean, fixes([0, 60], [0, 5000]), settings=Settings(area=(37, 126, 38, 127.01)))
    assert seconds(tracks) == [0]
    assert "dropped 1 of 2 fixes. By step: range 1" in notes


def test_a_stop_loses_its_middle_and_keeps_its_front_and_back():
    turn = np.arange(60)
    east = np.r_[np.arange(-300, -10, 10), 8 * np.cos(turn), np.arange(20, 300, 10)]
    north = np.r_[np.zeros(29), 8 * np.sin(turn), np.zeros(28)]
    kept = seconds(clean(fixes(range(len(east)), east, north), steps=["seq-dbscan"]))
    assert not set(range(35, 83)) & set(kept)
    assert {*range(29), *range(89, 117)} <= set(kept)


def test_a_way_walked_again_and_again_is_not_a_cluster():
    east = np.tile(np.r_[np.arange(0, 600, 6), np.arange(600, 0, -6)], 3)
    assert len(clean(fixes(range(len(east)), east), steps=["seq-dbscan"])) >= len(east) - 5 * 10
    assert (
        len(clean(fixes(range(len(east)), east), steps=["seq-dbscan"], settings=Settings(window=1000))) < len(east) / 2
    )


def test_no_fixes_one_fix_and_the_date_line():
    assert clean(fixes([0], [0]).clear()).columns == ["person", "track", "time", "lat", "lon"]
    assert len(clean(fixes([0], [0]))) == 1
    assert clean(fixes([0, 60], [0, 0]).with_columns(lon=pl.Series([179.9998, -179.9998])))["track"].to_list() == [0, 0]


@given(st.integers(0, 10**6))
def test_neither_row_order_nor_other_people_change_a_track(seed):
    rng = np.random.default_rng(seed)
    one, other = (
        fixes(rng.integers(0, 9, 200).cumsum(), *rng.normal(0, 6, (2, 200)).cumsum(1), person=p) for p in "ba"
    )
    mixed = pl.concat([one, other]).sample(fraction=1, shuffle=True, seed=seed)
    assert_frame_equal(clean(mixed).filter(person="b"), clean(one))


def test_an_outing_is_one_finding_raised_by_its_second_fix_outside():
    found = wandering(fixes([0, 60, 120, 180, 240], [0, 150, 400, 200, 0]), ZONE)
    assert [seconds(found, column) for column in ("start", "raised_at", "end")] == [[60], [120], [180]]
    assert dolbom.in_words(found)["reason"][0] == (
        "Outside from 01-05 09:01, up to 400 m from the centre of the zone (radius 100 m) · back at 01-05 09:04"
    )


def test_neither_a_spike_nor_a_vague_fix_is_an_outing():
    assert wandering(fixes([0, 60, 120], [0, 900, 0]), ZONE).is_empty()
    assert wandering(fixes([0, 60, 120], [0, 300, 300], accuracy_m=[5, 500, 500]), ZONE).is_empty()


def test_someone_already_outside_is_raised():
    assert "no return on record" in dolbom.in_words(wandering(fixes([0, 60], [500, 520]), ZONE))["reason"][0]


def test_one_fix_outside_and_then_silence_is_raised_once_the_silence_is_known():
    last = fixes([0, 60], [0, 500])
    assert wandering(last, ZONE).is_empty()
    assert seconds(wandering(last, ZONE, until=NINE + timedelta(hours=1)), "raised_at") == [60 + 900]


def test_a_return_after_a_night_with_the_phone_off_is_on_record():
    assert "back at 01-06 05:00" in dolbom.in_words(wandering(fixes([0, 60, 72_000], [500, 520, 0]), ZONE))["reason"][0]


def test_any_of_a_persons_zones_is_safe():
    second = fixes([0], [1000]).select("person", "lat", "lon", radius_m=pl.lit(100, pl.Int64))
    assert wandering(fixes([0, 60], [1000, 1010]), pl.concat([ZONE, second], how="vertical_relaxed")).is_empty()


@given(st.integers(0, 10**6), st.integers(0, 30_000))
def test_later_fixes_do_not_change_what_was_raised(seed, cut):
    rng = np.random.default_rng(seed)
    walk, until = fixes(rng.exponential(500, 60).cumsum(), rng.normal(0, 150, 60)), NINE + timedelta(seconds=cut)
    whole = wandering(walk, ZONE, until=NINE + timedelta(1)).filter(pl.col("raised_at") <= until)
    early = wandering(walk.filter(pl.col("time") <= until), ZONE, until=until)
    assert whole.select("start", "raised_at").rows() == early.select("start", "raised_at").rows()


def test_zones_that_fit_nobody_are_refused():
    walk = fixes([0], [0]).with_columns(lat=51.5, lon=-0.1)
    assert "same person ids" in refusal(wandering, walk, ZONE.with_columns(person=pl.lit("b")))
    assert "look swapped" in refusal(wandering, walk, ZONE.with_columns(lat=-0.1, lon=51.5))
