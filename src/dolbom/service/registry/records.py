"""Tables as rows of the database, and back. Nothing here asks who wants them."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import polars as pl
import polars.selectors as cs
from django.db.models import QuerySet

from dolbom.service.config import config
from dolbom.service.models import Record, Resident
from dolbom.service.models.fields import digest
from dolbom.service.models.people import current_row
from dolbom.service.registry.staging import RecordChange
from dolbom.tables import TABLES
from dolbom.tables.schema import Table
from dolbom.tables.vocabulary import PEOPLE

C = pl.col
# The stays of residents at known places. They are worked out each night, and erased with the fixes.
GPS_VISITS = "gps_visits"
# What makes a row the same one, so that a newer file can fill in an end, where a table has no key of its own.
KEYS = {
    "visits": ("person", "place", "start"),
    "enrolments": ("person", "programme", "date"),
    "infections": ("person", "disease", "status", "status_date"),
}


def as_json(rows: pl.DataFrame) -> list[str]:
    """Times are in microseconds, so that they do not depend on the centre's zone."""
    if not rows.width:
        return []
    plain = rows.with_columns(cs.datetime().dt.epoch("us"), cs.date().cast(pl.String), cs.float().fill_nan(None))
    return plain.select(pl.struct(pl.all()).struct.json_encode()).to_series().to_list()


def _declared(table: str) -> Table:
    return TABLES["visits" if table == GPS_VISITS else table]


def of_frame(table: str, rows: pl.DataFrame) -> list[RecordChange]:
    declared = _declared(table)
    names = KEYS.get(table) or declared.key or tuple(declared.by_name)
    identity = declared.filled(rows).select(*names, pl.int_range(pl.len()).over(names).alias("copy"))
    # With its day in front, a new month's keys stand together in the index, however much is stored.
    days = identity.select(cs.temporal().dt.epoch("d")).get_columns()
    fronts = days[0].to_list() if days else [None] * len(rows)
    keys = (f"{day or ''}:{digest(key)[:24]}" for day, key in zip(fronts, as_json(identity), strict=True))
    people = rows["person"].replace("*", None) if "person" in declared.by_name and "person" in rows else None
    whose = [None] * len(rows) if people is None else people.to_list()
    return [RecordChange(table, key, person, row) for key, person, row in zip(keys, whose, as_json(rows), strict=True)]


def json_rows(records: QuerySet[Record]) -> tuple[str, ...]:
    return tuple(records.order_by("id").values_list(current_row(), flat=True))


def merged(old: str, new: str) -> str:
    """A file with fewer columns leaves the others as they are."""
    if old == new:
        return old
    before = json.loads(old)
    after = before | json.loads(new)
    return old if after == before else json.dumps(after, ensure_ascii=False, separators=(",", ":"))


def from_json(rows: Sequence[str], declared: pl.Schema) -> pl.DataFrame:
    if not any(row != "{}" for row in rows):
        return pl.DataFrame()
    frame = pl.read_ndjson("\n".join(rows).encode(), infer_schema_length=None)
    typed = (
        C(name).cast(pl.String).str.to_date() if dtype == pl.Date else C(name).cast(dtype)
        for name, dtype in declared.items()
        if name in frame
    )
    return frame.with_columns(typed).with_columns(cs.by_dtype(pl.Null).cast(pl.String))


def to_frame(table: str, records: QuerySet[Record], *, ids: bool = False) -> pl.DataFrame:
    """With the required columns, and those others that any row has. `ids` adds each row's `record`."""
    declared = _declared(table)
    found = list((records if records.ordered else records.order_by("id")).values_list("id", current_row()))
    schema = declared.schema(config().tz.key)
    needed = pl.DataFrame(schema={it.name: schema[it.name] for it in declared.columns if it.required})
    frame = pl.concat([needed, from_json([row for _, row in found], schema)], how="diagonal")
    known = [name for name in schema if name in frame]
    frame = frame.select(*known, cs.exclude(cs.by_name(known)))
    return frame.with_columns(record=pl.Series([pk for pk, _ in found], dtype=pl.Int64)) if ids else frame


def stored(table: str, people: Collection[str] | None = None) -> pl.DataFrame:
    return to_frame(table, holding_for(table, people))


def holding_for(table: str, people: Collection[str] | QuerySet[Resident] | None) -> QuerySet[Record]:
    """All of a table, or these people's rows and those about nobody. Given an OR, SQLite would read all of it."""
    rows = Record.objects.filter(table=table)
    if people is None:
        return rows
    theirs, common = rows.filter(person__in=people).values("pk"), rows.filter(person=None).values("pk")
    return Record.objects.filter(pk__in=theirs.union(common, all=True))


def people_frame(residents: QuerySet[Resident], *, answers: bool = True) -> pl.DataFrame:
    """The `people` table, with every declared column."""
    rows = list(residents.values_list(*PEOPLE.by_name, *["answers"] * answers))
    frame = frame_of((row[: len(PEOPLE.columns)] for row in rows), PEOPLE.schema("UTC"))
    further = from_json([row[-1] for row in rows], pl.Schema()) if answers else pl.DataFrame()
    return (frame.hstack(further) if further.width else frame).sort("person")


def frame_of(rows: Iterable[Sequence[Any]], schema: pl.Schema) -> pl.DataFrame:
    """Rows from the database, on the centre's clock."""
    in_utc = {name: pl.Datetime("us", "UTC") if dtype == pl.Datetime else dtype for name, dtype in schema.items()}
    frame = pl.DataFrame(list(rows), in_utc, orient="row")
    return frame.with_columns(cs.datetime().dt.convert_time_zone(config().tz.key))


def without_blank_columns(frame: pl.DataFrame, table: str) -> pl.DataFrame:
    """As a file would have it: an engine takes a column that is there as one that was filled in."""
    needed = {column.name for column in TABLES[table].columns if column.required}
    return frame[[it.name for it in frame if it.name in needed or it.null_count() < len(frame)]]
