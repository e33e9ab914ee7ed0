"""How far a person usually goes: the range that stands in for a zone when they have none."""

from dataclasses import replace

import numpy as np

from dolbom.compiling import compiled
from dolbom.geo import Floats
from dolbom.tracks.homes import AT_HOME_M, REMEMBERED_DAYS, Days
from dolbom.tracks.marks import metres_apart
from dolbom.tracks.state import LAT, LON, RangeState

RANGE_DAYS = 7  # days with marks before there is a range
LEAST_RANGE_M = 500  # so that someone who seldom goes out may still go to the corner shop
RANGE_MARGIN = 2  # the radius, in multiples of the usual reach
LONGEST_ABSENCE_DAYS = 21  # after so many days outside the range, they are taken to have moved


class HomeMoved(Exception):
    """The range must be measured again from a new home, and that takes marks from before the ones that were given."""


def learn_ranges(state: RangeState, marks: Floats, days: Days) -> tuple[Floats, RangeState]:
    """Rows of latitude, longitude and radius: the range as the first day begins, and then as each finished day ends."""
    positions = np.concatenate([state.today, marks[:, LAT : LON + 1]])
    stops = days.bounds[1 : len(days.finished_dates) + 1] + len(state.today)
    *paths, today = np.split(positions, stops)
    homes = days.homes[:, LAT : LON + 1].tolist()
    circles = [(state.lat, state.lon, state.radius_m)]
    for day, path in enumerate(paths):
        former_lat, former_lon = homes[day]
        home_lat, home_lon = homes[day + 1]
        reaches_m = state.reaches_m[1 - REMEMBERED_DAYS :]
        if metres_apart(former_lat, former_lon, home_lat, home_lon) > AT_HOME_M:
            if len(reaches_m) > day:
                raise HomeMoved
            reaches_m = [reach(it, home_lat, home_lon) for it in paths[day - len(reaches_m) : day]]
        reaches_m.append(reach(path, home_lat, home_lon))
        state = _refitted(state, reaches_m, homes[day + 1], path[-1].tolist())
        circles.append((state.lat, state.lon, state.radius_m))
    return np.array(circles), replace(state, today=today.copy())


def _refitted(state: RangeState, reaches_m: list[float], home: list[float], last_seen: list[float]) -> RangeState:
    """The range at the end of a day. It follows the second farthest day, so that one long trip does not widen it.

    While days end outside the range, it is not refitted: it would grow over someone who is missing.
    """
    ended_outside = metres_apart(state.lat, state.lon, *last_seen) > state.radius_m
    absent_days = state.absent_days + 1 if ended_outside else 0
    if 0 < absent_days <= LONGEST_ABSENCE_DAYS:
        return replace(state, absent_days=absent_days, reaches_m=reaches_m)
    radius_m = np.nan
    if len(reaches_m) >= RANGE_DAYS:
        radius_m = max(RANGE_MARGIN * sorted(reaches_m)[-2], float(LEAST_RANGE_M))
    return RangeState(home[0], home[1], radius_m, absent_days, reaches_m, state.today)


@compiled
def reach(path: Floats, home_lat: float, home_lon: float) -> float:
    """The farthest from home that two positions in a row were, so that a lone spike does not count."""
    farthest = 0.0
    before = 0.0
    for i in range(len(path)):
        here = metres_apart(home_lat, home_lon, path[i, 0], path[i, 1])
        farthest = max(farthest, min(here, before))
        before = here
    return farthest
