"""Who may fall ill in the next seven days. Nothing here is fitted to the outbreak.

Each case has `reproduction` onward cases to give, of which the share that is due within seven days follows from the
serial interval. They are spread evenly over the case's places, and within a place over its other visitors.
"""

import numpy as np
import polars as pl
from scipy.special import gammainc

from dolbom.risk.diseases import Disease

C = pl.col
AHEAD_DAYS = 7


def chances(present: pl.DataFrame, disease: Disease) -> pl.DataFrame:
    """Adds to each visitor of a place the `hazard` that they run there."""
    shape, scale = (disease.serial_mean / disease.serial_sd) ** 2, disease.serial_sd**2 / disease.serial_mean
    days = present["days"].fill_null(0).to_numpy()
    due = np.asarray(gammainc(shape, (days + AHEAD_DAYS) / scale) - gammainc(shape, days / scale))
    given = (
        pl.when(C("status") == "infected").then(disease.reproduction * C("due") / pl.len().over("person")).otherwise(0)
    )
    each = (C("given").sum() / (pl.len() - 1).clip(1)).over("place")
    return (
        present.with_columns(due=due)
        .with_columns(given=given)
        .with_columns(hazard=pl.when(C("status").is_in(["clear", "contact"])).then(each).otherwise(0))
        .drop("due", "given")
    )


def chance(hazard: pl.Expr) -> pl.Expr:
    return 1 - (-hazard).exp()
