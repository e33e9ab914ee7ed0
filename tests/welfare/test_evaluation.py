import io
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from rows import noted, refusal, table
from tastes import PROGRAMMES, two_tastes
from typer.testing import CliRunner

from dolbom.cli import app
from dolbom.tables import collecting_notes
from dolbom.welfare import METHODS, evaluate

C = pl.col
PEOPLE, ENROLMENTS = two_tastes(300)


def baseline(people=PEOPLE, enrolments=ENROLMENTS, programmes=None, **options):
    return evaluate(people, enrolments, programmes, methods=["popularity"], **options)


def using(**users):
    """People with nothing but an id, of whom those in each range use that programme."""
    rows = [(f"p{n}", programme) for programme, some in users.items() for n in some]
    enrolments = pl.DataFrame(rows, ["person", "programme"], orient="row")
    return enrolments.select("person").unique(), enrolments


def test_the_scores_are_those_worked_out_by_hand():
    # Everyone is offered a, then b. 60 have a, 30 have b, and 10 have c and d.
    scores = baseline(*using(a=range(60), b=range(60, 90), c=range(90, 100), d=range(90, 100)), top=2).scores
    cold, each = (
        scores.row(by_predicate=C("setting") == "cold", named=True),
        [1] * 60 + [1 / np.log2(3)] * 30 + [0] * 10,
    )
    assert (cold["recall"], cold["coverage"], cold["gain"], cold["scored"]) == (0.9, 0.5, 0, 100)
    assert cold["ndcg"] == pytest.approx(np.mean(each), abs=1e-4)
    assert cold["ndcg_high"] - cold["ndcg"] == pytest.approx(1.984 * np.std(each, ddof=1) / 10, abs=2e-4)
    assert scores.filter(setting="warm").select("scored", "ndcg").row(0) == (10, 0)


def test_a_person_with_more_programmes_than_offers_can_still_have_the_best_list():
    scores = baseline(*using(a=range(40), b=range(40), c=range(40)), top=2).scores
    assert scores.select("setting", "ndcg", "recall").rows() == [("warm", 1, 1), ("cold", 1, 0.6667)]


def test_a_small_centre_is_held_out_a_fifth_at_a_time_until_everyone_is_scored():
    # Each programme has one user, so a fifth of them are unknown to a model.
    judged = baseline(*using(**{f"own{n}": [n] for n in range(30)}))
    assert judged.catalogues["all"].models["popularity"].uptake.count(0) == 6
    assert judged.scores["scored"].to_list() == [0, 30]


def test_a_method_that_reads_the_survey_clearly_gains_on_popularity_and_one_that_does_not_needs_a_history():
    scores = evaluate(PEOPLE, ENROLMENTS, methods=["cvae-cf", "mf"]).scores
    assert scores.filter(C("gain_low") > 0.1).select("method", "setting").rows() == [
        ("cvae-cf", "warm"),
        ("cvae-cf", "cold"),
        ("mf", "warm"),
    ]


def test_the_order_of_rows_and_repeated_rows_change_nothing():
    first, again = baseline(), baseline(PEOPLE.reverse(), pl.concat([ENROLMENTS.reverse(), ENROLMENTS]))
    assert_frame_equal(first.scores, again.scores)
    assert_frame_equal(first.groups, again.groups)


def test_groups_are_by_age_sex_and_quarters_of_income():
    groups = baseline(PEOPLE.with_columns(소득=pl.int_range(1, 301))).groups.filter(setting="cold")
    assert groups["group"].to_list() == ["65–79", "80+", "female", "male", "≤ 75", "75–150", "150–225", "> 225"]
    assert groups.filter(split="income")["people"].to_list() == [75] * 4
    assert groups.filter(group="80+")["people"].item() == (PEOPLE["age"] >= 80).sum()


def test_a_group_that_is_offered_the_wrong_things_or_seldom_enrols_is_named():
    people, enrolments = using(a=range(200), b=range(200, 240))
    people = pl.DataFrame({"person": [f"p{n}" for n in range(280)], "벌이": ["상"] * 200 + ["중"] * 40 + ["하"] * 40})
    with collecting_notes() as notes:
        groups = baseline(people, enrolments, income="벌이").groups.filter(setting="cold")
    assert groups.select("group", "behind", "seldom_enrolled").rows() == [
        ("상", False, False),
        ("중", True, False),
        ("하", None, True),
    ]
    assert all(f"income {group}." in " ".join(map(str, notes)) for group in "중하")


def test_a_group_that_the_rules_shut_out_shows_as_getting_no_offer():
    groups = baseline(programmes=PROGRAMMES.with_columns(min_age=80)).groups.filter(split="age", setting="cold")
    assert groups.select("group", "offered").rows() == [("65–79", 0), ("80+", 1)]


def aged(*ages):
    return pl.DataFrame({"person": [f"p{n}" for n in range(len(ages))], "age": ages})


def test_a_small_group_is_not_shown_and_cannot_be_had_by_subtraction():
    enrolments = using(a=range(100))[1]
    judged, notes = noted(baseline, aged(30, *[70] * 39, *[80] * 60), enrolments)
    assert set(judged.groups["group"]) == {"80+"}
    assert "2 groups are not shown" in notes
    assert set(baseline(aged(*[10, 30] * 10, *[70] * 30, *[80] * 50), enrolments).groups["group"]) == {"65–79", "80+"}


def test_nor_can_the_score_of_a_few():
    groups = baseline(aged(*[50] * 30, *[70] * 30, *[80] * 40), using(a=range(29, 100))[1]).groups
    assert groups.filter(setting="cold")["scored"].to_list() == [None, None, 40]


@pytest.mark.parametrize("header", ["가구번호", "household_id", "주소"])
def test_a_household_is_held_out_whole(header):
    # Each couple has a programme of its own, which only the other of the two could give away.
    people, enrolments = using(**{f"own{n}": [2 * n, 2 * n + 1] for n in range(20)})
    home = C("person").str.slice(1).cast(int) // 2
    judged = baseline(people.with_columns(home.alias(header)), enrolments)
    assert sorted(judged.catalogues["all"].models["popularity"].uptake) == [0] * 4 + [2 / 32] * 16


def test_an_address_that_everyone_shares_is_no_household():
    assert_frame_equal(baseline(PEOPLE.with_columns(address=pl.lit("가상동"))).scores, baseline().scores)


def test_a_comparison_works_out_no_reasons(monkeypatch):
    monkeypatch.delattr("dolbom.welfare.reasons._causes")
    assert baseline().scores["scored"].min() > 0


def test_rare_and_catch_all_programmes_leave_with_the_people_who_have_nothing_else():
    tables = using(a=range(40), b=range(20, 60), other=range(50, 100), rare=range(98, 103))
    named = table("programme name\n a 가\n b 나\n other 기타\n rare 드문")
    judged = baseline(*tables, named, rare_below=6, catch_all=["기타"])
    assert judged.scores.filter(setting="cold").select("catalogue", "people").rows() == [
        ("all", 103),
        ("no_rare", 100),
        ("no_catch_all", 60),
    ]
    assert judged.catalogues["no_catch_all"].left_out == ["기타", "드문"]


def test_thirty_people_are_compared_by_every_method_that_is_installed(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with collecting_notes() as notes:
        scores = evaluate(*two_tastes(30)).scores
    assert set(METHODS) - set(scores["method"]) == {"cvae-cf-2", "cvae-cf-2-syllables"}
    assert "gensim is not installed" in str(notes[0])
    assert scores.filter(C("ndcg_low") <= C("ndcg"), scored=30).height == len(scores)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"income": "wages"}, "not a survey column"),
        ({"catch_all": ["기타"]}, "neither the id nor the name"),
        ({"rare_below": 1000}, "Leave out fewer"),
        ({"top": 0}, "top"),
        ({"enrolments": ENROLMENTS[:9]}, "at least 20 people"),
    ],
)
def test_what_cannot_be_compared_is_refused(options, said):
    assert said in refusal(baseline, **options)


def test_the_command_gives_a_row_for_each_method_and_setting_or_for_each_group(tmp_path):
    PEOPLE.write_csv(tmp_path / "people.csv")
    ENROLMENTS.write_csv(tmp_path / "used.csv")
    words = f"welfare evaluate --people {tmp_path}/people.csv --enrolments {tmp_path}/used.csv --method mf".split()
    scores, groups = (
        pl.read_csv(io.StringIO(CliRunner().invoke(app, words + it).stdout)) for it in ([], ["--by-group"])
    )
    assert {"method", "setting", "ndcg", "recall", "coverage"} < set(scores.columns)
    assert scores["method"].to_list() == ["mf", "mf", "popularity", "popularity"]
    assert set(groups["split"]) == {"age", "sex", "income"}
