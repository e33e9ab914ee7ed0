"""Wandering paths to plant in real tracks. No public data has real, labelled wandering."""

from datetime import timedelta

import numpy as np
import polars as pl

from dolbom import geo

C = pl.col
KINDS = ("pacing", "lapping", "random")
SECONDS = 25 * 60


def corners(kind, rng):
    """The turning points of a path in metres, from (0, 0)."""
    if kind == "pacing":
        points = np.tile([[0, 0], [rng.uniform(30, 150), 0]], (100, 1)) + rng.normal(0, 3, (200, 2))
    elif kind == "lapping":
        turn = np.linspace(0, 2 * np.pi, rng.choice([4, 16]), endpoint=False) + np.pi / 4
        loop = np.column_stack([np.cos(turn), rng.uniform(0.5, 1) * np.sin(turn)])
        around = np.hypot(*(loop - np.roll(loop, 1, axis=0)).T).sum()
        points = np.tile(loop * rng.uniform(120, 400) / around, (30, 1))
    else:
        heading = rng.uniform(0, 2 * np.pi, 200)
        points = (rng.uniform(20, 90, (200, 1)) * np.column_stack([np.cos(heading), np.sin(heading)])).cumsum(axis=0)
    angle = rng.uniform(0, 2 * np.pi)
    return (points - points[0]) @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]


def walk(kind, every_s, rng):
    """Seconds, east and north: a walk at 0.6 to 1.3 m/s with an uneven pace and short halts, and GPS error on top."""
    points, halts = corners(kind, rng), rng.uniform(0, 0.2)
    pace = rng.uniform(0.6, 1.3) * rng.normal(1, 0.15, SECONDS // 15) * (rng.random(SECONDS // 15) > halts)
    seconds = np.arange(0, SECONDS, every_s)
    along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    true = np.array([np.interp(pace.repeat(15).cumsum()[seconds], along, axis) for axis in points.T])
    drift = np.array([np.interp(seconds, np.arange(0, SECONDS, 60), rng.normal(0, 1, SECONDS // 60)) for _ in "xy"])
    return seconds, *(true + rng.uniform(2, 6) * drift + rng.normal(0, rng.uniform(1, 4), true.shape))


def plant(day, kind, every_s, rng):
    """One person's fixes with a path set in at a random fix, and its start. What follows is put off by its length."""
    at = day.row(int(rng.integers(len(day))), named=True)
    seconds, east, north = walk(kind, every_s, rng)
    lat, lon = geo.moved(at["lat"], at["lon"], east_m=east, north_m=north)
    times = pl.Series([at["time"] + timedelta(seconds=int(s)) for s in seconds], dtype=day["time"].dtype)
    path = pl.DataFrame({"person": at["person"], "time": times, "lat": lat, "lon": lon})
    later = day.filter(C("time") >= at["time"]).with_columns(C("time") + timedelta(seconds=SECONDS))
    return pl.concat([day.filter(C("time") < at["time"]), path, later]), at["time"]
