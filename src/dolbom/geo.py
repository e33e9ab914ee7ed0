"""Distances on the earth, and a local plane in metres."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

EARTH_RADIUS_M = 6_371_008.8
DEGREE_M = EARTH_RADIUS_M * np.pi / 180
Floats = NDArray[np.float64]


def in_space(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Points as x, y, z in metres from the earth's centre.

    A straight line between two of them is within a metre of the ground distance up to 90 km, and neither the poles
    nor the date line are special.
    """
    north, east = np.radians(lat), np.radians(lon)
    ring = EARTH_RADIUS_M * np.cos(north)
    return np.stack([ring * np.cos(east), ring * np.sin(east), EARTH_RADIUS_M * np.sin(north)], axis=-1)


def distance_m(a: Floats, b: Floats) -> Floats:
    """Great-circle distance between points from `in_space`."""
    half_chord = np.linalg.norm(a - b, axis=-1) / (2 * EARTH_RADIUS_M)
    return np.asarray(2 * EARTH_RADIUS_M * np.arcsin(np.minimum(half_chord, 1)))


def moved(lat: float, lon: float, *, east_m: ArrayLike, north_m: ArrayLike) -> tuple[Floats, Floats]:
    """Latitudes and longitudes of points on the local plane around (`lat`, `lon`)."""
    return lat + np.asarray(north_m) / DEGREE_M, lon + np.asarray(east_m) / (DEGREE_M * np.cos(np.radians(lat)))


def outside_m(polygon: str, lat: Floats, lon: Floats) -> Floats:
    """How far each point is outside a polygon, which is given as WKT. Inside it, 0."""
    import shapely

    shape = shapely.from_wkt(polygon)
    west, south = shape.bounds[:2]
    scale = DEGREE_M * np.array([np.cos(np.radians(south)), 1])

    def on_plane(points: Floats) -> Floats:
        return np.asarray(((points - (west, south) + 180) % 360 - 180) * scale)

    flat, points = shapely.transform(shape, on_plane), on_plane(np.column_stack([lon, lat]))
    outside, metres = ~shapely.intersects_xy(flat, points), np.zeros(len(points))
    metres[outside] = shapely.distance(flat, shapely.points(points[outside]))
    return metres
