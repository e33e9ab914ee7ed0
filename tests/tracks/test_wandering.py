import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paths import DAY, HOUR, MINUTE, NINE, fixes, seconds, walk
from polars.testing import assert_frame_equal
from scipy.signal import lfilter

from dolbom.tracks import wandering

C = pl.col


def on_foot(points, start=0, **more):
    """At a metre a second, after an hour at the first point."""
    points = np.array(points, float)
    when = start + np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    return walk((start - HOUR, *points[0]), *np.column_stack([when, points]), **more)


def what(found):
    return [json.loads(reason)["key"].removeprefix("reason.") for reason in found["reason"]]


HEADINGS = np.random.default_rng(1).uniform(0, 2 * np.pi, 40)
PATHS = {
    "pacing": [(0, 0), (70, 0)] * 14,
    "lapping": [(0, 0), (60, 0), (60, 60), (0, 60)] * 8,
    "random": 50 * np.column_stack([np.cos(HEADINGS), np.sin(HEADINGS)]).cumsum(axis=0),
}


@pytest.mark.parametrize("pattern", PATHS)
@pytest.mark.parametrize("every", [1, 10, 30])
def test_each_pattern_is_one_finding_within_a_quarter_of_an_hour(pattern, every):
    found = wandering(on_foot(PATHS[pattern], every=every))
    assert (found["kind"].to_list(), what(found)) == (["wandering"], [pattern])
    assert 0 < seconds(found, "raised_at")[0] <= 15 * MINUTE


def test_errands_and_bus_rides_are_not_wandering():
    there_and_back = on_foot([(0, 0), (200, 0), (200, 200), (200, 0), (0, 0)])
    round_the_block = on_foot([(0, 0), (200, 0), (200, 200), (0, 200), (0, 0)])
    loops = [(n * 60, *corner) for n, corner in enumerate([(0, 0), (400, 0), (400, 400), (0, 400)] * 10)]
    for path in (there_and_back, round_the_block, walk(*loops)):
        assert wandering(path).is_empty()


def nights(out_on, days=6):
    """An errand each morning, and on some nights a walk at two o'clock."""
    corners = []
    for day in range(days):
        for start in [0, 17 * HOUR][: 1 + (day in out_on)]:
            corners += [(day * DAY + start + at, east) for at, east in ((0, 0), (500, 450), (1000, 0))]
    return walk((-HOUR, 0), *corners, (days * DAY, 0), every=60)


def test_walking_off_at_night_is_found_night_after_night_unless_it_is_a_habit():
    found = wandering(nights({4, 5}))
    assert what(found) == ["odd_hour", "odd_hour"]
    assert seconds(found, "raised_at")[0] - 4 * DAY - 17 * HOUR <= 10 * MINUTE
    assert wandering(nights(range(6))).is_empty()


@given(st.integers(0, 5000))
def test_later_fixes_do_not_change_what_was_raised(cut):
    start = 8 * DAY + 17 * HOUR
    far = on_foot([*PATHS["pacing"], (2500, 0)], start=start, every=20).filter(
        C("time") >= NINE + timedelta(seconds=start)
    )
    whole = pl.concat([nights(set(), 9).filter(C("time") < far["time"][0]), far])
    until, causal = far["time"][0] + timedelta(seconds=cut), ["kind", "start", "raised_at"]
    found = wandering(whole)
    assert what(found) == ["pacing", "odd_hour", "left_zone"]
    assert_frame_equal(
        wandering(whole, until=until).select(causal), found.filter(C("raised_at") <= until).select(causal)
    )


def test_an_errand_through_alleys_or_back_for_a_wallet_is_not_wandering():
    alleys = [(0, 0), (60, 0), (60, 70), (130, 70), (130, 160), (180, 160)]
    assert wandering(on_foot(alleys + alleys[-2::-1])).is_empty()
    assert wandering(on_foot([(0, 0), (200, 0), (0, 0), (900, 0)])).is_empty()


def test_indoor_drift_is_not_wandering():
    steps = np.random.default_rng(0).normal(0, 15 * np.sqrt(1 - 0.85**2), (2, DAY // 10))
    assert wandering(fixes(range(0, DAY, 10), *lfilter([1], [1, -0.85], steps), accuracy_m=22)).is_empty()


def test_laps_of_a_whole_block_are_found_in_the_longer_window():
    assert what(wandering(on_foot([(0, 0), (200, 0), (200, 200), (0, 200)] * 5))) == ["lapping"]


def test_sitting_out_all_night_is_found_on_a_slow_phone():
    evening = 6 * DAY + 12 * HOUR
    out = walk((evening, 0), (evening + 600, 400), (evening + 9 * HOUR, 400), every=600)
    assert what(wandering(pl.concat([nights(set()), out]))) == ["odd_hour"]
