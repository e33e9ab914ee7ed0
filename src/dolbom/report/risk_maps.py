"""What the outbreak's maps draw, cut down to a size that a phone can open."""

from typing import Any

import numpy as np
import polars as pl

from dolbom.report.charts import Say
from dolbom.risk.assessment import Centre
from dolbom.words import phrase

C = pl.col
MOST_DOTS, MOST_PIES, MOST_CORNERS = 5_000, 500, 50_000
POSITION = C("lat", "lon").cast(pl.Float64).round(5)


def words(say: Say) -> dict[str, str]:
    """Those of the maps' tooltips."""
    return {key: say(phrase(f"scenario.{key}")) for key in ("cluster", "visitors", "cases", "contacts", "at_risk")}


def dots(places: pl.DataFrame) -> list[tuple[Any, ...]]:
    """The first of the places that have a position."""
    located = places.drop_nulls(["lat", "lon"]).head(MOST_DOTS)
    return located.select("name", POSITION, "cluster", "people", "cases", "contacts").rows()


def positions(centre: Centre, places: pl.DataFrame) -> pl.DataFrame:
    """Where each district's pie goes: on its boundary's middle, or else amid its people, or else amid its places."""
    means = [
        table.select(C("region").cast(pl.String), POSITION).drop_nulls().group_by("region").mean()
        for table in (centre.regions, centre.people, places)
        if table is not None and {"lat", "lon"} <= set(table.columns)
    ]
    return pl.concat(means).unique("region", keep="first")


def pies(table: pl.DataFrame, positions: pl.DataFrame) -> list[tuple[Any, ...]]:
    """The first of the districts that have a position, each with its `split` between clusters."""
    located = table.join(positions, "region", maintain_order="left").head(MOST_PIES)
    return located.select("region", POSITION, "at_risk", "split").rows()


def outlines(regions: pl.DataFrame | None) -> list[tuple[str, list[Any]]]:
    """Each district's rings as (lat, lon), simplified in proportion to its size until there are few enough corners."""
    import shapely

    if regions is None or "polygon" not in regions:
        return []
    regions = regions.drop_nulls("polygon")
    shapes = shapely.from_wkt(regions["polygon"].to_numpy())
    widths = np.sqrt(shapely.area(shapes))
    for share in 2.0 ** np.arange(-8, -1):
        simple = shapely.simplify(shapes, widths * share, preserve_topology=False)
        if shapely.get_num_coordinates(simple).sum() <= MOST_CORNERS:
            break
    return [
        (name, [shapely.get_coordinates(ring)[:, ::-1].round(5).tolist() for ring in rings])
        for name, shape in zip(regions["region"], simple, strict=True)
        if len(rings := shapely.get_rings(shapely.get_parts(shape)))
    ]
