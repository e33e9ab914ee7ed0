"""How far each fix is from a person's safe zones, or from the range that their earlier days show."""

import zlib
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom import geo
from dolbom.geo import Floats
from dolbom.tables.layout import EVERYONE
from dolbom.tracks.robust import FIGURES
from dolbom.tracks.state import ZoneState
from dolbom.tracks.walker import Walker

FAR_AWAY_M = 300_000  # a zone that no fix comes this near may have latitude and longitude swapped
SHAPES = pl.Enum(["circle", "polygon", "range"])
CIRCLE, POLYGON, RANGE = range(3)


class Zone(NamedTuple):
    lat: float
    lon: float
    radius_m: float
    polygon: str | None


class Distances(NamedTuple):
    """For each fix, the nearest zone or the range. While a range is being learnt, it has no radius or edge: NaN."""

    beyond_m: Floats  # from its edge; 0 or less inside it
    distance_m: Floats  # from a circle's centre, from home, or from a polygon's edge
    radius_m: Floats
    shape: NDArray[np.uint8]  # a position in `SHAPES`


class Zones:
    """The `zones` table, by person."""

    def __init__(self, table: pl.DataFrame | None) -> None:
        self.given = table is not None
        self.by_owner: dict[str, list[Zone]] = defaultdict(list)
        if table is None:
            return
        # Of two zones that are equally near, the first counts, and the order of the input must not decide which.
        for row in table.sort(table.columns).iter_rows(named=True):
            self.by_owner[row["person"]].append(Zone(row["lat"], row["lon"], row["radius_m"], row.get("polygon")))

    def of(self, person: str) -> list[Zone]:
        return [*self.by_owner.get(person, []), *self.by_owner.get(EVERYONE, [])]

    def digest(self, person: str) -> int:
        """A number that changes when the person's zones do."""
        return zlib.crc32(repr(self.of(person)).encode())


def measure_from_zones(state: ZoneState, walker: Walker, zones: list[Zone]) -> tuple[Distances, ZoneState]:
    at = geo.in_space(walker.lat, walker.lon)
    near = set(state.near)
    near_if_swapped = set(state.near_if_swapped)
    measured = []
    for n, zone in enumerate(zones):
        from_centre_m = geo.distance_m(at, geo.in_space(zone.lat, zone.lon))
        if n in near or (from_centre_m <= FAR_AWAY_M).any():
            near.add(n)
        elif (geo.distance_m(at, geo.in_space(zone.lon, zone.lat)) < FAR_AWAY_M).any():
            near_if_swapped.add(n)
        measured.append(_from_zone(walker, zone, from_centre_m))

    nearest = measured[0]
    for other in measured[1:]:
        nearer = other.beyond_m < nearest.beyond_m
        nearest = Distances(
            np.where(nearer, other.beyond_m, nearest.beyond_m),
            np.where(nearer, other.distance_m, nearest.distance_m),
            np.where(nearer, other.radius_m, nearest.radius_m),
            np.where(nearer, other.shape, nearest.shape),
        )
    return nearest, ZoneState(sorted(near), sorted(near_if_swapped))


def _from_zone(walker: Walker, zone: Zone, from_centre_m: Floats) -> Distances:
    count = len(from_centre_m)
    radius_m = np.full(count, zone.radius_m, np.float64)
    if zone.polygon:
        beyond_m = geo.outside_m(zone.polygon, walker.lat, walker.lon)
        return Distances(beyond_m, beyond_m, radius_m, np.full(count, POLYGON, np.uint8))
    return Distances(from_centre_m - radius_m, from_centre_m, radius_m, np.full(count, CIRCLE, np.uint8))


def looks_swapped(state: ZoneState) -> bool:
    """Whether some zone is far from all the fixes so far, but would not be with latitude and longitude exchanged."""
    return not set(state.near_if_swapped) <= set(state.near)


def measure_from_ranges(walker: Walker, circles: Floats, finished_dates: Floats) -> Distances:
    """Each fix is judged by the range of the days before its own. `circles` are those of `habits.learn_ranges`."""
    lat, lon, radii_m = circles.T
    in_force = finished_dates.searchsorted(walker.local_hours // 24)
    distance_m = geo.distance_m(geo.in_space(walker.lat, walker.lon), geo.in_space(lat, lon)[in_force])
    radius_m = radii_m.round(-1)[in_force]
    return Distances(distance_m - radius_m, distance_m, radius_m, np.full(len(radius_m), RANGE, np.uint8))


def is_outside(walker: Walker, distances: Distances) -> NDArray[np.bool_]:
    """Whether each fix is beyond the edge by more than its error, or by a multiple of it if the fix is vague."""
    margin_m = np.where(walker.error_m > FIGURES.vague_m, FIGURES.telling_errors * walker.error_m, walker.error_m)
    return distances.beyond_m > margin_m


def is_sharp(walker: Walker, distances: Distances) -> NDArray[np.bool_]:
    """Whether each fix is accurate enough to show that the person is inside."""
    return walker.error_m <= np.fmax(distances.radius_m, FIGURES.vague_m)
