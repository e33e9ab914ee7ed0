"""How far each fix is from a person's safe zones, or from the range that their earlier days show."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from dolbom import geo
from dolbom.tables import note_count, refuse, tally
from dolbom.tables.layout import EVERYONE
from dolbom.tables.vocabulary import ZONES
from dolbom.tracks.walker import Walker
from dolbom.words import phrase

C = pl.col
FAR_AWAY_M = 300_000
SHAPES = pl.Enum(["circle", "polygon", "range"])


def measure(everyone: list[Walker], zones: pl.DataFrame | None) -> Iterator[pl.DataFrame]:
    """Each person's fixes, with the `shape` and `radius_m` of the nearest zone and the metres `beyond_m` its edge.

    While a range is being learnt these are blank. `distance_m` is from a circle's centre, home, or a polygon's edge.
    """
    given = {} if zones is None else ZONES.filled(zones).sort(pl.all()).partition_by("person", as_dict=True)
    own = [[given[key,] for key in (walker.person, EVERYONE) if (key,) in given] for walker in everyone]
    if zones is not None:
        without = [walker.person for walker, its in zip(everyone, own, strict=True) if not its]
        tally(_tell_of_zoneless, [key for (key,) in sorted(given)[:3]], without=without, people=len(everyone))
    learning = []
    for walker, its in zip(everyone, own, strict=True):
        columns = _from_zones(walker, pl.concat(its)) if its else _from_range(walker)
        learning += [walker.person] if np.isnan(columns["radius_m"][-1]) else []
        series = (pl.Series(name, values, nan_to_null=True) for name, values in columns.items())
        yield walker.fixes.with_columns(series).with_columns(C("shape").cast(pl.UInt8).cat.to(SHAPES))
    tally(_tell_of_learning, people=learning)


def _tell_of_zoneless(zoned: list[str], without: list[str], people: int) -> None:
    if zoned and without and len(without) == people:
        refuse(phrase("bad.no_zones", people=without[:3], zoned=zoned), "zones")
    note_count("note.no_zone", len(without), people=without)


def _tell_of_learning(people: list[str]) -> None:
    if people:
        from dolbom.tracks.habits import RANGE_DAYS

        note_count("note.learning_range", len(people), people=people, days=RANGE_DAYS)


def _from_zones(walker: Walker, zones: pl.DataFrame) -> dict[str, geo.Floats]:
    lat, lon = walker.fixes["lat"].to_numpy(), walker.fixes["lon"].to_numpy()
    at, nearest = geo.in_space(lat, lon), {"beyond_m": np.full(len(lat), np.inf)}
    for zone in zones.iter_rows(named=True):
        distance = geo.distance_m(at, geo.in_space(zone["lat"], zone["lon"]))
        if distance.min() > FAR_AWAY_M > geo.distance_m(at, geo.in_space(zone["lon"], zone["lat"])).min():
            refuse(phrase("bad.zone_swapped", person=walker.person), "zones")
        if zone["polygon"]:
            beyond = distance = geo.outside_m(zone["polygon"], lat, lon)
        else:
            beyond = distance - zone["radius_m"]
        this = {
            "beyond_m": beyond,
            "distance_m": distance,
            "radius_m": zone["radius_m"],
            "shape": bool(zone["polygon"]),
        }
        nearer = beyond < nearest["beyond_m"]
        nearest = {name: np.where(nearer, value, nearest.get(name, 0.0)) for name, value in this.items()}
    return nearest


def _from_range(walker: Walker) -> dict[str, geo.Floats]:
    """Each day is judged by the home and range of the days before it."""
    from dolbom.tracks.habits import ranges
    from dolbom.tracks.marks import LAT, LON

    dates = walker.known.gather(walker.days[:-1]).dt.date().to_numpy()
    earlier = np.searchsorted(dates, walker.fixes["time"].dt.date().to_numpy())
    centres, radii = ranges(walker.marks, walker.days, walker.homes)
    home = np.r_[np.full((1, 3), np.nan), geo.in_space(*walker.marks[centres][:, [LAT, LON]].T)][earlier]
    radius = np.r_[np.nan, radii][earlier].round(-1)
    distance = geo.distance_m(geo.in_space(walker.fixes["lat"], walker.fixes["lon"]), home)
    return {
        "beyond_m": distance - radius,
        "distance_m": distance,
        "radius_m": radius,
        "shape": np.full(len(radius), 2.0),
    }
