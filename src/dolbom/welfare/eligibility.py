"""Who may apply for what."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom.tables.regions import PROVINCES, region_key
from dolbom.tables.values import as_yes_no
from dolbom.tables.vocabulary import PEOPLE
from dolbom.welfare.survey import column_of
from dolbom.words import Phrase, phrase

Mask = NDArray[np.bool_]
METROPOLISES = ("서울", "부산", "대구", "인천", "광주", "대전", "울산")


def screen(people: pl.DataFrame, programmes: pl.DataFrame) -> tuple[Mask, list[list[tuple[Phrase | str, Mask]]]]:
    """Whom a rule excludes (people by programmes), and each programme's questions with who has not answered."""
    people = PEOPLE.filled(people)
    excluded, unanswered = np.zeros((len(people), len(programmes)), bool), []
    for n, programme in enumerate(programmes.iter_rows(named=True)):
        rules = list(_rules(people, programme))
        for _, met in rules:
            excluded[:, n] |= ~met.fill_null(True).to_numpy()
        unanswered.append([(question, met.is_null().to_numpy()) for question, met in rules])
    return excluded, unanswered


def _rules(people: pl.DataFrame, programme: dict[str, Any]) -> Iterator[tuple[Phrase | str, pl.Series]]:
    """Each rule's question, and who meets it: null where that is not known."""
    if programme["min_age"] or programme["max_age"] is not None:
        oldest = np.inf if programme["max_age"] is None else programme["max_age"]
        yield phrase("answer.age"), people["age"].floor().is_between(programme["min_age"] or 0, oldest)
    if programme["sex"]:
        yield phrase("answer.sex"), people["sex"] == programme["sex"]
    if programme["region"] not in (None, "전국", "전체"):
        areas = [area for area in re.split(r"[,;|/]", programme["region"]) if area.strip()]
        answers = {name: {_lives_in(name, area) for area in areas} for name in people["region"].drop_nulls().unique()}
        inside = {name: True in said or (None if None in said else False) for name, said in answers.items()}
        yield phrase("answer.region"), people["region"].replace_strict(inside, default=None, return_dtype=pl.Boolean)
    if programme["requires"]:
        answer = column_of(people, programme["requires"])
        blank = pl.repeat(None, len(people), dtype=pl.Boolean, eager=True)
        yield programme["requires"], blank if answer is None else as_yes_no(answer) == 1


def _lives_in(home: str, area: str) -> bool | None:
    """None where the names are of different rank, such as a neighbourhood and a city, and so cannot tell."""
    ours, theirs = region_key(home), region_key(area)
    if set(theirs) <= set(ours):
        return True
    ranks = [{_rank(part): part for part in key} for key in (ours, theirs)]
    for parts in ranks:
        # A 구 is a district of a metropolis, but elsewhere it is a part of a 시.
        if "borough" in parts and parts.get("province") in METROPOLISES:
            parts.setdefault("district", parts["borough"])
    if any(ranks[0][rank] != ranks[1][rank] for rank in ranks[0].keys() & ranks[1].keys()):
        return False
    return True if theirs[-1] in ours else None


def _rank(part: str) -> str:
    ranks = {"시": "district", "군": "district", "구": "borough", "읍": "town", "면": "town", "동": "town"}
    return "province" if part in PROVINCES else ranks.get(part[-1], "other")
