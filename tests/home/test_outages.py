"""An outage that many homes share is nobody's inactivity or dead hub, and hides no resident's stillness."""

from datetime import timedelta
from itertools import compress

import numpy as np
import polars as pl
import pytest
from homes import at, heartbeats, home, join, rows
from rows import noted
from typer.testing import CliRunner

import dolbom
from dolbom.cli import app
from dolbom.home import detect, outages, silences
from dolbom.home.detection import home_logs, survey_silences
from dolbom.home.outage_history import find_outages
from dolbom.parts import groups, reading, shelf

C = pl.col
DAYS = 36
EVERYONE = [f"p{n:02}" for n in range(12)]
A_THIRD = EVERYONE[::3]
START, END = at(32, 10), at(32, 22)
BEATS = join(*(heartbeats(DAYS).with_columns(person=pl.lit(person)) for person in EVERYONE))

either_way = pytest.mark.parametrize("beating", [False, True], ids=["events only", "with heartbeats"])


@pytest.fixture(scope="module")
def events():
    return join(*(home(DAYS, seed).with_columns(person=pl.lit(person)) for seed, person in enumerate(EVERYONE)))


@pytest.fixture
def logs(events, beating):
    return {"events": events, "heartbeats": BEATS} if beating else {"events": events}


def without(log, people, start, end):
    return log.remove(C("person").is_in(people), C("time").is_between(start, end, "none"))


def cut_off(logs, people, start=START, end=END):
    return {name: without(log, people, start, end) for name, log in logs.items()}


def still(logs, person, day, hour, end, last_sensor="거실"):
    """Nothing moves from an event at that hour until `end`, while any heartbeats go on."""
    last = rows(last_sensor, day, [hour]).with_columns(person=pl.lit(person))
    return logs | {"events": join(without(logs["events"], [person], at(day, hour - 0.2), end), last)}


def silence_findings(logs, **options):
    return detect(**logs, **options).filter(C("kind").is_in(["inactivity", "device_silent"]))


def raised(logs, **options):
    return silence_findings(logs, **options).select("person", "kind").rows()


def shared(logs, **options):
    return find_outages([survey_silences(**logs, **options)])


@either_way
def test_ordinary_nights_and_walks_are_no_outage(logs):
    assert shared(logs) == []


@either_way
@pytest.mark.parametrize("people", [EVERYONE, A_THIRD], ids=["all", "a third"])
@pytest.mark.parametrize("end", [END, at(34, 10)], ids=["12 h", "48 h"])
def test_homes_that_are_cut_off_together_raise_nothing(logs, beating, people, end):
    logs = cut_off(logs, people, end=end)
    kind = "device_silent" if beating else "inactivity"
    assert raised(logs, shared_outages=False) == [(person, kind) for person in people]
    found, notes = noted(raised, logs)
    assert found == []
    assert f"{len(people)} homes were silent together" in notes


@either_way
def test_an_outage_has_its_times_and_its_homes(logs):
    (outage,) = shared(cut_off(logs, A_THIRD))
    assert abs(outage.start - START) <= timedelta(minutes=30)
    assert sorted(outage.spans) == A_THIRD
    assert outage.still_silent == []
    (going_on,) = shared(cut_off(logs, A_THIRD), until=at(32, 20))
    assert going_on.still_silent == A_THIRD


@either_way
def test_two_homes_among_many_are_no_outage(logs, beating):
    kind = "device_silent" if beating else "inactivity"
    assert raised(cut_off(logs, EVERYONE[:2])) == [(person, kind) for person in EVERYONE[:2]]


@either_way
def test_stillness_beside_an_outage_is_raised_as_soon_as_without_it(logs):
    logs = still(logs, "p01", 33, 9, end=at(33, 21))
    alone = silence_findings(logs).select("person", "kind", "start", "raised_at")
    assert alone["person", "kind"].rows() == [("p01", "inactivity")]
    beside = silence_findings(cut_off(logs, A_THIRD, end=at(34, 10)))
    assert beside.select(alone.columns).equals(alone)


@pytest.mark.parametrize("beating", [True])
def test_heartbeats_show_stillness_that_begins_just_as_other_homes_are_cut_off(logs):
    assert raised(cut_off(still(logs, "p01", 32, 10, end=END), A_THIRD)) == [("p01", "inactivity")]


@either_way
def test_a_resident_who_does_not_move_after_an_outage_is_raised_that_day(logs):
    back = at(33, 9)
    found = silence_findings(cut_off(still(logs, "p01", 32, 10, end=at(35)), EVERYONE, end=back))
    assert found["person", "kind"].rows() == [("p01", "inactivity")]
    assert back < found["raised_at"][0] <= at(33, 16)


@pytest.mark.parametrize("beating", [True])
def test_a_hub_that_does_not_come_back_with_the_others_is_a_dead_hub(logs):
    found = silence_findings(cut_off(cut_off(logs, EVERYONE), ["p01"], end=at(DAYS)), until=at(34))
    assert found["person", "cause", "ongoing"].rows() == [("p01", "dead_hub", True)]
    assert END < found["raised_at"][0] <= END + timedelta(hours=3)


@either_way
def test_a_holiday_with_most_people_out_is_no_outage_and_hides_no_stillness(logs):
    for person in EVERYONE[:9]:
        logs = still(logs, person, 32, 10, end=at(32, 21), last_sensor="현관문")
    logs = still(logs, "p11", 32, 10, end=at(32, 21))
    assert shared(logs) == []
    assert raised(logs) == [("p11", "inactivity")]


def outages_by_morning(last_events, last_heartbeats=()):
    """Among 100 homes, some fell silent so many minutes before midnight, and their rows are overdue at 08:00."""
    midnight, morning = at(33).timestamp(), at(33, 8).timestamp()
    silent = silences.Silences.of(
        [(midnight - 60 * minutes, morning, silences.NO_EVENTS) for minutes in last_events]
        + [(midnight - 60 * minutes, morning, silences.NO_HEARTBEATS) for minutes in last_heartbeats]
    )
    return outages.update([], silent, morning, watched=100, last_heard=morning)


def test_residents_who_each_stop_at_a_time_of_their_own_are_no_outage():
    assert outages_by_morning(last_events=np.linspace(0, 240, 33)) == []


def test_as_many_homes_are_an_outage_if_those_who_were_awake_stopped_at_one_moment():
    awake, asleep = np.linspace(0, 9, 10), np.linspace(30, 240, 23)
    (outage,) = outages_by_morning(last_events=[*awake, *asleep])
    assert (outage.onset, outage.peak) == (at(33).timestamp(), 33)


def test_most_homes_are_an_outage_even_if_all_had_gone_to_bed_at_their_own_times():
    (outage,) = outages_by_morning(last_events=np.linspace(0, 240, 60))
    assert outage.peak == 60


def test_missing_heartbeats_are_an_outage_however_the_other_silences_began():
    assert len(outages_by_morning(last_events=np.linspace(0, 240, 33), last_heartbeats=[0, 12, 24, 36, 48])) == 1


@pytest.mark.parametrize("beating", [False])
def test_stillness_since_the_night_before_is_not_counted_afresh_when_everyone_rises_late(logs):
    logs = still(cut_off(logs, EVERYONE, at(33, 5), at(33, 10)), "p01", 32, 21.9, end=at(34))
    assert len(shared(logs)) == 1
    assert silence_findings(logs)["person", "kind", "start"].rows() == [("p01", "inactivity", at(32, 21.9))]


@pytest.fixture
def eventful(logs):
    """A third are cut off, with stillness beside that. Then all are, and one resident stays still afterwards."""
    logs = still(still(logs, "p01", 31, 9, end=at(31, 21)), "p02", 33, 10, end=at(35, 20))
    return cut_off(cut_off(logs, A_THIRD, at(30, 10), at(32, 10)), EVERYONE, at(33, 10), at(34, 9))


@either_way
def test_surveys_of_groups_give_the_outages_of_the_whole_log(eventful):
    def survey_of(people):
        return survey_silences(**{name: log.filter(C("person").is_in(people)) for name, log in eventful.items()})

    whole = shared(eventful)
    assert [sorted(outage.spans) for outage in whole] == [A_THIRD, EVERYONE]
    assert find_outages([survey_of(EVERYONE[n : n + 2]) for n in range(0, len(EVERYONE), 2)]) == whole


@either_way
def test_later_rows_change_no_earlier_finding(eventful):
    settled = ["person", "kind", "start", "raised_at"]
    whole = detect(**eventful).select(settled)
    assert whole.filter(kind="inactivity")["person"].to_list() == ["p01", "p02"]
    for hours in range(10, 5 * 24, 7):
        now = at(30, hours)
        so_far = {name: log.filter(C("time") <= now) for name, log in eventful.items()}
        assert detect(**so_far, until=now).select(settled).equals(whole.filter(C("raised_at") <= now)), now


@either_way
def test_the_command_raises_only_the_still_residents_whole_or_in_groups(eventful, beating, tmp_path, monkeypatch):
    def run():
        line = "home detect events.csv" + (" --heartbeats heartbeats.csv" if beating else "")
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result.stdout, result.stderr

    monkeypatch.chdir(tmp_path)
    for name, log in eventful.items():
        dolbom.write(log, f"{name}.csv")
    table, messages = run()
    found = pl.read_csv(table.encode()).filter(C("kind").is_in(["inactivity", "device_silent"]))
    assert found["person", "kind"].rows() == [("p01", "inactivity"), ("p02", "inactivity")]
    assert messages.count("homes were silent together") == 2

    # No group is then large enough to be an outage by itself.
    monkeypatch.setattr(reading, "LOGS", dict.fromkeys(reading.LOGS, 10))
    monkeypatch.setattr(groups, "GROUP_ROWS", 5_000)
    monkeypatch.setattr(shelf, "IN_MEMORY_BYTES", 1)
    assert run() == (table, messages)


@either_way
def test_a_live_caller_covers_the_homes_that_a_replay_of_the_log_does(logs):
    logs = cut_off(logs, A_THIRD)
    (replayed,) = shared(logs)
    known, covered_at = [], {}
    for hours in np.arange(10, 20, 1 / 12):
        now = at(32, hours)
        homes = home_logs(**logs, until=now)
        present = silences.Silences.of(
            silences.present_silence(log, silences.usual_activity(log, now.timestamp())) for log in homes.values()
        )
        known = outages.update(known, present, now.timestamp(), watched=len(homes), last_heard=present.since.max())
        for outage in known:
            for person in compress(homes, outage.covers(present, now.timestamp())):
                covered_at.setdefault(person, now)
    assert covered_at == {person: start + timedelta(minutes=5) for person, (start, _) in replayed.spans.items()}
