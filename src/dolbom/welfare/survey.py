"""Survey answers as numbers: one-hot categories and z-scores, with "not asked" apart from every answer."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom.tables import InputError, Problem, note, spelling
from dolbom.tables.values import as_numbers, as_text, as_yes_no, is_nothing
from dolbom.tables.vocabulary import PEOPLE
from dolbom.words import Phrase, phrase

BASICS = {"age": "number", "sex": "category", "region": "category"}
IDENTIFYING = (
    r"성명|이름|보호자|담당|전화|연락|휴대폰|주소|번호|생년월일|생일|메일|비고|메모"
    r"|(^|[\W_])(name|surname|phone|tel|mobile|address|id|e-?mail|dob|birth_?date|notes?|memo)($|[\W_])"
)
LEAST_PEOPLE, MOST_CATEGORIES = 5, 50


@dataclass(frozen=True)
class Question:
    """A column of `people`. Categories and yes or no have `levels`. Numbers have `cuts` between their quarters."""

    column: str
    kind: str
    levels: list[str] = field(default_factory=list)
    cuts: list[float] = field(default_factory=list)
    mean: float = 0
    deviation: float = 1

    @property
    def answers(self) -> list[Phrase]:
        """The answers, or ranges of answers, that people can share."""
        if self.levels:
            worded = self.kind == "yes_no" or self.column == "sex"
            values = [phrase(f"answer.{level}") if worded else level for level in self.levels]
            return [phrase("answer.is", question=self._name, value=value) for value in values]
        bounds = zip([None, *self.cuts], [*self.cuts, None], strict=True)
        return [
            phrase(
                "answer.up_to" if low is None else "answer.over" if high is None else "answer.between",
                question=self._name,
                low=low,
                high=high,
            )
            for low, high in bounds
        ]

    @property
    def _name(self) -> Phrase | str:
        return phrase(f"answer.{self.column}") if self.column in BASICS else self.column

    def read(self, people: pl.DataFrame) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """For each person, the network's inputs, and which of `answers` they gave."""
        column = column_of(people, self.column)
        values = _values(
            pl.repeat(None, len(people), dtype=pl.String, eager=True) if column is None else column, self.kind
        )
        if self.levels:
            given = values.fill_null("").to_numpy()[:, None] == np.array(self.levels, object)
            return given.astype(np.float32), given
        x = values.to_numpy()
        asked = np.isfinite(x)
        z = np.nan_to_num((x - self.mean) / self.deviation).clip(-5, 5)
        given = (np.searchsorted(self.cuts, x)[:, None] == np.arange(len(self.cuts) + 1)) & asked[:, None]
        return np.column_stack([z, asked]).astype(np.float32), given


def column_of(people: pl.DataFrame, name: str) -> pl.Series | None:
    """The column that goes by `name`, in any letter case, or by any of its names if we declare it."""
    ours = next((column.name for column in PEOPLE.columns if spelling(name) in column.spellings), name)
    found = name if name in people else next((it for it in people.columns if spelling(it) == spelling(ours)), None)
    return None if found is None else people[found]


def answer_columns(people: pl.DataFrame) -> list[str]:
    """The further columns of `people`, without those that say who someone is."""
    return [column.name for column in people if column.name not in PEOPLE.by_name and not _identifies(column)]


def _identifies(column: pl.Series) -> bool:
    """By its header, or because it holds long numbers that hardly anyone shares."""
    if re.search(IDENTIFYING, re.sub("(?<=[a-z])(?=[A-Z])", "_", column.name).lower()):
        return True
    said = as_text(column).drop_nulls()
    return bool(
        len(said) >= LEAST_PEOPLE and said.n_unique() > 0.95 * len(said) and said.str.contains(r"^[\d-]{9,}$").all()
    )


def surveyed(people: pl.DataFrame, enrolments: pl.DataFrame) -> pl.DataFrame:
    """The people with a survey answer or an enrolment. Of the others nothing is known, not that they use nothing."""
    if not (columns := answer_columns(people)):
        return people
    answered = pl.any_horizontal(pl.nth(people.columns.index(name)).is_not_null() for name in columns)
    return people.filter(answered | pl.col("person").is_in(enrolments["person"].implode()))


def questions_of(people: pl.DataFrame, declared: pl.DataFrame | None) -> list[Question]:
    """The questions that people have answered. Those not `declared` have their kind inferred and shown."""
    kinds = {name: kind for name, kind in BASICS.items() if name in people}
    for name, kind in [] if declared is None else declared.select("column", "kind").rows():
        if (column := column_of(people, name)) is None:
            note(phrase("note.not_asked", columns=[name]))
        elif column.name not in PEOPLE.by_name:
            kinds[column.name] = kind
    inferred = defaultdict(list)
    for name in answer_columns(people):
        if name not in kinds:
            kinds[name] = _infer(people[name])
            inferred[kinds[name]].append(name)
    for kind, names in inferred.items():
        note(phrase("note.inferred_kind", kind=kind, columns=names))
    check_answers(people, kinds)
    return [question for name in sorted(kinds) if (question := _question(people[name], kinds[name]))]


def check_answers(people: pl.DataFrame, kinds: dict[str, str]) -> None:
    """Refuse answers that do not fit their question's kind."""
    problems = []
    for name, kind in kinds.items():
        if (column := column_of(people, name)) is not None and kind != "category":
            unread = _values(column, kind).is_null() & ~is_nothing(as_text(column))
            if unread.any():
                who = {"value": column.filter(unread)[0], "person": people["person"].filter(unread)[0]}
                problems.append(
                    Problem(phrase("bad.answer", kind=kind, count=unread.sum(), **who), "people", column=name)
                )
    if problems:
        raise InputError(problems)


def encode(people: pl.DataFrame, questions: Sequence[Question]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Every question's inputs and answers side by side, after one column that is true of everyone."""
    everyone = np.ones((len(people), 1), bool)
    inputs, answers = zip((everyone, everyone), *(question.read(people) for question in questions), strict=True)
    return np.hstack(inputs, dtype=np.float32), np.hstack(answers, dtype=bool)


def _values(column: pl.Series, kind: str) -> pl.Series:
    if kind == "yes_no":
        return as_yes_no(column).replace_strict({0.0: "no", 1.0: "yes"}, default=None, return_dtype=pl.String)
    return as_text(column).str.to_lowercase() if kind == "category" else as_numbers(column)


def _infer(column: pl.Series) -> str:
    said = ~is_nothing(as_text(column))
    fits = (kind for kind in ("yes_no", "number") if _values(column, kind).filter(said).null_count() == 0)
    return next(fits, "category")


def _question(column: pl.Series, kind: str) -> Question | None:
    """None if the column says nothing. An answer that few people share is left out, since it could name one of them."""
    values = _values(column, kind).drop_nulls()
    if kind in ("category", "yes_no"):
        counts = values.alias("level").value_counts().sort("count", "level", descending=True)
        levels = sorted(counts.filter(pl.col("count") >= LEAST_PEOPLE)["level"][:MOST_CATEGORIES])
        return Question(column.name, kind, levels=levels) if levels else None
    x = np.sort(values.to_numpy())
    if len(x) < LEAST_PEOPLE or x[0] == x[-1]:
        return None
    cuts = sorted({float(f"{cut:.3g}") for cut in np.quantile(x[x < x[-1]], [0.25, 0.5, 0.75], method="lower")})
    return Question(column.name, kind, cuts=cuts, mean=float(x.mean()), deviation=float(x.std()))
