import pickle
from datetime import timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from paths import DAY, HOME, HOUR, MINUTE, NINE, fixes, seconds, spot, walk
from polars.testing import assert_frame_equal
from rows import noted, refusal

import dolbom
from dolbom.tracks import Checkpoint, HistoryNeeded, checkpoint, checkpoints, wandering

C = pl.col
ZONE = pl.DataFrame({"person": "a", "lat": [HOME[0]], "lon": HOME[1], "radius_m": 250.0})
STRIP = [spot(*corner) for corner in [(100, -60), (900, -60), (900, 60), (100, 60), (100, -60)]]
STREET = pl.DataFrame(
    {"person": ["*"], "polygon": "POLYGON ((" + ", ".join("{lon} {lat}".format(**it) for it in STRIP) + "))"}
)


def activity(rng, day):
    """Something that a resident does, as corners in metres from home and the seconds spent at the last of them.

    They go farther as the weeks pass, so that they keep leaving the range that has been learnt.
    """
    match rng.choice(["errand", "pacing", "laps", "block", "trip"], p=[0.37, 0.25, 0.2, 0.13, 0.05]):
        case "errand":
            return [rng.normal(0, 200, 2) * 1.07**day], rng.uniform(0, 2 * HOUR)
        case "pacing":
            return [(0, 0), (70, 0)] * rng.integers(8, 30), 0
        case "laps":
            return [(0, 0), (60, 0), (60, 60), (0, 60)] * rng.integers(4, 16), 0
        case "block":
            return [(0, 0), (200, 0), (200, 200), (0, 200)] * rng.integers(3, 7), 0
        case "trip":
            return [rng.normal(0, 500, 2) * 1.1**day], rng.uniform(DAY, 3 * DAY)


def life(seed, days=40):
    """Weeks of outings at all hours, on a phone that changes its rate, lapses, leaps and is sometimes vague."""
    rng = np.random.default_rng(seed)
    route = [(0, 0, 0)]
    while route[-1][0] < days * DAY:
        route.append((route[-1][0] + rng.exponential(7 * HOUR), 0, 0))
        corners, pause = activity(rng, min(route[-1][0] // DAY, 35))
        for n, corner in enumerate([*corners, (0, 0)]):
            time, *here = route[-1]
            if n == len(corners):
                time += pause
                route.append((time, *here))
            route.append((time + np.hypot(*np.subtract(corner, here)), *corner))
    when, east, north = np.array(route).T

    spells = []
    start = 0
    while start < days * DAY:
        every = rng.choice([4, 30, 60, 120, 600], p=[0.15, 0.4, 0.25, 0.15, 0.05])
        spells.append(np.arange(start, start + every * rng.integers(50, 500), every))
        start = spells[-1][-1] + (rng.integers(HOUR, 30 * HOUR) if rng.random() < 0.15 else 1)
    at = np.concatenate(spells)
    noise = rng.normal(0, rng.uniform(2, 9), (2, len(at))) + rng.normal(0, 900, (2, len(at))) * (
        rng.random(len(at)) < 0.002
    )
    accuracy = rng.choice([0.0, 6.0, 12.0, 400.0], len(at), p=[0.2, 0.5, 0.27, 0.03])
    return fixes(at, np.interp(at, when, east) + noise[0], np.interp(at, when, north) + noise[1], accuracy_m=accuracy)


def stored(made):
    return {person: Checkpoint.from_bytes(it.to_bytes()) for person, it in made.items()}


def between(log, after, until):
    return log.filter(C("time") > after, C("time") <= until)


def moments(log, found, seed, count):
    """Random moments in order: some anywhere, and most around the findings, where there is most to remember."""
    rng = np.random.default_rng(seed)
    anywhere = rng.choice(log["time"].to_list(), count // 3)
    edges = rng.choice([*found["start"], *found["raised_at"], *found["end"]], count - len(anywhere))
    return sorted({*anywhere, *(it + timedelta(seconds=int(rng.choice([-300, -1, 0, 5, 100]))) for it in edges)})


def assert_resuming_changes_nothing(log, zones, stops):
    """Go from stop to stop with only the fixes between them. Returns how often history was asked for."""
    state = stored(checkpoint(log, zones, until=stops[0]))
    asked = 0
    for after, until in pairwise(stops):
        whole = wandering(log, zones, until=until)
        recent = between(log, after, until)
        try:
            resumed = wandering(recent, zones, until=until, checkpoints=state)
        except HistoryNeeded:
            asked += 1
            state = stored(checkpoint(log, zones, until=until))
            continue
        could_change = whole.filter((C("end") > after) | (C("raised_at") > after))
        was_ongoing = wandering(log, zones, until=after).filter("ongoing")
        required = [*could_change.rows(), *whole.join(was_ongoing, ["person", "kind", "start"], how="semi").rows()]
        assert set(required) <= set(resumed.rows()) <= set(whole.rows())
        assert resumed.schema == whole.schema
        assert not resumed.is_duplicated().any()
        state = stored(checkpoint(recent, zones, checkpoints=state))
    # What no finding has shown yet, such as the jitter, is the same too.
    at_once = checkpoint(log, zones, until=stops[-1])
    assert {person: it.to_bytes() for person, it in state.items()} == {
        person: it.to_bytes() for person, it in at_once.items()
    }
    return asked


def reasons(found):
    return set(found["reason"].str.json_path_match("$.key").str.strip_prefix("reason."))


@pytest.mark.parametrize("seed", [0, 2])
@pytest.mark.parametrize("zones", ["none", "circle", "circle and polygon"])
def test_stopping_and_resuming_changes_no_finding(seed, zones):
    both = pl.concat([ZONE, dolbom.read(STREET, "zones")], how="diagonal")
    given = {"none": None, "circle": ZONE, "circle and polygon": both}[zones]
    log = life(seed)
    found = wandering(log, given)
    assert reasons(found) >= {"left_zone_and_back", "odd_hour", "pacing", "lapping"}
    asked = assert_resuming_changes_nothing(log, given, moments(log, found, seed, 30))
    assert asked <= (2 if given is None else 0)


def test_resuming_at_every_fix_of_a_night_walk_changes_no_finding():
    days = walk((0, 0), (4 * DAY + 16 * HOUR, 0), every=600)
    start = 4 * DAY + 17 * HOUR
    to_and_fro = [(start + 400 + 70 * n, 400 + 70 * (n % 2)) for n in range(20)]
    night = walk((start, 0), *to_and_fro, (start + 2200, 0), every=25)
    log = pl.concat([days, night])
    assert reasons(wandering(log, ZONE)) == {"left_zone_and_back", "odd_hour", "pacing"}
    assert assert_resuming_changes_nothing(log, ZONE, night["time"].to_list()) == 0


@pytest.mark.parametrize("with_zones", [True, False])
def test_stopping_and_resuming_real_tracks_changes_no_finding(shared, with_zones):
    log = dolbom.read(shared / "tracks/geolife/fixes.csv.gz", "fixes", tz="Asia/Shanghai")
    log = log.filter(C("person").is_in(["3", "5", "9"]))
    zones = log.group_by("person").agg(C("lat", "lon").median(), radius_m=800.0) if with_zones else None
    found = wandering(log, zones)
    assert set(found["kind"]) == {"left_zone", "wandering"}
    stops = moments(log, found, 0, 30)
    assert assert_resuming_changes_nothing(log, zones, stops) == (0 if with_zones else 2)  # moves of home


def test_an_absence_of_days_keeps_its_start_across_lapses_and_reports_the_return():
    away = fixes([0, 600, 660, DAY, DAY + 60, 3 * DAY, 3 * DAY + 60], [0, 500, 560, 900, 900, 700, 700])
    state = stored(checkpoint(away, ZONE))
    still_out = wandering(away.clear(), ZONE, checkpoints=state)
    assert seconds(still_out, "raised_at") == [660, DAY + 60, 3 * DAY + 60]
    assert still_out["ongoing"].all()
    back = fixes([4 * DAY], [0])
    found = wandering(back, ZONE, checkpoints=state)
    assert not found["ongoing"].any()
    assert_frame_equal(found, wandering(pl.concat([away, back]), ZONE))


def test_silence_after_the_checkpoint_confirms_a_fix_before_it():
    last = fixes([0, 60], [0, 500])
    found = wandering(last.clear(), ZONE, until=NINE + timedelta(hours=1), checkpoints=checkpoint(last, ZONE))
    assert seconds(found, "raised_at") == [60 + 15 * MINUTE]


def test_fixes_up_to_the_checkpoint_are_ignored_and_it_is_left_as_it_was():
    log = life(0, days=10)
    middle = log["time"][len(log) // 2]
    state = checkpoint(log, ZONE, until=middle)
    before = state["a"].to_bytes()
    assert (state["a"].since, state["a"].until) == (NINE, middle)
    found = wandering(log, ZONE, checkpoints=state)
    assert len(found)
    assert_frame_equal(found, wandering(log.filter(C("time") > middle), ZONE, checkpoints=state))
    assert state["a"].to_bytes() == before


def test_people_with_and_without_checkpoints_are_judged_together():
    a, b = (fixes([0, 60, 120], [0, 500, 560], person=person) for person in "ab")
    everyone = ZONE.with_columns(person=pl.lit("*"))
    found = wandering(pl.concat([a.tail(1), b]), everyone, checkpoints=checkpoint(a.head(2), everyone))
    assert found["person"].to_list() == ["a", "b"]
    assert_frame_equal(found, wandering(pl.concat([a, b]), everyone))


def test_a_checkpoint_does_not_grow_with_history():
    log = walk((0, 0), (200 * DAY, 0), every=120)
    after_a_month, at_the_end = (
        len(checkpoint(log, until=NINE + timedelta(days))["a"].to_bytes()) for days in (30, 200)
    )
    assert at_the_end == pytest.approx(after_a_month, rel=0.01)
    assert len(checkpoint(log, ZONE)["a"].to_bytes()) < 10_000


def test_history_is_needed_when_the_home_of_someone_with_no_zone_moves():
    log = pl.concat([walk((0, 0), (3 * DAY, 0), every=600), walk((3 * DAY + 1, 900), (9 * DAY, 900), every=600)])
    early = NINE + timedelta(days=4)
    with pytest.raises(HistoryNeeded) as needed:
        wandering(log, checkpoints=checkpoint(log, until=early))
    assert pickle.loads(pickle.dumps(needed.value)).people == ["a"]
    assert assert_resuming_changes_nothing(log, ZONE, [early, log["time"][-1]]) == 0


@pytest.mark.parametrize("change", ["wider zone", "no zone", "another clock", "earlier until"])
def test_history_is_needed_when_the_checkpoint_answers_another_question(change):
    log = fixes([0, 60, 120], [0, 500, 560])
    arguments = {"fixes": log, "zones": ZONE} | {
        "wider zone": {"zones": ZONE.with_columns(radius_m=900.0)},
        "no zone": {"zones": None},
        "another clock": {"fixes": log.with_columns(C("time").dt.convert_time_zone("Europe/Paris"))},
        "earlier until": {"until": NINE + timedelta(seconds=60)},
    }[change]
    with pytest.raises(HistoryNeeded):
        wandering(**arguments, checkpoints=checkpoint(log, ZONE))


def test_zones_are_still_checked_and_notes_still_given_with_a_checkpoint():
    log = fixes([0, 60], [0, 0])
    state = checkpoint(log, ZONE)
    with_a_bad_one = pl.concat([ZONE, ZONE.with_columns(person=pl.lit("b"), radius_m=-1.0)])
    assert "radius_m" in refusal(lambda: wandering(log, with_a_bad_one, checkpoints=state))
    london = log.with_columns(lat=51.5, lon=-0.1)
    swapped = ZONE.with_columns(lat=-0.1, lon=51.5)
    assert "look swapped" in refusal(lambda: wandering(log.clear(), swapped, checkpoints=checkpoint(london, swapped)))
    _, notes = noted(lambda: wandering(log.clear(), checkpoints=checkpoint(log)))
    assert "did not check whether 1 person left a zone (a)" in notes


def test_bytes_of_another_version_or_damaged_ones_give_none(monkeypatch):
    data = checkpoint(fixes([0, 60], [0, 500]), ZONE)["a"].to_bytes()
    assert Checkpoint.from_bytes(data).to_bytes() == data
    assert [Checkpoint.from_bytes(it) for it in (b"", b"something else entirely", data[:-1])] == [None] * 3
    monkeypatch.setattr(checkpoints, "FORMAT", checkpoints.FORMAT + 1)
    assert Checkpoint.from_bytes(data) is None
