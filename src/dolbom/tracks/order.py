"""The order in which every method takes fixes, so that the order of the input cannot matter."""

import numpy as np
import polars as pl

from dolbom.tables import Frame, Reader, note_count, read
from dolbom.tables.order import Logs, by_person
from dolbom.tables.vocabulary import FIXES

C = pl.col
NULL_ISLAND = (C("lat") == 0) & (C("lon") == 0)
SAME_MOMENT = (C("time") == C("time").shift()) & (C("person") == C("person").shift())  # as the fix before


def real(fixes: pl.DataFrame) -> pl.DataFrame:
    """Fixes with a position. Receivers write (0, 0) when they have none."""
    kept = fixes.remove(NULL_ISLAND) if (fixes["lat"] == 0).any() else fixes
    note_count("note.null_island", len(fixes) - len(kept))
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


def one_at_a_time(fixes: pl.DataFrame) -> pl.DataFrame:
    """By person and time, with only the most accurate fix of each moment."""
    return fixes if _strictly_ordered(fixes) else in_order(fixes).remove(SAME_MOMENT)


def _strictly_ordered(fixes: pl.DataFrame) -> bool:
    """A quick check. For a few fixes, sorting them would take longer than judging them."""
    if not fixes["person"].is_sorted():
        return False
    micros = fixes["time"].to_physical().to_numpy()
    first_rows = fixes["person"].rle().struct.field("len").to_numpy().cumsum()
    steps_back = np.flatnonzero(micros[1:] <= micros[:-1]) + 1
    return bool(np.isin(steps_back, first_rows).all())


def read_logs(fixes: Frame) -> tuple[pl.DataFrame, Logs]:
    """The validated fixes, and the logs of the real ones."""
    table, runs = Reader().as_it_is(fixes, FIXES) or (read(fixes, "fixes"), None)
    kept = real(table)
    return table, by_person(kept, runs if len(kept) == len(table) else None)
