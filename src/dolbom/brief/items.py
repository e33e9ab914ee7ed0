"""What every section takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl

from dolbom import welfare
from dolbom.kinds import KINDS, Urgency
from dolbom.parts import Log
from dolbom.risk import Settings
from dolbom.tables import encoded
from dolbom.words import Phrase, phrase

C = pl.col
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
# What an item's urgency and action follow from.
FACTS = pl.Schema({"kind": pl.String(), "ongoing": pl.Boolean(), "cause": pl.String(), "lasted": pl.Duration()})
Tables = dict[str, pl.DataFrame]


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


def items(rows: pl.DataFrame, *, pressing: pl.Expr | None = None, **columns: pl.Expr | str | int) -> pl.DataFrame:
    """Rows as attention items, with the urgency of their kind, and its action unless they bring their own.

    A row that is `pressing` is for today at the latest. Among items of one kind and urgency, a greater `weight` comes
    first.
    """
    given = rows.with_columns(**columns)
    if {"start", "end"} <= set(given.columns) and "lasted" not in given:
        given = given.with_columns(lasted=C("end") - C("start"))
    blanks = {name: dtype for name, dtype in (ITEMS | FACTS).items() if name not in given}
    given = given.with_columns(pl.repeat(None, pl.len(), dtype=dtype).alias(name) for name, dtype in blanks.items())
    given = given.join(_handled(given), list(FACTS), how="left", nulls_equal=True, maintain_order="left")
    urgency = C("usual_urgency")
    if pressing is not None:
        urgency = pl.when(pressing).then(urgency.clip(upper_bound=Urgency.TODAY.value)).otherwise(urgency)
    given = given.with_columns(urgency=urgency, action=pl.coalesce("action", "usual_action"))
    return given.select(C(name).cast(dtype) for name, dtype in ITEMS.items())


def _handled(rows: pl.DataFrame) -> pl.DataFrame:
    """Each distinct combination of facts in the rows, with the urgency and action that its kind declares."""
    distinct, urgencies, actions = rows.select(list(FACTS)).unique(), [], []
    for name, ongoing, cause, lasted in distinct.iter_rows():
        kind = KINDS[name]
        urgencies.append(kind.urgency(ongoing=ongoing, cause=cause, lasted=lasted or timedelta(0)).value)
        actions.append(encoded(phrase(kind.handling(ongoing=ongoing, cause=cause).action)))
    return distinct.with_columns(
        usual_urgency=pl.Series(urgencies, dtype=pl.Int64), usual_action=pl.Series(actions, dtype=pl.String)
    )
