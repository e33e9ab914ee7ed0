"""The order in which every method takes fixes, so that the order of the input cannot matter."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom.tables import Frame, Reader, note, read
from dolbom.tables.settled import run_starts
from dolbom.tables.vocabulary import FIXES
from dolbom.words import phrase

C = pl.col
Ints = NDArray[np.int64]
NULL_ISLAND = (C("lat") == 0) & (C("lon") == 0)
SAME_MOMENT = (C("time") == C("time").shift()) & (C("person") == C("person").shift())  # as the fix before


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
    tied = table.select(SAME_MOMENT).to_series()
    if not tied.any():
        return table
    tied = tied.fill_null(False)
    rows, among = np.arange(len(table)), (tied | tied.shift(-1, fill_value=False)).arg_true().to_numpy()
    rows[among] = table[among].with_columns(row=among).sort(table.columns, nulls_last=True)["row"]
    return table[rows]


def read_logs(fixes: Frame) -> tuple[pl.DataFrame, Logs]:
    """The validated fixes, and the logs of the real ones."""
    table, runs = Reader().as_it_is(fixes, FIXES) or (read(fixes, "fixes"), None)
    kept = real(table)
    return table, by_person(kept, runs if len(kept) == len(table) else None)


def by_person(fixes: pl.DataFrame, runs: Ints | None = None) -> Logs:
    """Logs mostly come a person at a time and in order of time, and then no row is moved."""
    starts, time = run_starts(fixes["person"]) if runs is None else runs, fixes["time"].to_physical().to_numpy()
    people = fixes["person"].gather(starts)
    if people.n_unique() < len(people) or not np.isin(np.flatnonzero(time[1:] < time[:-1]) + 1, starts).all():
        return by_person(fixes[_sorting(fixes["person"], people.unique(), time)])
    order = people.arg_sort().to_numpy()
    return Logs(fixes, people[order], np.column_stack([starts, np.r_[starts, len(fixes)][1:]])[order])


def _sorting(person: pl.Series, people: pl.Series, time: Ints) -> Ints:
    """A server's export has everyone mixed but in order of time, and then one pass of a radix sort will do."""
    rank = person.cast(pl.Enum(people.sort())).to_physical().to_numpy()
    rows = np.argsort(rank, kind="stable")
    for own in np.split(rows, np.bincount(rank).cumsum()[:-1]):
        times = time[own]
        if (times[1:] < times[:-1]).any():
            own[:] = own[times.argsort()]
    return rows
