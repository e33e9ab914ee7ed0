"""One person's fixes as a `path`: rows of seconds, metres east and north, error, and the row in the input.

The plane is unrolled step by step, so that distances between neighbours are right anywhere, the date line included.
"""

import numpy as np
from numba import njit

from dolbom.geo import DEGREE_M, Floats

T, X, Y, ERROR, ROW = range(5)
compiled = njit(cache=True, nogil=True, error_model="numpy")
inlined = njit(inline="always")


@inlined
def squared(path: Floats, i: int, x: float, y: float) -> float:
    return float((path[i, X] - x) ** 2 + (path[i, Y] - y) ** 2)


@inlined
def apart(path: Floats, i: int, j: int) -> float:
    return float(np.sqrt(squared(path, i, path[j, X], path[j, Y])))


@inlined
def wrapped(degrees: float) -> float:
    return degrees - 360 * np.sign(degrees) if abs(degrees) > 180 else degrees


@inlined
def east_scale(lat: float) -> float:
    """Metres in a degree of longitude. The cosine's series is several times quicker than the cosine."""
    s = (lat * (np.pi / 180)) ** 2
    return DEGREE_M * (1 + s * (-1 / 2 + s * (1 / 24 + s * (-1 / 720 + s * (1 / 40320)))))


@inlined
def on_earth(path: Floats, i: int, x: float, y: float, lat: Floats, lon: Floats) -> tuple[float, float]:
    """The latitude and longitude of a point near fix `i`."""
    row = int(path[i, ROW])
    north = min(max(lat[row] + (y - path[i, Y]) * (1 / DEGREE_M), -90), 90)
    return north, wrapped(lon[row] + (x - path[i, X]) / east_scale(lat[row]))
