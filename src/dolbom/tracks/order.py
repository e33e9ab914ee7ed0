"""The order in which every method takes fixes."""

import polars as pl

from dolbom.tables import note
from dolbom.tables.vocabulary import FIXES
from dolbom.words import phrase


def in_order(fixes: pl.DataFrame) -> pl.DataFrame:
    """Real fixes by person and time, the more accurate first, so that the order of the input cannot matter."""
    real = FIXES.filled(fixes).remove(lat=0, lon=0)
    if len(real) < len(fixes):
        note(phrase("note.null_island", count=len(fixes) - len(real)))
    reported = pl.col("accuracy_m")
    # Phones report a negative accuracy when they do not know it.
    real = real.select("person", "time", accuracy_m=pl.when(reported >= 0).then(reported), lat="lat", lon="lon")
    return real.sort(pl.all(), nulls_last=True)
