"""Weighted clustering (eq. 15)."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from dolbom.geo import Floats
from dolbom.tables import Frame, pick, refuse
from dolbom.tables.sheets import sheet_of
from dolbom.tables.values import as_numbers, as_text, is_nothing
from dolbom.words import phrase

RISKS = ("isr", "gsr", "exposure", "severity")
MOST_CATEGORIES = 1000


def cluster(table: Frame, features: Mapping[str, float], *, k: int = 5, seed: int = 0) -> pl.DataFrame:
    """The table with a `cluster` from k-means on the weighted `features`. Equal rows get equal clusters.

    Cluster 1 is the safest: the lowest in the risk score among the features, or else in the first feature.
    """
    table = sheet_of(table, "table").cells.collect()
    if k < 1:
        refuse(phrase("bad.below", value=k, low=1), "k")
    if not (all(0 <= weight < np.inf for weight in features.values()) and sum(features.values()) > 0):
        refuse(phrase("bad.weights"))
    columns = {name: pick(table.to_dict(), name, "feature") for name in features}
    if table.is_empty():
        return table.with_columns(cluster=pl.lit(1, pl.Int64))
    scaled = {name: _scaled(column) for name, column in columns.items()}
    points = np.hstack([scaled[name] * np.sqrt(weight / sum(features.values())) for name, weight in features.items()])
    rows = pl.DataFrame(points).select(pl.struct(pl.all()).rank("dense") - 1).to_series().to_numpy()
    _, firsts, counts = np.unique(rows, return_index=True, return_counts=True)
    labels = np.arange(len(firsts))
    if len(firsts) > k:
        from sklearn.cluster import KMeans

        labels = KMeans(k, n_init=4, random_state=seed).fit_predict(points[firsts], sample_weight=counts)
    labels = np.unique(labels, return_inverse=True)[1]
    risk = scaled[next((name for name in RISKS if name in features), next(iter(features)))][firsts, 0]
    means = np.bincount(labels, risk * counts) / np.bincount(labels, counts)
    return table.with_columns(cluster=1 + means.argsort(kind="stable").argsort()[labels][rows])


def _scaled(column: pl.Series) -> Floats:
    """Numbers from 0 to 1, with the median for a blank. Two different categories are 1 apart."""
    numbers = as_numbers(column)
    if numbers.null_count() < len(numbers) and (numbers.is_not_null() | is_nothing(as_text(column))).all():
        x = numbers.fill_null(numbers.median()).to_numpy()[:, None]
        return np.asarray((x - x.min()) / (np.ptp(x) or 1))
    codes = as_text(column).fill_null("").rank("dense").to_numpy()
    if codes.max() > MOST_CATEGORIES:
        refuse(phrase("bad.too_many_categories", limit=MOST_CATEGORIES), column.name)
    return np.asarray((codes[:, None] == np.arange(1, codes.max() + 1)) / np.sqrt(2))
