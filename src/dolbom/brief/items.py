"""What every section takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import IntEnum

import polars as pl

from dolbom import welfare
from dolbom.parts import Log
from dolbom.risk import Settings
from dolbom.words import Phrase

ITEMS = pl.Schema(
    {
        "person": pl.String,
        "place": pl.String,
        "region": pl.String,
        "programme": pl.String,
        "kind": pl.String,
        "urgency": pl.Int64,
        "weight": pl.Float64,
        "reason": pl.String,
        "action": pl.String,
    }
)
Tables = dict[str, pl.DataFrame]


class Urgency(IntEnum):
    NOW = 0
    TODAY = 1
    WEEK = 2


@dataclass(frozen=True)
class Request:
    on: date
    diseases: Sequence[str]
    settings: Settings
    cumulative: bool | None
    seed: int
    declined: pl.DataFrame | None = None  # each person and programme that is not to be offered
    logs: Mapping[str, Log] = field(default_factory=dict)  # the section's, which are not among its tables


@dataclass(frozen=True)
class Outcome:
    """Rows for the attention list, a sentence on what was looked at, and the table that the section's chart draws.

    A `warning` says at the top of the page why an empty list may not be good news. A `model` is one that
    the section fitted.
    """

    items: pl.DataFrame
    summary: Phrase
    evidence: pl.DataFrame
    warning: Phrase | None = None
    model: welfare.Model | None = None


def items(rows: pl.DataFrame, **columns: pl.Expr | str | int) -> pl.DataFrame:
    """Rows as attention items. Among items of one kind and urgency, a greater `weight` comes first."""
    given = rows.with_columns(**columns)
    return given.select(
        (pl.col(name) if name in given else pl.repeat(None, pl.len())).cast(dtype).alias(name)
        for name, dtype in ITEMS.items()
    )
