import io
import unicodedata

import polars as pl
import pytest
from rows import noted, refusal
from typer.testing import CliRunner

from dolbom import welfare
from dolbom.cli import app
from dolbom.welfare.catalogue import likeness

CSV = """programme_id,name,summary,region,groups,min_age
meals,홀몸 어르신 도시락 배달,끼니를 거르는 분께 반찬을 가져다 드립니다,경기 수원시,어르신|저소득,
canteen,경로식당,노인에게 무료 점심,서울 중구,어르신,
lunch,아동 급식,방학 중 결식 아동에게 도시락 지원,경기,아동|청소년,
rice,양곡 할인,쌀값을 깎아 줍니다,,저소득,
teeth,임플란트 시술비,치아를 잃은 분의 구강 건강,부산 중구,,65
rent,청년 월세,무주택 청년의 임차료 지원,경기 부천시,청년,
cancer,암환자 의료비,치료비를 덜어 줍니다,전국,,
jobs,일자리 추가 사업,구직자 면접 정장 대여,경기 경기도교육청,,
"""
PROGRAMMES = pl.read_csv(io.StringIO(CSV))
CATALOGUE = welfare.Catalogue(PROGRAMMES)
EVERYTHING = "도시락 점심 양곡 임플란트 월세 암환자 일자리"


def found(query, **filters):
    return CATALOGUE.search(query, **filters)["programme"].to_list()


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("독거노인 식사", "meals"),
        (unicodedata.normalize("NFD", "독거노인 식사"), "meals"),
        ("혼자 사는 할머니 밥", "meals"),
        ("틀니", "teeth"),
        ("집세", "rent"),
        ("암", "cancer"),
        ("경로 식당", "canteen"),
    ],
)
def test_a_programme_is_found_in_other_words(query, first):
    assert found(query)[0] == first


@pytest.mark.parametrize("query", ["독거노인식사", "독거 노인 식사", "독 거 노인 식 사"])
def test_spacing_does_not_change_what_is_found(query):
    assert set(found(query, top=2)) == set(found("독거노인 식사", top=2)) == {"meals", "canteen"}


def test_a_typo_is_mended_and_the_user_told():
    programmes, notes = noted(found, "임풀란트")
    assert programmes[0] == "teeth"
    assert "임플란트" in notes


@pytest.mark.parametrize("query", ["우주 비행", "asdf", "집안일"])
def test_nothing_is_listed_for_what_no_programme_offers(query):
    programmes, notes = noted(found, query)
    assert programmes == []
    assert "no programme matches" in notes


@pytest.mark.parametrize("region", ["경기 수원시", "경기도 수원시 장안구 송원로 12", "수원시 장안구", "수원"])
def test_a_region_keeps_its_own_its_provinces_and_national_programmes(region):
    assert set(found(EVERYTHING, region=region)) == {"meals", "lunch", "rice", "cancer", "jobs"}


def test_a_province_keeps_the_programmes_of_its_districts():
    assert set(found(EVERYTHING, region="서울특별시")) == {"canteen", "rice", "cancer"}


def test_a_district_with_no_programmes_gets_the_wider_ones_and_a_note_each_time():
    for _ in range(2):
        programmes, notes = noted(found, EVERYTHING, region="경기 안산시")
        assert set(programmes) == {"lunch", "rice", "cancer", "jobs"}
        assert "안산시" in notes


@pytest.mark.parametrize(
    ("stage", "kept"),
    [("노년", {"meals", "canteen", "teeth"}), ("old", {"meals", "canteen", "teeth"}), ("청년", {"rent"})],
)
def test_a_stage_keeps_what_is_for_it_or_for_anyone(stage, kept):
    assert set(found(EVERYTHING, stage=stage)) == kept | {"rice", "cancer", "jobs"}


def test_filters_come_before_the_top_is_cut():
    assert found("독거노인 식사", region="서울", top=1) == ["canteen"]


def test_similar_takes_an_id_or_a_name_and_leaves_the_programme_out():
    alike = welfare.similar("meals", PROGRAMMES)
    assert set(alike["programme"][:2]) == {"canteen", "lunch"}
    assert "meals" not in alike["programme"]
    assert alike["score"].is_between(0, 1).all()
    assert alike.equals(CATALOGUE.similar("홀몸어르신 도시락배달"))


@pytest.mark.parametrize("names", [["경로식당"], ["경로식당", "?"], ["경로식당", "청년 월세"]])
def test_a_bare_list_of_names_is_a_catalogue(names):
    catalogue = welfare.Catalogue(pl.DataFrame({"사업명": names}))
    assert catalogue.search("식사", region="서울", stage="old")["programme"].to_list() == ["경로식당"]
    assert catalogue.similar("경로식당").is_empty()


def test_a_catalogue_of_codes_alone_finds_nothing():
    catalogue = welfare.Catalogue(pl.DataFrame({"programme": ["P1", "P2"]}))
    assert catalogue.search("식사").is_empty()
    assert catalogue.similar("P1").is_empty()


@pytest.mark.parametrize(
    ("query", "settings", "cause"),
    [
        (" ?! ", {}, "no word"),
        ("지원 사업", {}, "no word"),
        ("가" * 201, {}, "200"),
        ("식사", {"top": 0}, "top"),
        ("식사", {"stage": "늙은이"}, "노년"),
        ("식사", {"region": "중구"}, "부산 중구 or 서울 중구"),
        ("식사", {"region": "없는곳"}, "없는곳"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(query, settings, cause):
    assert cause in refusal(CATALOGUE.search, query, **settings)


def test_an_unknown_programme_is_refused():
    assert "welfare search" in refusal(CATALOGUE.similar, "nope")


def test_likeness_pairs_texts_by_meaning():
    alike = likeness(
        ["홀몸 어르신 도시락", "의치 보철", "motor insurance", ""], ["독거노인 식사", "틀니", "car insurance"]
    )
    assert alike[:3].argmax(axis=1).tolist() == [0, 1, 2]
    assert not alike[3].any()
    assert likeness(["틀니"], ["틀니"]) == pytest.approx(1)


@pytest.mark.parametrize("words", [["search", "노인", "식사"], ["similar", "meals"]])
def test_the_commands_read_a_file_as_excel_saves_it(tmp_path, words):
    (tmp_path / "p.csv").write_text(CSV, "cp949")
    options = ["--programmes", str(tmp_path / "p.csv"), "--region", "서울", "--stage", "노인", "--top", "1"]
    result = CliRunner().invoke(app, ["welfare", *words, *options])
    assert pl.read_csv(result.stdout_bytes)["name"].to_list() == ["경로식당"]
