"""Flows between regions as weighted edges."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom.forecast.series import Series
from dolbom.tables.vocabulary import FLOWS

C = pl.col


@dataclass(frozen=True)
class Graph:
    """Edges, each region's own among them. `weights` is periods by edges, and sums to 1 into each region.

    `mobility` is periods by regions: the flow into each. Both have a single period if the flows have no dates.
    """

    origin: NDArray[np.int32]
    destination: NDArray[np.int32]
    weights: NDArray[np.float32]
    mobility: NDArray[np.float32]


def graph_of(flows: pl.DataFrame | None, series: Series) -> Graph:
    """A period takes the mean of its days' flows, or else the latest before it. Borders go both ways."""
    count, index = len(series.regions), {region: n for n, region in enumerate(series.regions)}
    table = FLOWS.filled(pl.DataFrame(schema=FLOWS.schema("UTC")) if flows is None else flows).select(
        C("origin", "destination").replace_strict(index, default=None, return_dtype=pl.Int64), "date", "flow"
    )
    table = table.drop_nulls(["origin", "destination"]).remove(C("date") > series.ends[-1])
    if table.select((C("flow").fill_null(1) == 1).all()).item():
        both_ways = pl.concat([table, table.with_columns(origin="destination", destination="origin")])
        table = both_ways.with_columns(flow=1.0).unique()
    dated = table["date"].null_count() < len(table)
    period = np.searchsorted(np.array(series.ends, "datetime64[D]"), table["date"].fill_null(series.ends[0]).to_numpy())
    codes = np.r_[np.arange(count) * (count + 1), (table["destination"] * count + table["origin"]).to_numpy()]
    edges, edge = np.unique(codes, return_inverse=True)
    destination, origin = np.divmod(edges, count)

    flow = np.zeros((len(series.ends) if dated else 1, len(edges)))
    np.add.at(flow, (period, edge[count:]), table["flow"].fill_null(0).to_numpy())
    days = np.zeros(len(flow), int)
    for n, distinct in table.group_by(pl.Series("period", period)).agg(C("date").n_unique()).rows():
        days[n] = distinct
    latest = np.maximum.accumulate(np.where(days > 0, np.arange(len(flow)), days.astype(bool).argmax()))
    flow = (flow / days.clip(1)[:, None])[latest]

    # Where the flow within a region is not given, the region weighs as much as its strongest neighbour.
    starts, own = np.searchsorted(destination, np.arange(count)), origin == destination
    mobility, strongest = (reduce.reduceat(flow, starts, axis=1) for reduce in (np.add, np.maximum))
    flow[:, own] = np.where(flow[:, own] > 0, flow[:, own], np.where(strongest > 0, strongest, 1))
    weights = flow / np.add.reduceat(flow, starts, axis=1)[:, destination]
    return Graph(
        origin.astype(np.int32), destination.astype(np.int32), weights.astype(np.float32), mobility.astype(np.float32)
    )
