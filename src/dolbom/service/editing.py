"""The track editor's work. Edits are a log that is replayed on the cleaned tracks, so no stored fix ever changes."""

from base64 import b64encode
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from dolbom.service import analysis, logbook, pictures
from dolbom.service.access import ADMIN, NotFound, Viewer
from dolbom.service.config import config
from dolbom.service.models import Parcel, Record, Volume
from dolbom.service.registry import importing, records, residents
from dolbom.tables import collecting_notes, refuse, to_bytes
from dolbom.tracks import Settings
from dolbom.tracks.cleaning import TRACKS, cleaning
from dolbom.tracks.editing import replay
from dolbom.words import phrase

C = pl.col
MOST_FIXES = 300_000


class Days(NamedTuple):
    person: str
    first: date
    last: date

    @property
    def moments(self) -> tuple[datetime, datetime]:
        since, until = pictures.moments(self.first, self.last)
        return since.astimezone(config().tz), until.astimezone(config().tz)


class Recipe(NamedTuple):
    """With no `steps`, the robust method."""

    steps: tuple[str, ...] | None
    settings: Settings


def raw(viewer: Viewer, days: Days) -> str:
    """The fixes as they came, packed."""
    _admit(viewer, days, "view")
    return _packed(_fixes(days).remove(lat=0, lon=0).with_columns(track=0))


def result(viewer: Viewer, days: Days, recipe: Recipe) -> dict[str, Any]:
    """The packed `points` that are left, what each step and the edits `removed`, and the `log`."""
    _admit(viewer, days, "view")
    return dict(analysis.ask("editing.shown", days, recipe))


def gpx(viewer: Viewer, days: Days, recipe: Recipe) -> bytes:
    _admit(viewer, days, "export")
    return bytes(analysis.ask("editing.as_gpx", days, recipe))


def act(viewer: Viewer, person: str, action: str, time: datetime) -> None:
    viewer.require(ADMIN)
    span = logbook.span("fixes", viewer.resident(person).pk)
    if span is None or not span[0] <= time <= span[1]:  # a cleaned point need not have a fix's time
        refuse(phrase("editor.gone"))
    row = pl.DataFrame({"person": [person], "action": [action], "time": [time.astimezone(config().tz)]})
    importing.load(viewer, {"edits": row}, replace=False)


def undo(viewer: Viewer, person: str, record: int) -> None:
    viewer.require(ADMIN)
    if not Record.objects.filter(pk=record, person=viewer.resident(person)).exists():
        raise NotFound(record)
    residents.remove_row(viewer, "edits", record)


def _admit(viewer: Viewer, days: Days, action: str) -> None:
    viewer.require(ADMIN)
    viewer.resident(days.person)
    if days.last < days.first:
        refuse(phrase("editor.backwards"))
    if sum(count for *_, count in _holders(days)) > MOST_FIXES:
        refuse(phrase("editor.too_many", most=MOST_FIXES))
    viewer.log(action, [days.person], "fixes")


def _holders(days: Days) -> tuple[tuple[Any, ...], ...]:
    """The parcels and volumes of these days. Neither is ever rewritten, so they tell whether the fixes have changed."""
    since, until = days.moments
    theirs = {"table": "fixes", "person": days.person, "last__gte": since, "first__lte": until}
    parcels = Parcel.objects.filter(**theirs).order_by("id").values_list("id", "received", "count")
    return (*parcels, *Volume.objects.filter(**theirs).order_by("id").values_list("id", "written", "count"))


def _fixes(days: Days) -> pl.DataFrame:
    return records.without_blank_columns(logbook.read("fixes", [days.person], *days.moments), "fixes")


def _packed(points: pl.DataFrame) -> str:
    """Microseconds, latitude, longitude and track as doubles, which a browser reads far sooner than JSON."""
    numbers = points.select(C("time").dt.epoch("us"), "lat", "lon", "track").cast(pl.Float64)
    return b64encode(numbers.to_numpy(order="c").astype("<f8").tobytes()).decode()


# What follows runs in the process of `analysis`.


@lru_cache(1)
def _cleaned(days: Days, recipe: Recipe, holders: object) -> tuple[pl.DataFrame, dict[str, int]]:
    if (fixes := _fixes(days)).is_empty():
        refuse(phrase("editor.no_fixes"))
    with collecting_notes():
        done = cleaning(fixes, steps=recipe.steps, settings=recipe.settings)
    return done.tracks.select(TRACKS), done.counts


def _edited(days: Days, recipe: Recipe) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, int]]:
    """An edit whose fix this cleaning drops is not `applied`."""
    tracks, counts = _cleaned(days, recipe, _holders(days))
    log = records.to_frame("edits", Record.objects.filter(table="edits", person=days.person), ids=True)
    log = log.filter(C("time").is_between(*days.moments)).with_columns(
        applied=C("time").is_in(tracks["time"].implode())
    )
    edited = replay(tracks, log.filter("applied")) if log["applied"].any() else tracks
    return edited, log, counts | {"edits": len(tracks) - len(edited)}


def shown(days: Days, recipe: Recipe) -> dict[str, Any]:
    tracks, log, removed = _edited(days, recipe)
    counts = {"kept": len(tracks), "total": len(tracks) + sum(removed.values()), "tracks": tracks["track"].n_unique()}
    return {"points": _packed(tracks), "log": log.reverse().to_dicts(), "removed": removed, **counts}


def as_gpx(days: Days, recipe: Recipe) -> bytes:
    return to_bytes(_edited(days, recipe)[0], Path("tracks.gpx"))
