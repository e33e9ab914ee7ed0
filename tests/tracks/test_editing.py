from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from paths import NINE, fixes, seconds, walk
from polars.testing import assert_frame_equal
from rows import refusal

from dolbom.tracks import clean, compare, edit

C = pl.col
TWO_TRACKS = fixes([0, 10, 20, 30, 40, 1000, 1010], np.arange(7) * 12)


def log(*edits):
    return pl.DataFrame(
        [{"person": "a", "action": action, "time": NINE + timedelta(seconds=at)} for action, at in edits]
    )


@pytest.mark.parametrize(
    ("edits", "tracks"),
    [
        ([("delete_point", 20)], [[0, 10, 30, 40], [1000, 1010]]),
        ([("delete_before", 20)], [[30, 40], [1000, 1010]]),
        ([("delete_after", 20)], [[0, 10], [1000, 1010]]),
        ([("delete_set", 20)], [[1000, 1010]]),
        ([("split", 20)], [[0, 10], [20, 30, 40], [1000, 1010]]),
        ([("split", 20), ("delete_set", 0), ("delete_after", 1010)], [[20, 30, 40], [1000]]),
    ],
)
def test_each_action_works_on_the_selected_fixs_track(edits, tracks):
    edited = edit(TWO_TRACKS, log(*edits))
    assert [seconds(edited.filter(track=n)) for n in range(edited["track"].max() + 1)] == tracks


def test_cleaned_tracks_keep_their_own_cuts():
    assert (
        seconds(edit(TWO_TRACKS.with_columns(track=pl.Series([0, 0, 1, 1, 1, 1, 1])), log(("delete_set", 0))))[0] == 20
    )


def test_an_edit_of_a_fix_that_is_not_there_is_refused():
    assert "a has no fix at 2024-01-05T09:00:15+09:00" in refusal(edit, TWO_TRACKS, log(("split", 15)))


def test_orders_are_compared_by_the_edits_still_needed():
    east = np.arange(12) * 12.0
    east[[0, 1, 6]] += 900
    given = fixes(np.arange(12) * 10, east)
    edits = log(("delete_before", 10), ("delete_point", 60))
    by_log = compare(given, ["time", "far", "time,angle"], log=edits)
    assert by_log.select("fixes", "tracks", "edits", "delete_set", "delete_before", "good_fixes").rows()[:2] == [
        (12, 1, 2, 0, 1, 9),
        (12, 4, 2, 2, 0, 9),
    ]
    assert_frame_equal(compare(given, ["time", "far", "time,angle"], reference=edit(given, edits)), by_log)


def test_the_default_comparison_has_robust_and_the_papers_orders():
    found = compare(walk((0, 0), (900, 0), (1500, 700), every=2))
    assert found.columns == ["order", "fixes", "tracks", "km"]
    assert found["order"].to_list()[:: len(found) - 1] == ["robust", "range,time,far,speed,near,seq-dbscan,angle"]


def test_fixes_that_cleaning_dropped_do_not_come_back():
    day, nothing = walk((0, 0), (900, 0), (1500, 700)), log(("split", 0))
    assert_frame_equal(edit(clean(day, explain=True), nothing), clean(day))
