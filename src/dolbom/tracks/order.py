"""The order in which every method takes fixes, so that the order of the input cannot matter."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom.tables import note
from dolbom.words import phrase

C = pl.col
Ints = NDArray[np.int64]
NULL_ISLAND = (C("lat") == 0) & (C("lon") == 0)


class Logs(NamedTuple):
    """`people` in order. Each has the rows of `table` from one to the other of their `bounds`, in order of time."""

    table: pl.DataFrame
    people: pl.Series
    bounds: Ints


def real(fixes: pl.DataFrame) -> pl.DataFrame:
    """Fixes with a position. Receivers write (0, 0) when they have none."""
    if not (fixes["lat"] == 0).any():
        return fixes
    kept = fixes.remove(NULL_ISLAND)
    if len(kept) < len(fixes):
        note(phrase("note.null_island", count=len(fixes) - len(kept)))
    return kept


def in_order(fixes: pl.DataFrame) -> pl.DataFrame:
    """By person and time, the more accurate first. Phones give an accuracy of 0 or less when they do not know it."""
    known = pl.when(C("accuracy_m") > 0).then("accuracy_m") if "accuracy_m" in fixes else pl.lit(None, pl.Float64)
    table = fixes.select("person", "time", known.alias("accuracy_m"), "lat", "lon")
    logs = by_person(table)
    if logs.people.is_empty():
        return table
    table = logs.table
    if (np.diff(logs.bounds[:, 0]) < 0).any():
        table = table[np.concatenate([np.arange(*span) for span in logs.bounds])]
    tied = table.select((C("time") == C("time").shift()) & (C("person") == C("person").shift())).to_series()
    if not tied.any():
        return table
    tied = tied.fill_null(False)
    rows, among = np.arange(len(table)), (tied | tied.shift(-1, fill_value=False)).arg_true().to_numpy()
    rows[among] = table[among].with_columns(row=among).sort(table.columns, nulls_last=True)["row"]
    return table[rows]


def by_person(fixes: pl.DataFrame) -> Logs:
    """Logs mostly come a person at a time and in order of time, and then no row is moved."""
    runs = fixes["person"].rle().struct.unnest()
    ends = runs["len"].to_numpy().cumsum(dtype=np.int64)
    time = fixes["time"].to_physical().to_numpy()
    if runs["value"].n_unique() < len(runs) or not np.isin(np.flatnonzero(time[1:] < time[:-1]) + 1, ends).all():
        rank = C("person").cast(pl.Enum(runs["value"].unique().sort())).to_physical()
        return by_person(fixes.sort(rank, "time"))
    order = runs["value"].arg_sort().to_numpy()
    return Logs(fixes, runs["value"][order], np.column_stack([ends - runs["len"].to_numpy(), ends])[order])
