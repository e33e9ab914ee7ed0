"""Polygons: each is checked, and gives its row a position and a radius where the row has none."""

import numpy as np
import polars as pl

from dolbom import geo
from dolbom.tables import values
from dolbom.tables.draft import Draft
from dolbom.words import phrase

C = pl.col
# No angle is this large, and Korea's grids count in hundreds of thousands of metres.
PROJECTED = 20_000


def settle(draft: Draft) -> None:
    text = values.as_text(draft.frame["polygon"])
    text = text.set(values.is_nothing(text), None)
    draft.frame = draft.frame.with_columns(text)
    if text.null_count() < len(text):
        _locate(draft, _shapes(draft, text))


def _shapes(draft: Draft, text: pl.Series) -> np.ndarray:
    """Valid shapes, and None for the rows that are blank or refused."""
    import shapely

    # The pattern also keeps out collections, which could nest deeply enough to crash the parser.
    plain = text.str.contains(r"(?i)^(?:multi)?polygon\s*(?:z|m|zm)?\s*\([-+\d\s.,()e]*$").fill_null(False)
    with np.errstate(all="ignore"):
        shapes = shapely.from_wkt(text.set(~plain, None).to_numpy(), on_invalid="ignore")
    reach = np.abs(shapely.bounds(shapes))
    projected = (reach > PROJECTED).any(axis=1)
    shapes[~(reach <= [180, 90, 180, 90]).all(axis=1)] = None
    corners, row = shapely.get_coordinates(shapely.get_parts(shapes), return_index=True)
    torn = row[1:][(np.abs(np.diff(corners[:, 0])) > 180) & (np.diff(row) == 0)]
    shapes[shapely.get_parts(shapes, return_index=True)[1][torn]] = None  # it must be split at the date line
    crossed = shapely.is_geometry(shapes) & ~shapely.is_valid(shapes)
    shapes[crossed] = shapely.make_valid(shapes[crossed], method="structure", keep_collapsed=False)
    usable = shapely.area(shapes) > 0
    shapes[~usable] = None
    draft.refuse(pl.Series(projected), "polygon", phrase("bad.projected"))
    draft.refuse(text.is_not_null() & pl.Series(~usable & ~projected), "polygon", phrase("bad.polygon"))
    if (mended := crossed & usable).any():
        draft.note(pl.Series(mended), "polygon", phrase("note.mended_polygon"))
        written = shapely.to_wkt(shapes[mended], rounding_precision=-1, output_dimension=2).tolist()
        draft.frame = draft.frame.with_columns(text.clone().scatter(np.flatnonzero(mended), written))
    return np.asarray(shapes)


def _locate(draft: Draft, shapes: np.ndarray) -> None:
    """A point inside each shape, and the distance from there to its farthest vertex."""
    import shapely

    lat, lon = (draft.frame[name].to_numpy().copy() for name in ("lat", "lon"))
    unplaced = shapely.is_geometry(shapes) & np.isnan(lat + lon)
    if not unplaced.any() and not draft.has("radius_m"):
        return
    lon[unplaced], lat[unplaced] = shapely.get_coordinates(shapely.point_on_surface(shapes[unplaced])).T
    vertices, row = shapely.get_coordinates(shapes, return_index=True)
    farthest = np.full(len(shapes), np.nan)
    np.fmax.at(farthest, row, geo.distance_m(geo.in_space(lat, lon)[row], geo.in_space(*vertices.T[::-1])))
    given = values.as_numbers(draft.frame["radius_m"]).to_numpy() if draft.has("radius_m") else farthest
    found = {"lat": lat, "lon": lon, "radius_m": np.where(unplaced | np.isnan(given), farthest, given)}
    draft.frame = draft.frame.with_columns(pl.Series(name, cells, nan_to_null=True) for name, cells in found.items())
