import unicodedata

import polars as pl
import pytest
from centre import ADMIN, load

from dolbom.service.registry.search import matching


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("", "a1 b2 c3 가/4"),
        ("순자", "a1"),
        (unicodedata.normalize("NFD", "순자"), "a1"),
        ("ㄱㅅㅈ", "a1 b2"),
        ("ㄳㅈ", "a1 b2"),
        ("김ㅅ자", "a1"),
        ("김 숝", "a1"),
        ("잇", "c3"),
        ("기", "a1 b2"),
        ("기수", ""),
        ("B2", "b2"),
        ("가/", "가/4"),
        ("0101234", "a1"),
        ("34-56", "a1"),
        (".*(", ""),
        ("ㅀㅄㄸㅏ", ""),
    ],
)
def test_a_search_finds_by_name_initials_id_and_phone(typed, found):
    people = {"person": ["가/4", "c3", "b2", "a1"], "name": [None, "이수", "김시중", "김순자"]}
    load("people", pl.DataFrame(people | {"phone": [None, None, None, "010-1234-5678"]}))
    assert matching(ADMIN.residents(), typed) == found.split()
