import io
import subprocess
import sys
import zipfile
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from rows import noted, refusal, table
from threadpoolctl import threadpool_limits

import dolbom
from dolbom import learn
from dolbom.welfare import Model, fit, gaps, recommend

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


def test_a_reason_names_the_answer_that_raised_it_the_rules_met_and_how_to_apply(model):
    reason = newcomer(model, age=80, 소득수준="하")["pension"]["reason"]
    assert reason.startswith("No enrolment in 가상 기초연금 · raised by “소득수준: 하”")
    assert reason.endswith("meets “age ≥ 65” · to apply: 가상 행정복지센터")


def test_nothing_is_offered_that_a_person_has_or_a_rule_excludes(town, offers):
    assert offers.join(town.tables["enrolments"], ["person", "programme"]).is_empty()
    known = offers.join(town.tables["people"], "person").join(town.tables["programmes"], "programme")
    assert known.filter(C("age") < C("min_age")).is_empty()
    assert known.filter(programme="diabetes")["당뇨"].unique().to_list() == ["예"]


def test_a_missing_answer_is_a_question_to_ask_and_not_a_no(model):
    assert "check: 당뇨" in newcomer(model, age=70)["diabetes"]["reason"]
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


def test_dates_staff_and_columns_that_say_who_someone_is_are_not_answers_even_if_declared(town):
    n = pl.int_range(pl.len())
    people = town.tables["people"].head(100).select("person", "nurse", "독거", guardianPhone=pl.lit("x"), 연번=n)
    people = people.with_columns(
        card=n * 7919 + 10**10,
        a=pl.format("010-1234-567{}", n % 3),
        b=pl.format("행복로 {}", n % 3),
        c=pl.format("2024. 1. {}.", 1 + n % 3),
        d=pl.when(n < 6).then(pl.lit("가상주민")).otherwise(pl.format("가상주민 {}", n)),
        seen=pl.lit(date(2026, 1, 1)),
        status=pl.lit("clear"),
        보호자유무=C("독거"),
    )
    declared = table("column kind\n guardianPhone category\n a category\n nurse category\n 연번 number")
    model, notes = noted(fit, people, town.tables["enrolments"], questions=declared)
    assert [question.column for question in model.questions] == ["독거", "보호자유무"]
    assert "say who someone is: guardianPhone, 연번, card" in notes


def test_a_form_can_be_built_from_the_questions_and_its_wording_is_used(town):
    programmes = town.tables["programmes"].with_columns(C("requires").fill_null("재산 < 5"))
    questions = table("column kind label\n 소득수준 category 살림형편")
    model = fit(town.tables["people"], town.tables["enrolments"], programmes, questions)
    form = {question.column: (question.kind, question.choices) for question in model.questions}
    assert form["소득수준"] == ("category", ["상", "중", "하"])
    assert (form["독거"], form["재산"]) == (("yes_no", ["no", "yes"]), ("number", []))
    assert "“살림형편: 하”" in newcomer(model, age=80, 소득수준="하")["pension"]["reason"]


def test_an_unseen_answer_is_taken_as_not_asked_and_an_added_column_is_ignored(model):
    found, notes = noted(newcomer, model, age=80, 소득수준="최하", 취미="바둑")
    assert found == newcomer(model, age=80)
    assert "taken as not asked, in 소득수준" in notes
    assert "no column for" in notes


def test_one_person_gets_what_they_would_among_many_however_their_answers_are_typed(town, model, offers):
    for row in range(5):
        alone = town.tables["people"][row].with_columns(" " + C("소득수준"), C("독거").replace({"예": "Y"}))
        theirs = town.tables["enrolments"].filter(person=alone["person"][0])
        assert_frame_equal(recommend(alone, theirs, model=model, top=9), offers.filter(person=alone["person"][0]))


def test_only_the_rows_asked_for_get_a_reason(town, model, offers):
    some = recommend(town.tables["people"], town.tables["enrolments"], model=model, top=9, explained=7)
    assert_frame_equal(some.drop("reason"), offers.drop("reason"))
    assert some["reason"].drop_nulls().to_list() == offers["reason"][:7].to_list()


def test_an_enrolment_in_an_unknown_programme_is_left_out_with_a_note(model):
    people = table("person age\n a 80")
    found, notes = noted(recommend, people, table("person programme\n a other"), model=model)
    assert_frame_equal(found, recommend(people, model=model))
    assert 'does not know (first: "other")' in notes


def test_a_new_programme_follows_the_one_that_it_reads_like(town, model):
    new = pl.DataFrame({"programme": ["new"], "name": ["노인 소득 보충 연금"], "min_age": [70]})
    today = pl.concat([town.tables["programmes"], new], how="diagonal_relaxed")
    people = table("person age 소득수준\n low 80 하\n high 80 상\n young 66 하")
    found = dolbom.in_words(recommend(people, programmes=today, model=model, top=10)).filter(programme="new")
    assert found["person"].to_list() == ["low", "high"]
    assert found["score"][0] > 0.5 > found["score"][1]
    assert "no users yet; reads like 가상 기초연금" in found["reason"][0]


def test_gaps_are_the_planted_ones_surest_first(town, model):
    found = gaps(town.tables["people"], town.tables["enrolments"], model=model)
    planted = town.truth.filter(kind="welfare_gap")["person"]
    assert found["score"].is_sorted(descending=True)
    assert found["score"].min() >= 0.6
    assert set(found["person"][: len(planted)]) == set(planted)
    assert "who lacks" in refusal(gaps, town.tables["people"], model=model)


def test_the_brief_lists_people_by_the_rules_where_there_are_no_enrolments(file):
    file("person,age,독거\na,80,예\nb,40,예\nc,80,\n", "people.csv")
    folder = file("programme,min_age,requires\nmeals,65,독거\n", "programmes.csv").parent
    assert dolbom.brief.build(folder).attention.select("person", "kind").rows() == [("a", "welfare_gap")]


@pytest.mark.parametrize(
    "damage",
    [
        lambda about, arrays: about.pop("uptake"),
        lambda about, arrays: about.update(method="other"),
        lambda about, arrays: about["asked"].pop(),
        lambda about, arrays: arrays.pop(),
        lambda about, arrays: arrays[-2].fill(10**6),
        lambda about, arrays: arrays[-1].fill(np.nan),
    ],
)
def test_a_model_whose_parts_do_not_fit_is_refused(model, damage):
    about, arrays = learn.unpack(model.to_bytes(), "welfare", "model")
    damage(about, arrays)
    assert "damaged" in refusal(Model.from_bytes, learn.pack("welfare", about, arrays))


def test_staff_households_and_a_shared_address_stay_out_of_the_model(town):
    n = pl.int_range(pl.len())
    people = town.tables["people"].head(100).select("person", "독거", 가구ID=n // 2, 관리코드=n, household_no=n // 2)
    people = people.with_columns(
        조사자=pl.format("가상직원{}", n % 3),
        방문간호사=pl.format("가상직원{}", n % 4),
        가구원수=n % 4,
        region=pl.when(n < 10).then(pl.lit("가상구 행복로 12")).otherwise(pl.lit("가상구")),
    )
    model = fit(people, town.tables["enrolments"])
    assert [question.column for question in model.questions] == ["region", "가구원수", "독거"]
    assert model.questions[0].choices == ["가상구"]


def test_a_programme_open_to_one_person_does_not_put_their_answers_in_the_model():
    people = pl.DataFrame({"person": [f"p{n}" for n in range(30)], "age": [*range(60, 89), 101], "소득": range(30)})
    programmes = table("programme min_age\n all _\n hundred 100")
    model = fit(people, table("person programme\n p0 all\n p29 hundred"), programmes)
    income = model.questions[1]
    theirs = (29 - income.mean) / income.deviation
    _, arrays = learn.unpack(model.to_bytes(), "welfare", "model")
    assert not any(np.isclose(array, theirs, atol=1e-5).any() for array in arrays)


@pytest.mark.parametrize(
    "row",
    [
        {"person": "a", "age": 80, "sex": "female", "region": "가상시 가상구"},
        {"person": " a", "age": "80세", "sex": "여"},
        {"person": "a", "age": float("nan"), "sex": None, "region": "미상"},
        {"person": "a", "age": None},
        {"person": 7, "나이": 50},
    ],
)
def test_one_person_is_read_as_the_reader_reads_them(model, row):
    one = pl.DataFrame([row])
    assert_frame_equal(recommend(one, model=model), recommend(one.lazy(), model=model))


def test_one_person_is_checked_as_many_are(model):
    assert "125" in refusal(newcomer, model, age=180)
    assert "not in people" in refusal(recommend, table("person\n a"), table("person programme\n b meals"), model=model)


def test_the_commands_find_gaps_with_a_saved_model_and_without_jax(town, model, tmp_path):
    for name in ("people", "enrolments"):
        town.tables[name].write_csv(tmp_path / f"{name}.csv")
    (tmp_path / "model").write_bytes(model.to_bytes())
    code = """
import sys, dolbom.cli
for words in ("recommend -o offers.csv", "gaps -o gaps.csv --report sheets.html"):
    given = f"welfare {words} --people people.csv --enrolments enrolments.csv --model model"
    dolbom.cli.app(given.split(), standalone_mode=False)
assert "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    expected = gaps(town.tables["people"], town.tables["enrolments"], model=model, on=date.today())
    assert pl.read_csv(tmp_path / "gaps.csv")["score"].to_list() == expected["score"].to_list()
    assert expected["person"][0] in (tmp_path / "sheets.html").read_text()


def test_an_answer_of_not_knowing_is_a_blank_and_a_column_that_teaches_nothing_is_named(town, model):
    assert newcomer(model, age=80, 독거="모름", 우울점수="무응답") == newcomer(model, age=80)
    n = pl.int_range(pl.len())
    people = town.tables["people"].head(40)
    people = people.select("person", 소득=n.cast(str).replace("0", "무응답"), 재산=pl.format("{}만원", n))
    fitted, notes = noted(fit, people, town.tables["enrolments"])
    assert [(question.column, question.kind) for question in fitted.questions] == [("소득", "number")]
    assert "all give the same: 재산" in notes


def test_a_model_file_with_a_damaged_array_header_is_refused(model):
    about, arrays = learn.unpack(model.to_bytes(), "welfare", "model")
    file = io.BytesIO()
    np.savez(file, *arrays, description=np.load(io.BytesIO(model.to_bytes()))["description"])
    data = file.getvalue()
    assert Model.from_bytes(data).method == about["method"]
    at = data.index(b", 7, 3), }", len(data) // 2)
    assert "damaged" in refusal(Model.from_bytes, data[:at] + b", 7, 3(, }" + data[at + 10 :])


def test_sheets_say_so_if_reasons_are_missing_or_already_in_words(town, offers):
    for wrong in (offers.with_columns(reason=pl.lit(None, pl.String)), dolbom.in_words(offers.head())):
        assert "needs every reason" in refusal(dolbom.report.sheets_page, wrong, town.tables["people"])


def test_the_gaps_do_not_depend_on_the_number_of_threads():
    tables = dolbom.town.generate(20_000).tables
    given, found = [tables[name] for name in ("people", "enrolments", "programmes", "questions")], []
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.append(dolbom.welfare.gaps(*given))
    assert_frame_equal(*found, check_exact=True)
