"""The groups by which a comparison is split, of age, sex and income, and the households that it keeps whole."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from dolbom.tables import note, refuse, spelling
from dolbom.tables.values import as_numbers, as_text
from dolbom.tables.vocabulary import PEOPLE
from dolbom.welfare import survey
from dolbom.words import Phrase, phrase

C = pl.col
UNKNOWN = "unknown"
AGES = {"0–18": 0, "19–39": 19, "40–64": 40, "65–79": 65, "80+": 80}
INCOME, MOST_LEVELS = r"income|소득", 6
HOUSEHOLD, MOST_AT_HOME = r"(가구|세대|household|family|hh)(번호|코드|id|no|code)", 10


def groups_of(people: pl.DataFrame, income: str | None) -> pl.DataFrame:
    """Each person's `group` in each `split` that anyone has answered, with the `order` in which to show it."""
    filled = PEOPLE.filled(people)
    splits = {
        "age": _banded(filled["age"], list(AGES.values())[1:], list(AGES), left_closed=True),
        "sex": _levels(filled["sex"]),
        "income": _incomes(_income_column(people, income)),
    }
    parts = [
        labels.to_frame("label").select(
            person=people["person"],
            split=pl.lit(split),
            group=C("label").cast(str).fill_null(UNKNOWN),
            order=pl.struct(split=n, group=C("label").to_physical().cast(int).fill_null(len(people) + len(AGES))),
        )
        for n, (split, labels) in enumerate(splits.items())
    ]
    return pl.concat(parts).filter((C("group") != UNKNOWN).any().over("split"))


def households_of(people: pl.DataFrame) -> pl.Series:
    """A value that a household shares: its number, or else its address. More than a few at one are a neighbourhood."""
    headers = [
        *(it for it in people.columns if re.fullmatch(HOUSEHOLD, spelling(it))),
        *{"address"} & {*people.columns},
    ]
    homes = []
    for header in headers:
        home = as_text(people[header]).str.replace_all(r"\s", "")
        shared = (
            ~survey.unanswered(home) & home.to_frame("home").select(pl.len().over("home") <= MOST_AT_HOME).to_series()
        )
        homes.append(pl.when(shared).then(f"{header}:" + home))
    return people.select(pl.coalesce(*homes, ":" + C("person"))).to_series()


def group_name(split: str, group: str) -> Phrase:
    ours = group == UNKNOWN or split == "sex"
    return phrase(f"compare.{split}_group", group=phrase(f"compare.{group}") if ours else group)


def _income_column(people: pl.DataFrame, named: str | None) -> pl.Series:
    answers = survey.answer_columns(people)
    if named is not None:
        if (column := survey.column_of(people, named)) is None or column.name not in answers:
            refuse(phrase("bad.income", value=named), "income")
        return column
    if found := next((name for name in sorted(answers) if re.search(INCOME, name.lower())), None):
        note(phrase("note.income", column=found))
        return people[found]
    note(phrase("note.no_income"))
    return pl.repeat(None, len(people), dtype=pl.String, eager=True)


def _incomes(column: pl.Series) -> pl.Series:
    """Amounts are cut into quarters. Words and a few numbered levels stand as they are."""
    text, amounts = as_text(column), as_numbers(column)
    text = text.set(survey.unanswered(text), None)
    if amounts.count() < text.count() or amounts.drop_nulls().n_unique() <= MOST_LEVELS:
        return _levels(text)
    quartiles = np.quantile(amounts.drop_nulls(), [0.25, 0.5, 0.75], method="lower")
    cuts = sorted({float(f"{cut:.3g}") for cut in quartiles})
    ends = [f"{cut:,.10g}" for cut in cuts]
    labels = [f"≤ {ends[0]}", *map("{}–{}".format, ends, ends[1:]), f"> {ends[-1]}"]
    return _banded(amounts, cuts, labels, left_closed=False)


def _levels(text: pl.Series) -> pl.Series:
    return text.cast(pl.Enum(text.drop_nulls().unique().sort()))


def _banded(values: pl.Series, cuts: Sequence[float], labels: list[str], *, left_closed: bool) -> pl.Series:
    bands = pl.Series(np.digitize(values.to_numpy(), cuts, right=not left_closed)).set(values.is_null(), None)
    return pl.Series(labels, dtype=pl.Enum(labels)).gather(bands)
