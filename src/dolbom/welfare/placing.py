"""A programme that nobody has used borrows the chances of those that read like it."""

import numpy as np
import polars as pl

from dolbom.welfare.catalogue import likeness
from dolbom.welfare.methods import Floats, Mask

SHARPNESS = 2
UNLIKE = 0.1  # the likeness at which one programme counts as much as the typical uptake does


def weights_of(new: pl.DataFrame, used: pl.DataFrame) -> Floats:
    """New programmes by used ones: how much each says about the other. The typical uptake has a weight of 1."""
    text = pl.concat_str(pl.coalesce("name", "programme"), "keywords", "description", separator=" ", ignore_nulls=True)
    alike = likeness(*(table.select(text).to_series().to_list() for table in (new, used)))
    return ((alike / UNLIKE) ** SHARPNESS).astype(np.float32)


def placed(weights: Floats, chances: Floats, eligible: Mask, typical: float) -> Floats:
    """People by new programmes. A used programme says nothing about someone whom it excludes."""
    borrowed = ((chances * eligible) @ weights.T + typical) / (eligible.astype(np.float32) @ weights.T + 1)
    return borrowed.astype(np.float32)
