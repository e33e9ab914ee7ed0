import re
import sys
from pathlib import Path

import polars as pl
import pytest
from report.test_page import MARKUP
from rows import table
from tastes import PROGRAMMES, two_tastes
from typer.testing import CliRunner

from dolbom.cli import app
from dolbom.report import comparison_page, sheets_page
from dolbom.welfare import evaluate, fit, recommend

C = pl.col
PEOPLE, ENROLMENTS = two_tastes(100)
NAMED = PROGRAMMES.with_columns(
    name=C("programme").replace("meal0", "<a href='x'>y</a>"), how_to_apply=pl.lit("창구 3")
)


def pages_printed(page):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(prefer_css_page_size=True)))


def test_the_comparison_has_its_tables_and_maps_in_both_languages_and_names_nobody(visit):
    judged = evaluate(PEOPLE, ENROLMENTS, NAMED, methods=["cvae-cf"], catch_all=["sport2"])
    for lang, words in {"en": ("who is in need", "age 80+"), "ko": ("누구에게 필요한지", "나이 80+")}.items():
        page = visit(text := comparison_page(judged, lang), width=360)
        assert [page.locator(f"#{it} .js-plotly-plot").count() for it in ("methods", "programmes", "latents")] == [
            2
        ] * 3
        assert all(word in page.inner_text("body") for word in words)
        assert f"{judged.scores['ndcg'][0]:.3f}" in page.inner_text("#methods")
        assert "sport2" in page.inner_text("#catalogues")
        assert "<a href='x'>y</a>" in page.locator("#programmes .textpoint").all_text_contents()
        assert page.locator("main a").count() == 0
        assert not any(person in text for person in PEOPLE["person"])
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_comparison_says_what_a_missing_part_needs(visit, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    single = ENROLMENTS.unique("person", keep="first")
    page = visit(comparison_page(evaluate(PEOPLE.select("person"), single, methods=["popularity"]), "en"))
    assert all(it in page.inner_text("main") for it in ("0 people with two", "No group", "gensim", "needs vae-cf"))


def test_each_person_prints_on_a_page_of_their_own_and_one_can_be_chosen(visit):
    people = PEOPLE.with_columns(name=pl.lit(MARKUP), phone=pl.lit("010-0000-0000"))
    offers = recommend(people, ENROLMENTS, NAMED, method="popularity").filter(C("person") < "p0003")
    page = visit(sheets_page(offers, people, NAMED, lang="en"), width=360)
    assert page.locator(".sheet h2").all_inner_texts() == [MARKUP] * 3
    assert page.locator(".sheet li").count() == len(offers) == page.inner_text("main").count("창구 3")
    assert "010-" not in page.content()
    assert pages_printed(page) == 3
    page.select_option("#person", index=2)
    assert "p0001" in page.locator(".sheet:visible").inner_text()
    assert pages_printed(page) == 1


def test_a_page_says_how_many_people_it_leaves_out_or_that_it_has_none():
    people = pl.DataFrame({"person": [f"p{n}" for n in range(1003)]})
    offers = recommend(people, programmes=table("programme\n a"))
    assert "3 more people" in sheets_page(offers, people, lang="en")
    assert "nothing to offer" in sheets_page(offers.clear(), people, lang="en")


@pytest.mark.parametrize("command", ["recommend", "gaps"])
def test_the_commands_write_a_sheet_for_everyone_in_their_table(visit, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    PEOPLE.write_csv("people.csv")
    ENROLMENTS.write_csv("used.csv")
    Path("saved").write_bytes(fit(PEOPLE, ENROLMENTS, NAMED.with_columns(description=pl.lit("주 2회"))).to_bytes())
    given = "--people people.csv --enrolments used.csv --model saved --on 2025.3.4 --lang ko"
    result = CliRunner().invoke(app, f"welfare {command} {given} -o out.csv --report sheets.html".split())
    assert result.exit_code == 0
    page, listed = visit(Path("sheets.html").read_text("utf-8")), pl.read_csv("out.csv")["person"]
    assert page.locator(".sheet h2").all_inner_texts() == listed.unique(maintain_order=True).to_list()
    assert all(it in page.locator(".sheet").first.inner_text() for it in ("2025-03-04", "주 2회", "창구 3", "신청함"))
