"""What follows from stays: usual places and home, visits to known places, and flows between regions."""

from datetime import timedelta

import numpy as np
import polars as pl

from dolbom import geo
from dolbom.tables import Frame, note, note_count, read, read_together, refuse
from dolbom.tables.order import Ints
from dolbom.tables.vocabulary import PLACES, REGIONS
from dolbom.tracks.cleaning import stays
from dolbom.tracks.order import NULL_ISLAND, in_order
from dolbom.tracks.robust import MIN_DURATION
from dolbom.tracks.state import LAT, LON
from dolbom.tracks.walker import walkers
from dolbom.words import phrase

C = pl.col
SAME_PLACE_M, REACH_M, REACH_AT_HOME_M, REGION_REACH_M = 100, 50, 15, 50_000
LONGEST_JOURNEY = timedelta(hours=24)
HOURS = (C("end") - C("start")).dt.total_seconds() / 3600


def places(fixes: Frame, *, min_duration: timedelta = MIN_DURATION) -> pl.DataFrame:
    """Each person's usual places, ranked by their hours there. `home` is where most of their days begin and end."""
    table = _at_places(read(fixes, "fixes"), min_duration)
    return (
        table.group_by("person", "place")
        .agg(
            C("home").first(),
            C("lat", "lon").get(HOURS.arg_max()),
            stays=pl.len(),
            days=C("start").dt.date().n_unique(),
            hours=HOURS.sum().round(2),
        )
        .sort("person", "hours", "place", descending=[False, True, False])
        .select("person", pl.int_range(1, pl.len() + 1).over("person").alias("rank"), pl.exclude("person", "place"))
    )


def visits(fixes: Frame, places: Frame, *, min_duration: timedelta = MIN_DURATION) -> pl.DataFrame:
    """The `visits` table: each stay within reach of a place, at the nearest. Living next door is not a visit."""
    tables = read_together(fixes=fixes, places=places)
    known = PLACES.filled(tables["places"]).drop_nulls(["lat", "lon"]).sort("place")
    if known.is_empty():
        refuse(phrase("bad.unlocated_places"), "places")
    if len(known) < len(tables["places"]):
        note(phrase("note.unlocated_places", count=len(tables["places"]) - len(known)))
    table = _at_places(tables["fixes"], min_duration)
    size = np.sqrt(known["area_m2"].fill_null(0).to_numpy() / np.pi)
    at = _located(table, known, size, np.where(table["home"].to_numpy(), REACH_AT_HOME_M, REACH_M))
    note_count("note.unplaced_stays", int((at < 0).sum()), total=len(table))
    return table.filter(at >= 0).select("person", known["place"].gather(at[at >= 0]), "start", "end")


def flows(fixes: Frame, regions: Frame, *, min_duration: timedelta = MIN_DURATION) -> pl.DataFrame:
    """The `flows` table: journeys from one stay to the next, within a region too, by the date of arrival."""
    tables = read_together(fixes=fixes, regions=regions)
    known, table = REGIONS.filled(tables["regions"]).sort("region"), stays(tables["fixes"], min_duration=min_duration)
    at = _located(table, known, np.where(known["polygon"].is_null(), REGION_REACH_M, 0.0), np.zeros(len(table)))
    note_count("note.stays_in_no_region", int((at < 0).sum()), total=len(table))
    region = known["region"].gather(pl.Series(at).replace(-1, None))
    return summed_flows(
        table.with_columns(origin=region.shift(), destination=region)
        .filter(C("person") == C("person").shift(), C("start") - C("end").shift() <= LONGEST_JOURNEY)
        .drop_nulls(["origin", "destination"])
        .with_columns(date=C("start").dt.date(), flow=pl.lit(1, pl.Int64))
    )


def summed_flows(flows: pl.DataFrame) -> pl.DataFrame:
    """One row for each pair of regions and day."""
    return flows.group_by("origin", "destination", "date").agg(C("flow").sum()).sort("date", "origin", "destination")


def _at_places(fixes: pl.DataFrame, min_duration: timedelta) -> pl.DataFrame:
    """Stays, each with the number of its `place` among the person's own, and whether that is `home`."""
    from dolbom.tracks.homes import AT_HOME_M, latest_home

    homes = {
        person: geo.in_space(mark[LAT], mark[LON])
        for person, walker in walkers(in_order(fixes.remove(NULL_ISLAND))).items()
        if (mark := latest_home(walker)) is not None
    }
    table = stays(fixes, min_duration=min_duration)
    parts = [table.clear().with_columns(place=pl.lit(0, pl.Int64), home=False)]
    for (person,), own in table.partition_by("person", as_dict=True).items():
        at, place = geo.in_space(own["lat"], own["lon"]), np.full(len(own), -1)
        hours = own.select(HOURS).to_series().to_numpy()
        for longest in np.argsort(-hours, kind="stable"):
            if place[longest] < 0:
                place[(place < 0) & (geo.distance_m(at, at[longest]) <= SAME_PLACE_M)] = longest
        near = geo.distance_m(at, homes.get(person, np.zeros(3))) <= AT_HOME_M
        home = (place == np.bincount(place, hours * near).argmax()) & near.any()
        parts.append(own.with_columns(place=place, home=home))
    return pl.concat(parts)


def _located(points: pl.DataFrame, areas: pl.DataFrame, size_m: geo.Floats, reach_m: geo.Floats) -> Ints:
    """For each point, the row of the smallest polygon that holds it, or else of the nearest area in reach, or -1."""
    from scipy.spatial import KDTree

    found = np.full(len(points), -1)
    if points.is_empty() or areas.is_empty():
        return found
    centres = KDTree(geo.in_space(areas["lat"], areas["lon"]))
    distance, near = centres.query(geo.in_space(points["lat"], points["lon"]), k=range(1, min(len(areas), 16) + 1))
    in_reach = distance <= size_m[near] + reach_m[:, None]
    found = np.where(in_reach.any(axis=1), near[np.arange(len(near)), in_reach.argmax(axis=1)], -1)
    if areas["polygon"].is_not_null().any():
        inside = geo.holding(areas["polygon"].to_numpy(), points["lat"].to_numpy(), points["lon"].to_numpy())
        found = np.where(inside < 0, found, inside)
    return found
