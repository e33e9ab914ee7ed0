import sys
import unicodedata

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from rows import refusal, table
from tastes import PROGRAMMES, two_tastes

from dolbom.welfare import Model, evaluate, fit, recommend
from dolbom.welfare.paper.fasttext import embed
from dolbom.welfare.paper.maps import people_map, programme_map

METHODS = ("mf", "vae-cf", "cvae-cf", "cvae-cf-2", "cvae-cf-2-syllables")
PEOPLE, ENROLMENTS = two_tastes(300)
NEWCOMERS = table("person taste\n a meal\n b sport")


@pytest.fixture(scope="module")
def models():
    return {method: fit(PEOPLE, ENROLMENTS, PROGRAMMES, method=method) for method in METHODS}


def nearest(vectors):
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2)
    np.fill_diagonal(distances, np.inf)
    return distances.argmin(axis=1)


@pytest.mark.parametrize("method", METHODS)
def test_a_history_is_filled_in_with_what_goes_with_it(models, method):
    had = table("person programme\n a meal0\n a meal1\n b sport1\n b sport2")
    assert recommend(NEWCOMERS, had, model=models[method], top=1)["programme"].to_list() == ["meal2", "sport0"]


@pytest.mark.parametrize("method", METHODS)
def test_only_the_conditional_methods_read_the_survey(models, method):
    a, b = recommend(NEWCOMERS, model=models[method], top=1)["programme"]
    assert (a[:-1], b[:-1]) == ("meal", "sport") if method.startswith("cvae") else a == b


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_gives_the_same_offers_without_gensim(models, method, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    again = Model.from_bytes(models[method].to_bytes())
    assert_frame_equal(*(recommend(PEOPLE[:9], ENROLMENTS[:0], model=it) for it in (again, models[method])))


def test_only_the_second_variant_reads_the_programmes_text(models):
    reworded = PROGRAMMES.with_columns(keywords=pl.col("keywords").shift(1))
    had = table("person programme\n a meal0")
    for method, changes in {"cvae-cf": False, "cvae-cf-2": True}.items():
        both = models[method], fit(PEOPLE, ENROLMENTS, reworded, method=method)
        before, after = (recommend(NEWCOMERS, had, model=it)["score"].to_list() for it in both)
        assert (before != after) == changes


def test_without_gensim_the_second_variant_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    assert "dolbom[fasttext]" in refusal(fit, PEOPLE, ENROLMENTS, method="cvae-cf-2")
    assert "dolbom[fasttext]" in refusal(evaluate, PEOPLE, ENROLMENTS, methods=["cvae-cf-2"])


@pytest.mark.parametrize("unit", ["jamo", "syllables"])
def test_programmes_that_share_keywords_are_neighbours_on_the_map(unit):
    points = programme_map(PROGRAMMES, unit=unit)
    assert (nearest(points.select("x", "y").to_numpy()) // 3).tolist() == [0, 0, 0, 1, 1, 1]


def test_only_jamo_see_a_likeness_between_words_that_share_no_syllable():
    words = table("programme keywords\n a 밥\n b 반")
    jamo, syllables = (np.corrcoef(embed(words, unit=unit))[0, 1] for unit in ("jamo", "syllables"))
    assert jamo > 0.1 + syllables


def test_a_vector_is_the_same_however_hangul_was_saved():
    decomposed = PROGRAMMES.with_columns(
        keywords=pl.Series([unicodedata.normalize("NFD", it) for it in PROGRAMMES["keywords"]])
    )
    vectors = embed(PROGRAMMES, unit="syllables")
    assert vectors.shape == (6, 300)
    assert (vectors == embed(decomposed, unit="syllables")).all()


@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_programmes_with_no_text_still_have_a_map(count):
    assert programme_map(PROGRAMMES.select("programme").head(count))["x"].is_finite().all()


def test_people_of_one_taste_are_neighbours_on_a_map_that_names_nobody(models):
    points = people_map(models["cvae-cf"], PEOPLE, ENROLMENTS)
    meal = points["programme"].str.starts_with("meal").to_numpy()
    assert points.columns == ["programme", "x", "y"]
    assert (meal[nearest(points.select("x", "y").to_numpy())] == meal).mean() > 0.98
