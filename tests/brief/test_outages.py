"""What the brief lists when many homes are cut off together."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

import dolbom
from dolbom.town.homes import homes
from dolbom.words import say

C = pl.col
PEOPLE = [f"p{n:02}" for n in range(16)]
EVERYONE = PEOPLE[4:]  # the town plants episodes in its first four homes
A_THIRD = EVERYONE[::3]
LATER = datetime(2027, 1, 1, tzinfo=ZoneInfo("Asia/Seoul"))


def at(day, hour):
    return datetime(2026, 11, day, tzinfo=ZoneInfo("Asia/Seoul")) + timedelta(hours=hour)


@pytest.fixture(scope="module", params=[["events"], ["events", "heartbeats"]], ids=["events only", "with heartbeats"])
def logs(request):
    tables = homes(pl.Series("person", PEOPLE), 0).tables
    return {name: tables[name].filter(C("person").is_in(EVERYONE)) for name in request.param}


@pytest.fixture
def brief(tmp_path):
    def build(logs):
        for name, rows in logs.items():
            dolbom.write(rows, tmp_path / f"{name}.csv")
        built = dolbom.brief.build(tmp_path)
        assert not built.problems
        return built

    return build


def cut_off(logs, people, start, end=LATER):
    lost = C("person").is_in(people) & C("time").is_between(start, end, "none")
    return {name: log.remove(lost) for name, log in logs.items()}


def stopped(logs, person, when):
    events = logs["events"].remove(C("time") > when - timedelta(minutes=40), person=person)
    last = pl.DataFrame([(person, when, "화장실")], events.schema, orient="row")
    return logs | {"events": pl.concat([events, last])}


def listed(brief):
    silences = brief.attention.filter(C("kind").is_in(["inactivity", "device_silent"]))
    return dolbom.in_words(silences).select("person", "kind", "urgency").rows()


def notes(brief):
    return "\n".join(map(str, brief.sections[1].notes))


def warning(brief):
    phrase = brief.sections[1].outcome.warning
    return phrase and say(phrase)


@pytest.mark.parametrize("people", [EVERYONE, A_THIRD], ids=["all", "a third"])
def test_an_outage_that_is_over_is_a_note_and_lists_nobody(logs, brief, people):
    built = brief(cut_off(logs, people, at(26, 10), at(27, 9)))
    assert listed(built) == []
    assert f"{len(people)} homes were silent together" in notes(built)
    assert warning(built) is None


def test_a_day_of_everyones_events_that_was_lost_lists_only_the_resident_who_has_not_moved_since(logs, brief):
    logs = stopped(logs, "p05", at(25, 19))
    lost = cut_off({"events": logs["events"]}, EVERYONE, at(25, 20), at(26, 19))
    built = brief(logs | lost)
    assert listed(built) == [("p05", "inactivity", "now")]
    assert notes(built).count("homes were silent together") == 1


def test_an_outage_from_before_yesterday_is_no_longer_mentioned(logs, brief):
    built = brief(cut_off(logs, A_THIRD, at(22, 10), at(23, 9)))
    assert listed(built) == []
    assert "silent together" not in notes(built)


def test_homes_that_are_still_cut_off_are_named_in_a_warning_and_not_listed(logs, brief):
    built = brief(cut_off(logs, A_THIRD, at(25, 10)))
    assert listed(built) == []
    assert "Nothing has come from 4 homes" in warning(built)
    assert [person for person in EVERYONE if person in warning(built)] == A_THIRD


def test_a_warning_counts_the_homes_that_it_has_no_room_to_name(logs, brief, monkeypatch):
    monkeypatch.setattr("dolbom.brief.homes.NAMED_HOMES", 3)
    assert warning(brief(cut_off(logs, A_THIRD, at(25, 10)))).endswith("Homes: p04, p07, p10, and 1 more.")


def test_a_still_resident_beside_an_outage_is_listed(logs, brief):
    built = brief(cut_off(stopped(logs, "p05", at(27, 9)), A_THIRD, at(25, 10)))
    assert listed(built) == [("p05", "inactivity", "now")]


def test_a_resident_who_does_not_move_after_an_outage_is_listed(logs, brief):
    built = brief(cut_off(stopped(logs, "p05", at(26, 10)), EVERYONE, at(26, 10), at(27, 9)))
    assert listed(built) == [("p05", "inactivity", "now")]


def test_a_resident_who_was_still_before_an_outage_is_listed_once(logs, brief):
    built = brief(cut_off(stopped(logs, "p05", at(25, 9)), EVERYONE, at(26, 10), at(27, 9)))
    assert listed(built) == [("p05", "inactivity", "now")]
