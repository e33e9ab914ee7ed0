"""What files of homes' logs tell beyond their rows: up to when they are complete, and which outages the homes shared.

The detector judges a few homes at a time, so it could see neither. Both are worked out as the brief does it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl
from django.db.models import QuerySet
from django.utils import timezone

from dolbom.brief.homes import complete_until, cut_short
from dolbom.home.detection import survey_silences
from dolbom.home.outage_history import find_outages, note_outages
from dolbom.parts import Log
from dolbom.service import clock, logbook
from dolbom.service.lots import lots
from dolbom.service.models import Outage, Parcel
from dolbom.service.registry import records

C = pl.col
HOME_LOGS = ("events", "heartbeats")
HISTORY = timedelta(days=14)  # read from before a file: a week that shows what is usual, and an outage's beginning
LAST_ROWS = 12
Logs = dict[str, pl.DataFrame]


@dataclass
class Conclusions:
    """The `markers` tell the detector how far to judge. The `outages` replace the `people`'s from `since` on."""

    people: list[str]
    since: datetime
    markers: list[Parcel]
    outages: list[Outage]

    def store(self) -> None:
        """Inside the import's transaction."""
        for some in lots(self.people, 10_000):
            shared_in_files().filter(person__in=some, start__gte=self.since).delete()
        Outage.objects.bulk_create(self.outages)
        Parcel.objects.bulk_create(self.markers)


def shared_in_files() -> QuerySet[Outage]:
    return Outage.objects.filter(cause=Outage.Cause.MASS, device=None)


def conclude(files: Mapping[str, pl.DataFrame]) -> Conclusions | None:
    """`files` has the rows of events, of heartbeats or of both. Only the homes that they name are concerned."""
    named = pl.concat(rows["person", "time"] for rows in files.values())
    named = named.filter(C("time") <= timezone.localtime(clock.now()))
    if named.is_empty():
        return None
    people, since = named["person"].unique().sort().to_list(), named.select(C("time").min()).item()
    by_person = {name: rows.sort("person", maintain_order=True) for name, rows in files.items()}
    last_rows = [{name: _last_rows(log) for name, log in logs.items()} for logs in _groups(by_person, people, since)]
    lasts = {name: pl.concat(group[name] for group in last_rows) for name in HOME_LOGS}
    if lasts["events"].is_empty():
        return None

    beats = lasts["heartbeats"]
    until = complete_until(lasts["events"], beats if len(beats) else None)
    if len(beats) and cut_short(Log(beats), until):  # their file may come next, and every hub would pass for dead
        until = beats.select(C("time").max()).item()
    # A home whose events go on after the others' is judged to its own end.
    ends = lasts["events"].group_by("person").agg(C("time").max(), end=C("time").max().clip(lower_bound=until))
    markers = [
        Parcel(person_id=person, table="events", first=last, last=last, complete_until=end)
        for person, last, end in ends.rows()
    ]

    surveys = [
        survey_silences(logs["events"], until=until, **_tables_beside(logs))
        for logs in _groups(by_person, people, since)
        if len(logs["events"])
    ]
    shared = [outage for outage in find_outages(surveys) if outage.end >= since]
    note_outages(shared)
    outages = [
        Outage(person_id=person, cause=Outage.Cause.MASS, start=start, end=end)
        for outage in shared
        for person, (start, end) in outage.spans.items()
    ]
    return Conclusions(people, since, markers, outages)


def _groups(files: Mapping[str, pl.DataFrame], people: list[str], since: datetime) -> Iterator[Logs]:
    """The stored rows and the files' together, for so many people at a time. Both are sorted by person."""
    now = clock.now()
    for some in lots(people, logbook.PEOPLE_AT_ONCE):
        logs = {}
        for name in HOME_LOGS:
            parts = [logbook.read(name, some, since - HISTORY, now)]
            if name in files:
                whose = files[name]["person"]
                theirs = files[name][whose.search_sorted(some[0], "left") : whose.search_sorted(some[-1], "right")]
                parts.append(theirs.filter(C("time") <= timezone.localtime(now)))
            logs[name] = records.without_blank_columns(pl.concat(parts, how="diagonal_relaxed"), name)
        yield logs


def _last_rows(log: pl.DataFrame) -> pl.DataFrame:
    """Each person's last few, which are enough to show the interval between heartbeats."""
    return log.group_by("person").agg(C("time").unique().top_k(LAST_ROWS)).explode("time")


def _tables_beside(logs: Logs) -> dict[str, Any]:
    sensors = records.stored("sensors", logs["events"]["person"].unique().to_list())
    tables = {"heartbeats": logs["heartbeats"], "sensors": sensors}
    return {name: rows for name, rows in tables.items() if len(rows)}
