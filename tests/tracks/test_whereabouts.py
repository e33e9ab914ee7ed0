import polars as pl
import pytest
from paths import DAY, HOUR, fixes, from_home, spot, walk
from polars.testing import assert_frame_equal
from rows import noted, refusal, table

import dolbom
from dolbom.tracks import flows, places, visits

C = pl.col
LEGS = [(-2 * HOUR, 0), (0, 0), (900, 1000), (10 * HOUR, 1000), (10 * HOUR + 900, 0), (12 * HOUR, 0)]
DAYS = pl.concat(walk(*((day * DAY + at, east) for at, east in LEGS), every=60) for day in range(3))


def test_home_is_where_days_begin_and_end():
    found = places(DAYS)
    assert found.select("rank", "home", "stays").rows() == [(1, True, 4), (2, False, 3)]
    assert from_home(found) == pytest.approx([0, 1000], abs=5)


def test_a_stay_is_a_visit_to_the_nearest_place_but_living_next_door_is_not():
    known = pl.DataFrame(
        [{"place": "next door", **spot(35)}, {"place": "hall", **spot(1020)}, {"place": "shop", **spot(1045)}]
    )
    found, notes = noted(visits, DAYS, known)
    assert found["place"].to_list() == ["hall"] * 3
    assert "left out 4 of 7 stays" in notes
    assert len(dolbom.risk.score(table("person\n a"), known, found, on="2024-01-07").places) == 3
    assert "no place has a position" in refusal(visits, DAYS, known.select("place"))


def test_flows_count_each_days_journeys_between_centres_or_polygons():
    centres = pl.DataFrame([{"region": "west", **spot(-200)}, {"region": "east", **spot(1200)}])
    boxes = [f"POLYGON(({a} 37, {b} 37, {b} 38, {a} 38, {a} 37))" for a, b in ((126, 127.005), (127.005, 128))]
    found = flows(DAYS, centres)
    assert found.head(2).select("origin", "destination", "flow").rows() == [("east", "west", 1), ("west", "east", 1)]
    assert len(dolbom.read(found, "flows")) == 6
    assert_frame_equal(flows(DAYS, pl.DataFrame({"region": ["west", "east"], "polygon": boxes})), found)


def test_a_stale_first_fix_is_not_home():
    assert_frame_equal(places(pl.concat([fixes([-30 * DAY], [9000]), DAYS.head(800)])), places(DAYS.head(800)))


def test_regions_may_mix_polygons_and_centres_but_not_share_a_name():
    west = "POLYGON((126 37, 127.005 37, 127.005 38, 126 38, 126 37))"
    regions = pl.DataFrame([{"region": "west", "polygon": west}, {"region": "east", **spot(1200)}])
    assert flows(DAYS, regions)["flow"].sum() == 6
    assert "different rows for the same region" in refusal(flows, DAYS, regions.with_columns(region=pl.lit("중앙동")))
