"""Visits and flows that follow from a folder's fixes, for the sections on infection."""

from datetime import timedelta
from functools import partial

import polars as pl

from dolbom import tracks
from dolbom.brief.items import Request, Tables
from dolbom.parts import Log, stacked
from dolbom.tables import collecting_notes, note
from dolbom.tables.regions import matches
from dolbom.tracks.whereabouts import summed_flows
from dolbom.words import phrase

C = pl.col
HISTORY = timedelta(days=45)


def located(places: pl.DataFrame) -> bool:
    """Whether any place has a position, without which fixes give no visits."""
    return {"lat", "lon"} <= set(places.columns) and not places.drop_nulls(["lat", "lon"]).is_empty()


def visits(tables: Tables, request: Request) -> pl.DataFrame:
    """The recorded visits, and those of residents whose GPS stayed at a known place."""
    recorded, places = tables.get("visits"), tables["places"]
    if "fixes" not in request.logs or not located(places):
        return tables["visits"]
    fixes = _recent(request).where(C("person").is_in(tables["people"]["person"].implode()))
    with collecting_notes():  # the section on safe zones tells of the fixes
        seen = stacked(partial(tracks.visits, places=places), fixes)
    note(phrase("note.visits_from_gps", count=len(seen), people=len(fixes.people)))
    return seen if recorded is None else pl.concat([recorded, seen], how="diagonal_relaxed")


def flows(tables: Tables, request: Request) -> pl.DataFrame | None:
    """The recorded flows, or else the journeys in GPS tracks. Those are few, so all their days are summed."""
    if "flows" in tables or "regions" not in tables or "fixes" not in request.logs:
        return tables.get("flows")
    with collecting_notes():
        seen = summed_flows(stacked(partial(tracks.flows, regions=tables["regions"]), _recent(request)))
    counted = tables["cases"]["region"].unique()
    known = [name for name in tables["regions"]["region"].unique() if matches(name, counted)]
    seen = seen.filter(C("origin").is_in(known), C("destination").is_in(known))
    note(phrase("note.flows_from_gps", count=seen["flow"].sum()))
    return seen.group_by("origin", "destination", maintain_order=True).agg(C("flow").sum()) if len(seen) else None


def _recent(request: Request) -> Log:
    return request.logs["fixes"].where(C("time").dt.date().is_between(request.on - HISTORY, request.on))
