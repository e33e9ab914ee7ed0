import re
from pathlib import Path
from string import Formatter

import pytest

import dolbom
from dolbom.words import catalogue, chosen_language, language, phrase, say

SOURCE = "\n".join(
    path.read_text("utf-8") for glob in ("*.py", "*.html") for path in Path(dolbom.__file__).parent.rglob(glob)
)


def fields(template):
    return {name.split(".")[0] for _, name, _, _ in Formatter().parse(template) if name}


def test_both_languages_have_every_phrase_with_the_same_values():
    korean, english = catalogue("ko"), catalogue("en")
    assert list(korean) == list(english)
    assert [key for key in english if fields(korean[key]) != fields(english[key])] == ["section.file"]
    assert not [key for key, text in english.items() if re.search("[가-힣]", text)]


def test_every_key_in_the_source_is_in_the_catalogue():
    families = "|".join({key.split(".")[0] for key in catalogue("en")})
    # Neither a file's name nor a function for `analysis.ask` is a key.
    used = set(re.findall(rf'(?<!ask\()"((?:{families})\.(?!(?:css|js|html)")[a-z_]+)"', SOURCE))
    assert len(used) > 100
    assert used <= set(catalogue("en"))


def test_english_counts_its_nouns():
    assert [say(phrase("page.notes", count=n), "en") for n in (1, 1200)] == [
        "1 note on the data",
        "1,200 notes on the data",
    ]


@pytest.mark.parametrize(("system", "expected"), [("ko_KR.UTF-8", "ko"), ("Korean_Korea", "ko"), ("C.UTF-8", "en")])
def test_the_language_is_the_systems_unless_chosen(monkeypatch, system, expected):
    monkeypatch.setenv("LANGUAGE", system)
    chosen_language.set(None)
    assert language() == expected
