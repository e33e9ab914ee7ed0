"""What a declaration of a table can say."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import polars as pl

DEFAULT_ZONE = "Asia/Seoul"
Kind = Literal["text", "number", "time", "date", "choice", "boolean"]


def spelling(text: str) -> str:
    """What is left of a name without letter case, character width, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def answer(text: str) -> str:
    """The spelling of a cell that holds a word or a code. A code such as 1 may have passed through a float."""
    return spelling(text.removesuffix(".0"))


@dataclass(frozen=True)
class Column:
    """One column. `names` holds its Korean name and then its other headers, the most telling first.

    A blank is refused in a `required` column unless it `may_be_blank`. `choices` maps each value to the words for it,
    and `units` maps each unit that a header may name to its size in ours.
    """

    name: str
    names: str
    kind: Kind = "text"
    required: bool = False
    may_be_blank: bool = False
    low: float | None = None
    high: float | None = None
    choices: Mapping[str | None, str] = field(default_factory=dict)
    units: Mapping[str, float] = field(default_factory=dict)
    dash_is_zero: bool = False

    @property
    def korean(self) -> str:
        return self.names.split()[0]

    @cached_property
    def spellings(self) -> list[str]:
        return [spelling(name) for name in (self.name, *self.names.split())]

    @cached_property
    def meanings(self) -> dict[str, str | None]:
        """From the spelling of each word for a choice to the choice."""
        return {
            spelling(word): choice for choice, words in self.choices.items() for word in (choice or "", *words.split())
        }

    def needed(self, *, may_be_blank: bool = False) -> "Column":
        return replace(self, required=True, may_be_blank=may_be_blank)

    def dtype(self, tz: str) -> pl.DataType:
        typed: dict[Kind, pl.DataType] = {
            "number": pl.Float64(),
            "date": pl.Date(),
            "time": pl.Datetime("us", tz),
            "boolean": pl.Boolean(),
        }
        return typed.get(self.kind, pl.String())


@dataclass(frozen=True)
class Table:
    """One table. `names` holds its Korean name and then other names for its file.

    Two rows that share the `key` must be the same row. A `log` is a device's record: a file of it with no `person`
    is one person's.
    """

    name: str
    names: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    log: bool = False
    rows_may_repeat: bool = False

    @property
    def korean(self) -> str:
        return self.names.split()[0]

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def may_have_polygons(self) -> bool:
        return "lat" in self.by_name and not self.log

    def is_called(self, name: str) -> bool:
        return spelling(name) in map(spelling, (self.name, *self.names.split()))

    def schema(self, tz: str) -> pl.Schema:
        return pl.Schema({column.name: column.dtype(tz) for column in self.columns})

    def filled(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with a blank column for each optional one that it lacks."""
        blanks = self.schema(DEFAULT_ZONE).items()
        return frame.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in blanks if name not in frame)
