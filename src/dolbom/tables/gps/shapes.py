"""A table on its way to a map format: as tracks if it has their columns, and otherwise as single points."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import cast

import polars as pl

from dolbom.tables import times
from dolbom.tables.documents import Record
from dolbom.tables.problems import note, refuse
from dolbom.tables.schema import DEFAULT_ZONE
from dolbom.tables.values import as_numbers
from dolbom.words import phrase

TRACK = ("person", "track")


def is_tracks(table: pl.DataFrame) -> bool:
    return {*TRACK, "time"} <= set(table.columns)


def with_degrees(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(as_numbers(table["lat"]), as_numbers(table["lon"]))


def placed(table: pl.DataFrame) -> pl.DataFrame:
    kept = with_degrees(table).drop_nulls(["lat", "lon"])
    if len(kept) < len(table):
        note(phrase("note.no_position", count=len(table) - len(kept)))
    return kept


def in_utc(table: pl.DataFrame) -> pl.DataFrame:
    """With `time` as text in UTC. A time with no zone is taken as the reader would take it."""
    if "time" not in table.columns:
        return table
    instants = times.parse(table["time"], DEFAULT_ZONE).times
    if len(unread := table["time"].filter(instants.is_null()).drop_nulls()):
        refuse(phrase("bad.time", value=str(unread[0])), "time")
    return table.with_columns(time=instants.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"))


def records(table: pl.DataFrame) -> list[Record]:
    return cast(list[Record], json.loads(times.with_iso_times(table).write_json()))


def tracks(table: pl.DataFrame) -> Iterator[tuple[Record, list[Record]]]:
    """For each track, the columns that name it, and its rows without them."""
    rows = records(table.sort(TRACK, maintain_order=True))
    for key, part in groupby(rows, lambda row: [row[name] for name in TRACK]):
        rest: list[Record] = [{name: value for name, value in row.items() if name not in TRACK} for row in part]
        yield dict(zip(TRACK, key, strict=True)), rest
