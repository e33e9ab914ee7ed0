import io
import zipfile

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from rows import noted, refusal, table

import dolbom
from dolbom.welfare import Model, fit, recommend

C = pl.col


@pytest.fixture(scope="module")
def model(town):
    people = town.tables["people"].with_columns(보호자=pl.lit("가상보호자"), 별명=pl.format("별명{}", "person"))
    return fit(people, *(town.tables[name] for name in ("enrolments", "programmes", "questions")))


@pytest.fixture(scope="module")
def offers(town, model):
    return recommend(town.tables["people"], town.tables["enrolments"], model=model, top=9)


def newcomer(model, **answers):
    found = recommend(pl.DataFrame({"person": ["new"], **answers}), model=model, top=9)
    return {row["programme"]: row for row in dolbom.in_words(found).iter_rows(named=True)}


def test_a_survey_alone_finds_what_similar_people_use(model):
    low, high = (newcomer(model, age=80, 소득수준=income)["pension"] for income in ("하", "상"))
    assert low["rank"] == 1
    assert low["score"] > 0.7 > 0.3 > high["score"]


def test_a_reason_can_be_counted_in_the_files(town, model):
    alike = town.tables["people"].filter(소득수준="하")
    using = town.tables["enrolments"].filter(programme="pension").join(alike, "person")
    assert (
        f"used by {len(using)} of {len(alike)} residents who also have “소득수준: 하”"
        in newcomer(model, age=80, 소득수준="하")["pension"]["reason"]
    )


def test_nothing_is_offered_that_a_person_has_or_a_rule_excludes(town, offers):
    assert offers.join(town.tables["enrolments"], ["person", "programme"]).is_empty()
    known = offers.join(town.tables["people"], "person").join(town.tables["programmes"], "programme")
    assert known.filter(C("age") < C("min_age")).is_empty()
    assert known.filter(programme="diabetes")["당뇨"].unique().to_list() == ["예"]


def test_a_missing_answer_is_a_question_to_ask_and_not_a_no(model):
    assert newcomer(model, age=70)["diabetes"]["reason"].endswith("check: 당뇨")
    assert "diabetes" not in newcomer(model, age=70, 당뇨="N")


def test_an_enrolment_that_has_ended_can_be_offered_again(model):
    people, had = table("person age\n a 80"), table("person programme end\n a pension 2024-01-31")
    for on, offered in {"2024-01-31": False, "2024-02-01": True}.items():
        assert ("pension" in recommend(people, had, model=model, top=9, on=on)["programme"]) == offered


def test_a_saved_model_gives_the_same_offers_in_any_column_order_and_names_nobody(town, model, offers):
    data, people = model.to_bytes(), town.tables["people"]
    again = recommend(
        people.select(people.columns[::-1]), town.tables["enrolments"], model=Model.from_bytes(data), top=9
    )
    assert_frame_equal(again, offers)
    description = zipfile.ZipFile(io.BytesIO(data)).read("description.npy").decode(errors="ignore")
    assert "소득수준" in description
    assert not any(private in description for private in ("SYN-", "syn-", "가상주민", "000-", "번지", "가상보호자"))


def test_kinds_are_inferred_and_shown_and_thirty_people_are_enough(town):
    offers, notes = noted(recommend, town.tables["people"].head(30), town.tables["enrolments"], top=1)
    assert len(offers) == 30
    assert "read as yes_no: 독거, 당뇨, 고혈압, 거동불편" in notes
    assert "read as number: 우울점수" in notes


def test_sex_and_region_rules_hold():
    people = pl.DataFrame(
        {"person": list("abc"), "sex": ["여", "남", "여"], "region": ["경기도 부천시", "경기 부천시", "서울 중구"]}
    )
    programmes = pl.DataFrame({"programme": ["local", "all"], "sex": ["여성", None], "region": ["경기 부천시", "전국"]})
    offers = recommend(people, table("person programme\n a all"), programmes)
    assert offers.select("person", "programme").rows() == [("a", "local"), ("b", "all"), ("c", "all")]


def test_input_that_does_not_fit_is_refused(town, model):
    assert 'first: "많이", of new' in refusal(newcomer, model, 우울점수="많이")
    assert "not in programmes" in refusal(
        fit, table("person\n a"), table("person programme\n a x"), town.tables["programmes"]
    )
    assert "not a welfare model" in refusal(Model.from_bytes, model.to_bytes()[:-99])


def test_a_borough_of_a_city_is_not_ruled_out_of_the_citys_programme():
    people = pl.DataFrame({"person": list("abc"), "region": ["분당구", "서울 중구", "경기 성남시 분당구"]})
    programmes = pl.DataFrame({"programme": ["city", "all"], "region": ["성남시", None]})
    offers = recommend(people, table("person programme\n a all"), programmes)
    assert offers.filter(programme="city")["person"].to_list() == ["a", "c"]


def test_columns_that_say_who_someone_is_are_not_answers(town):
    people = town.tables["people"].head(100).select("person", "독거", guardianPhone=pl.lit("x"))
    people = people.with_columns(card=pl.int_range(pl.len()) * 7919 + 10**10)
    _, notes = noted(fit, people, town.tables["enrolments"])
    assert "독거" in notes
    assert "guardianPhone" not in notes
    assert "card" not in notes
