import json
from datetime import timedelta
from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from rows import noted, refusal

from dolbom import home
from dolbom.home import Settings
from dolbom.home.paper.detection import find
from dolbom.home.paper.timetable import actions, nursing_home
from dolbom.town.plan import DAY, HOUR, moments

detect = partial(home.detect, method="ae-lstm")

C = pl.col
QUICK = Settings(epochs=3)


@pytest.fixture(scope="module")
def events(town):
    """A home with a sleepless last night."""
    return town.tables["events"].filter(person=town.truth.filter(kind="insomnia")["person"][1])


@pytest.fixture(scope="module")
def found(events):
    return detect(events)


def test_a_sleepless_night_is_one_finding_raised_within_half_an_hour(events, found):
    night = found.filter(C("kind") == "insomnia", C("score") > 3).row(by_predicate=pl.lit(True), named=True)
    assert night["start"].date() == events["time"].max().date()
    assert 1 <= night["start"].hour <= night["end"].hour < 5
    assert night["raised_at"] - night["start"] < timedelta(minutes=30)


def test_a_reason_counts_the_rows_of_the_log(events, found):
    assert len(found)
    for start, end, kind, reason in found.select("start", "end", "kind", "reason").rows():
        said, minute = json.loads(reason), C("time").dt.truncate("1m")
        rows = events.filter(minute.is_between(start.replace(second=0), end))
        assert said["count"] == len(rows.filter(sensor=said["sensor"]) if kind == "repetition" else rows)


def test_later_data_does_not_change_what_was_raised(events, found):
    until = found["raised_at"].max()
    columns = ["kind", "start", "raised_at"]
    assert_frame_equal(detect(events, until=until).select(columns), found.select(columns))


def test_row_order_rest_events_and_other_homes_change_nothing(events, found):
    other = events.with_columns(C("time") + timedelta(hours=3), person=pl.lit("other"))
    at_rest = events.with_columns(state=pl.lit("OFF"))
    mixed = pl.concat([events, other, at_rest], how="diagonal").sample(fraction=1, shuffle=True, seed=0)
    assert_frame_equal(detect(mixed).remove(person="other"), found)


def test_nothing_reaches_the_lstm_past_a_closed_gate(events):
    assert detect(events, settings=Settings(gate=10, epochs=1)).is_empty()


def test_the_logs_own_labels_teach_the_lstm(events):
    at_noon = C("time").dt.hour() == 12
    found = detect(events.with_columns(label=pl.when(at_noon).then(pl.lit("불면"))), settings=Settings(gate=0))
    hours = found.filter(kind="insomnia")["raised_at"].dt.hour()
    assert len(hours) >= 3
    assert hours.is_between(11, 14).all()


def test_a_home_that_is_still_learning_is_counted(events):
    found, notes = noted(detect, events, learn_days=60)
    assert found.is_empty()
    assert "did not judge 1 home" in notes


def test_a_nearly_empty_log_with_a_new_sensor_is_no_fault(events):
    few = events.group_by(C("time").dt.date().alias("day")).head(1).drop("day").sort("time")
    renamed = few.with_columns(sensor=pl.when(pl.int_range(pl.len()) > 5).then(pl.lit("new")).otherwise("sensor"))
    assert detect(renamed, learn_days=1)["person"].is_in(events["person"].implode()).all()
    columns = ["person", "kind", "start", "end", "raised_at", "score", "reason", "ongoing", "cause"]
    assert detect(events.clear()).columns == columns


def test_an_unknown_method_is_refused(events):
    assert "ae-lstm" in refusal(detect, events, method="magic")


def test_bad_settings_are_refused():
    assert "Use one of: single, stacked, denoising" in refusal(Settings, autoencoder="variational")
    assert "group: 0 is below 1" in refusal(Settings, group=0)
    assert "layers: 0 is below 1" in refusal(Settings, layers=(8, 0))


def test_a_code_too_narrow_to_restore_normal_logs_lets_more_through_the_gate(events, found):
    assert len(detect(events, settings=Settings(layers=(1,)))) > len(found)


def test_a_reason_sums_the_count_column(events):
    ones, threes = (detect(events.with_columns(count=pl.lit(n)), settings=QUICK) for n in (1, 3))
    counts = [found["reason"].str.json_path_match("$.count").cast(int) for found in (ones, threes)]
    assert len(ones)
    assert (3 * counts[0]).equals(counts[1])


def test_nights_marked_as_false_alerts_are_learnt_as_normal():
    rng = np.random.default_rng(0)
    nights = [log for day in range(7, 21) for log in actions(rng, day * DAY + rng.uniform(2, 2.8, 20) * HOUR, ["문"])]
    seconds, sensors = zip(*nursing_home(rng, range(21)), *nights, strict=True)
    table = home.activity(pl.DataFrame({"person": "a", "time": moments(seconds), "sensor": sensors}))
    dates = table["time"].dt.date().unique().sort()

    def last_weeks_nights(person):
        marked = pl.DataFrame({"person": person, "date": dates[7:14]})
        found = find(table, learn_days=7, settings=Settings(), seed=0, normal_days=marked)
        return len(found.filter(C("kind") == "insomnia", C("start").dt.date() >= dates[14]))

    assert last_weeks_nights("someone else") == 7
    assert last_weeks_nights("a") <= 2


def test_awkward_logs_are_judged_and_later_data_changes_none_of_their_findings(events):
    day, first = C("time").dt.date().rank("dense"), events["time"].min()
    stuck = pl.datetime_range(first + timedelta(30), first + timedelta(33), "1m", eager=True).alias("time").to_frame()
    logs = {
        "renamed": events.with_columns(sensor=pl.when(day > 30).then(C("sensor") + "2").otherwise("sensor")),
        "stuck": pl.concat([events, stuck.with_columns(sensor=pl.lit("안방"))], how="diagonal"),
        "gap": events.remove(day.is_between(10, 16)),
        "hospital": events.with_columns(C("time") + pl.duration(days=40 * (day > 30).cast(int))),
        "repeated": pl.concat([events, events]),
        "single": events.filter(sensor="안방"),
        "all labelled": events.with_columns(label=pl.lit("반복")).gather_every(20),
    }
    mixed = pl.concat([log.with_columns(person=pl.lit(name)) for name, log in logs.items()], how="diagonal")
    whole = detect(mixed, learn_days=21, settings=QUICK)
    until = whole["raised_at"].median()
    early, columns = detect(mixed, learn_days=21, settings=QUICK, until=until), ["person", "kind", "start", "raised_at"]
    assert set(whole["person"]) == set(logs)
    assert_frame_equal(early.select(columns), whole.filter(C("raised_at") <= until).select(columns))
