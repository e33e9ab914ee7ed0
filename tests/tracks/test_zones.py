import json
from datetime import timedelta

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from paths import DAY, HOME, HOUR, NINE, fixes, seconds, spot, walk
from polars.testing import assert_frame_equal
from rows import noted, refusal

import dolbom
from dolbom.tracks import wandering

C = pl.col
ZONE = pl.DataFrame({"person": "a", "lat": [HOME[0]], "lon": HOME[1], "radius_m": 100})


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
    assert whole.select("kind", "start", "raised_at").rows() == early.select("kind", "start", "raised_at").rows()


def test_zones_that_fit_nobody_are_refused():
    walk = fixes([0], [0]).with_columns(lat=51.5, lon=-0.1)
    assert "same person ids" in refusal(wandering, walk, ZONE.with_columns(person=pl.lit("b")))
    assert "look swapped" in refusal(wandering, walk, ZONE.with_columns(lat=-0.1, lon=51.5))


def test_a_very_vague_fix_must_be_out_by_twice_its_error():
    assert wandering(fixes([0, 60, 120], [0, 800, 800], accuracy_m=[5, 600, 600]), ZONE).is_empty()
    assert len(wandering(fixes([0, 60, 120], [0, 1400, 1400], accuracy_m=[5, 600, 600]), ZONE)) == 1


def test_an_indoor_fix_at_home_ends_an_outing_from_a_small_zone():
    found = wandering(fixes([0, 60, 120], [300, 300, 0], accuracy_m=[5, 5, 65]), ZONE.with_columns(radius_m=50))
    assert "back at" in dolbom.in_words(found)["reason"][0]


def test_a_stale_first_fix_from_elsewhere_is_no_outing():
    assert wandering(fixes([-21 * DAY, 0, 60], [9000, 0, 0]), ZONE).is_empty()


def test_a_polygon_is_left_at_its_edge(file):
    ring = [
        [spot(*corner)[axis] for axis in ("lon", "lat")] for corner in [(-50, -50), (900, -50), (900, 50), (-50, 50)]
    ]
    shape = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
    zones = dolbom.read(
        file(json.dumps({"type": "Feature", "properties": {}, "geometry": shape}), "z.geojson"), "zones"
    )
    assert wandering(walk((0, 0), (800, 850)), zones).is_empty()
    found = wandering(walk((0, 400), (200, 400, 200), noise_m=0), zones)
    assert seconds(found, "start")[0] in (50, 60)
    assert "up to 150 m beyond the edge" in dolbom.in_words(found)["reason"][0]


def errands(days, far_m, first=0):
    legs = [(0, 0), (HOUR, 0), (2 * HOUR, far_m), (3 * HOUR, far_m), (4 * HOUR, 0), (9 * HOUR, 0)]
    return pl.concat(
        walk(*((day * DAY + at, east) for at, east in legs), every=120) for day in range(first, first + days)
    )


def test_with_no_zone_a_range_is_learnt_from_earlier_days():
    assert wandering(errands(10, 1000)).is_empty()
    found = wandering(pl.concat([errands(10, 1000), errands(1, 3000, first=10)]))
    assert found["kind"].to_list() == ["left_zone"]
    assert 2000 <= json.loads(found["reason"][0])["far"]["radius_m"] <= 2030


def test_one_long_trip_does_not_widen_the_range():
    days = [errands(3, 1000), errands(1, 30_000, first=3), errands(5, 1000, first=4), errands(1, 3000, first=9)]
    assert [start // DAY for start in seconds(wandering(pl.concat(days)), "start")] == [9]


def test_someone_whose_range_is_not_yet_learnt_is_named():
    found, notes = noted(wandering, errands(3, 5000))
    assert found.is_empty()
    assert "did not check whether 1 person left a zone (a)" in notes


def test_the_range_does_not_grow_over_someone_who_is_missing():
    gone = walk((10 * DAY, 0), (10 * DAY + 2 * HOUR, 5000), (14 * DAY, 5000), every=600)
    found = dolbom.in_words(wandering(pl.concat([errands(10, 1000), gone])).filter(kind="left_zone"))
    assert "no return on record" in found["reason"].item()


def test_of_two_fixes_at_one_moment_only_the_better_is_judged():
    away, home = walk((0, 0), (900, 900), accuracy_m=5), walk((0, 0), (900, 0), accuracy_m=90)
    assert_frame_equal(wandering(pl.concat([away, home]), ZONE), wandering(away, ZONE))


def test_a_tower_guess_and_an_impossible_last_fix_are_not_outings():
    assert wandering(fixes([0, 60, 120, 180], [0, 900, 900, 0]), ZONE).is_empty()
    assert len(wandering(fixes([0, 60, 120, 180], [0, 900, 1800, 0]), ZONE)) == 1
    assert wandering(fixes([0, 60, 120], [0, 0, 4000]), ZONE, until=NINE + timedelta(1)).is_empty()


def test_an_absence_is_dated_from_its_start_across_a_long_silence():
    found = wandering(fixes([0, 600, 660, DAY, DAY + 60], [0, 500, 560, 900, 900]), ZONE)
    assert [reason[:24] for reason in dolbom.in_words(found)["reason"]] == ["Outside from 01-05 09:10"] * 2
