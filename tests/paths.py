"""Fixes written in seconds from nine o'clock, and metres from home."""

import numpy as np
import polars as pl
from rows import seoul

from dolbom import geo

NINE, HOME = seoul(2024, 1, 5, 9), (37.5, 127.0)
MINUTE, HOUR, DAY = 60, 3600, 86_400


def fixes(seconds, east_m, north_m=0.0, person="a", **more):
    seconds = np.asarray(seconds).astype(np.int64)
    lat, lon, _ = np.broadcast_arrays(*geo.moved(*HOME, east_m=east_m, north_m=north_m), seconds)
    times = pl.select(pl.lit(NINE) + pl.Series(seconds * 10**6).cast(pl.Duration("us"))).to_series()
    return pl.DataFrame({"person": person, "time": times, "lat": lat.copy(), "lon": lon.copy(), **more})


def walk(*corners, every=10, noise_m=3, seed=0, **more):
    """Noisy fixes along a route whose corners are a second, metres east and perhaps metres north."""
    when, east, north = np.array([(*corner, 0)[:3] for corner in corners]).T
    at = np.arange(when[0], when[-1] + 1, every)
    error = np.random.default_rng(seed).normal(0, noise_m, (2, len(at)))
    return fixes(at, np.interp(at, when, east) + error[0], np.interp(at, when, north) + error[1], **more)


def spot(east_m, north_m=0.0):
    lat, lon = geo.moved(*HOME, east_m=east_m, north_m=north_m)
    return {"lat": float(lat), "lon": float(lon)}


def seconds(table, column="time"):
    return (table[column] - NINE).dt.total_seconds().to_list()


def from_home(table):
    return geo.distance_m(geo.in_space(table["lat"], table["lon"]), geo.in_space(*HOME))


def length(table):
    at = geo.in_space(table["lat"], table["lon"])
    return geo.distance_m(at[1:], at[:-1]).sum()
