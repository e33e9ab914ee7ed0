"""A method's point forecast, widened by its own past errors, in the hubverse format."""

from datetime import date
from importlib import import_module

import numpy as np
import polars as pl

from dolbom.forecast.graph import graph_of
from dolbom.forecast.series import SATURDAY, new_cases, series_of
from dolbom.geo import Floats
from dolbom.tables import Frame, note, pick, read_together, refuse
from dolbom.tables.times import day
from dolbom.words import phrase

METHODS = {"stgnn": "dolbom.forecast.stgnn"}
LEVELS = np.round([0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99], 3)
MOST_PERIODS = 120
LEAST_ERRORS, REWEIGHTINGS = 40, 4


def predict(
    cases: Frame,
    flows: Frame | None = None,
    *,
    as_of: date | str | None = None,
    horizon: int = 4,
    weekly: bool = False,
    cumulative: bool | None = None,
    week_end: int = SATURDAY,
    method: str = "stgnn",
    seed: int = 0,
) -> pl.DataFrame:
    """23 quantiles of each region's cases, for the `horizon` days or weeks after the last one up to `as_of`.

    `weekly` sums daily counts into weeks that end on the ISO weekday `week_end`.
    """
    module = pick(METHODS, method, "method")
    if not 1 <= horizon <= MOST_PERIODS:
        refuse(phrase("bad.range", value=horizon, low=1, high=MOST_PERIODS), "horizon")
    tables = read_together(cases=cases, flows=flows)
    known = tables["cases"] if as_of is None else tables["cases"].filter(pl.col("date") <= day(as_of, "as_of"))
    series = series_of(new_cases(known, cumulative=cumulative), weekly=weekly, week_end=week_end)

    logs = np.log1p(series.cases)
    level = (
        pl.DataFrame(logs, orient="row")
        .fill_nan(None)
        .fill_null(strategy="forward")
        .fill_null(strategy="backward")
        .fill_null(0)
        .to_numpy()
    )
    if stale := [region for region, last in zip(series.regions, logs[-1], strict=True) if np.isnan(last)]:
        note(phrase("note.no_latest_count", count=len(stale), regions=stale[:5]))
    padded = np.pad(logs, ((0, horizon), (0, 0)), constant_values=np.nan)
    targets = np.stack([padded[h : h + len(logs)] - logs for h in range(1, horizon + 1)], axis=-1)
    change, past = import_module(module).forecast(
        series, graph_of(tables.get("flows"), series), level, targets, seed=seed
    )
    # A network can run away on counts unlike any it has seen, so no change goes past the largest on record.
    largest = np.nan_to_num(np.abs(targets)).max()
    middle = level[-1, :, None] + change.clip(-largest, largest)
    values = np.expm1(middle[..., None] + _spread(targets - past, level)).clip(0)

    region, ahead, quantile = np.indices(values.shape).reshape(3, -1)
    ends = pl.Series([series.ends[-1] + series.step * (h + 1) for h in range(horizon)])
    return pl.select(
        reference_date=pl.lit(ends[0]),
        target=pl.lit("cases"),
        horizon=ahead,
        location=pl.Series(series.regions)[region],
        target_end_date=ends[ahead],
        output_type=pl.lit("quantile"),
        output_type_id=LEVELS[quantile],
        value=values.ravel().round(3),
    )


def _spread(errors: Floats, level: Floats) -> Floats:
    """Regions by horizons by levels: quantiles of past errors in log counts, pooled over regions and mirrored.

    Small counts are noisier, so each horizon's variance is fitted as a + b / (1 + count), and errors are pooled in
    units of that. A horizon with too few errors takes the one before it, grown as in a random walk.
    """
    from scipy.optimize import nnls
    from scipy.special import stdtrit

    terms = np.stack([np.ones_like(level), np.exp(-level)], axis=-1)
    # However well the past went, a count varies at least as a Poisson count does.
    poisson = np.exp(-level) * (1 - 0.75 * np.exp(-level))
    spreads: list[Floats] = []
    for h in range(errors.shape[-1]):
        known = np.isfinite(errors[..., h])
        past = errors[..., h][known]
        if len(past) < LEAST_ERRORS and spreads:
            spreads.append(spreads[-1] * np.sqrt((h + 1) / h))
            continue
        variance = poisson
        for _ in range(REWEIGHTINGS if len(past) else 0):
            fitted = nnls(terms[known] / variance[known, None], past**2 / variance[known])[0]
            variance = np.maximum(terms @ fitted, poisson)
        scale = np.sqrt(variance)
        standard = past / scale[known]
        shape = stdtrit(5, LEVELS)
        if len(past) >= LEAST_ERRORS:
            seen = np.quantile(np.r_[standard, -standard], LEVELS)
            shape = seen if seen[-2] > 1 else shape
        spreads.append(scale[-1, :, None] * shape)
    # With few errors, a later horizon can look surer than an earlier one by chance.
    return np.asarray(np.sign(LEVELS - 0.5) * np.maximum.accumulate(np.abs(np.stack(spreads, axis=1)), axis=1))
