"""A log that is read a file at a time, and is held whole only while it is small."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Self

import polars as pl

from dolbom import spreading
from dolbom.parts.shelf import Shelf
from dolbom.tables import TABLES, Reader, Source
from dolbom.tables.draft import Draft

C = pl.col
LOGS = ("fixes", "events", "heartbeats", "motion")
WHOLE_ROWS, SORTED_AT_ONCE = 10_000_000, 2_000_000


@dataclass(frozen=True)
class Part:
    """Some people's rows, in a form that is cheap to send: those in `frame`, and those in `blocks` that pass."""

    frame: pl.DataFrame
    blocks: Sequence[bytes] = ()
    tests: tuple[pl.Expr, ...] = ()

    def rows(self) -> pl.DataFrame:
        if not self.blocks:
            return self.frame
        parts = [self.frame, *map(pl.read_ipc, self.blocks)]
        return pl.concat(parts, how="diagonal_relaxed").filter(self.tests).rechunk()


@dataclass(frozen=True)
class Log:
    """Its rows are in `frame`. Or else that has only the columns, and they are those on the `shelf` that pass."""

    frame: pl.DataFrame
    shelf: Shelf | None = None
    shelved_days: pl.DataFrame | None = None
    tests: tuple[pl.Expr, ...] = ()

    @cached_property
    def days(self) -> pl.DataFrame:
        """For each person and day, the count of `rows` and the last `time`. Rules that look across people use this."""
        return _days(self.frame) if self.shelved_days is None else self.shelved_days.filter(True, *self.tests)

    @property
    def sizes(self) -> pl.DataFrame:
        """How many `rows` must be read to get each person's."""
        days = self.days if self.shelved_days is None else self.shelved_days
        return days.group_by("person").agg(C("rows").sum())

    @property
    def people(self) -> pl.Series:
        return (self.days if self.shelf else self.frame)["person"].unique()

    def where(self, test: pl.Expr) -> Self:
        """The rows that pass a test of `person` and `time`. `days` stays exact if it passes or fails whole days."""
        return replace(self, tests=(*self.tests, test)) if self.shelf else replace(self, frame=self.frame.filter(test))

    def through(self, day: date) -> Self:
        return self.where(C("time").dt.date() <= day)

    def part(self, people: Sequence[str]) -> Part:
        theirs = C("person").is_in(list(people))
        if self.shelf is None:
            return Part(self.frame.filter(theirs))
        return Part(self.frame, self.shelf.take(sorted(people)), (theirs, *self.tests))

    def of(self, people: Sequence[str]) -> pl.DataFrame:
        """The rows of a few people."""
        return self.part(people).rows()


def drafted(reader: Reader, sources: Mapping[str, Source | None]) -> tuple[dict[str, Draft], dict[str, Log]]:
    """Each table's draft, and each log. The draft of a log that is on a shelf has its problems, but few of its rows."""
    drafts, logs = {}, {}
    for name, source in sources.items():
        if source is not None and name in LOGS:
            drafts[name], logs[name] = _Gathering().read(reader, source, name)
        elif source is not None:
            drafts[name] = reader.draft(source, TABLES[name])
    return drafts, logs


def read(reader: Reader, sources: Mapping[str, Source | None]) -> tuple[dict[str, pl.DataFrame], dict[str, Log]]:
    """As `Reader.together`, but with the logs apart from the other tables."""
    drafts, logs = drafted(reader, sources)
    tables = reader.finish(drafts, reader.unused_columns())
    return {name: table for name, table in tables.items() if name not in logs}, logs


class _Gathering:
    def __init__(self) -> None:
        self.shelf = Shelf() if spreading.lent.get() else None
        self.held: list[Draft] = []
        self.rows = 0
        self.days: list[pl.DataFrame] = []

    def read(self, reader: Reader, source: Source, name: str) -> tuple[Draft, Log]:
        draft = reader.draft(source, TABLES[name], self._take)
        if self.shelf and self.held:
            self._shelve(self.shelf)
        if not self.days:
            return draft, Log(draft.finished())
        days = pl.concat(self.days).group_by("person", "date").agg(C("rows").sum(), C("time").max())
        return draft, Log(draft.finished().clear(), self.shelf, days)

    def _take(self, sheet: Draft) -> None:
        if not sheet.has("time"):
            return
        self.held.append(sheet)
        self.rows += len(sheet.frame)
        if self.rows > (SORTED_AT_ONCE if self.shelf else WHOLE_ROWS):
            self.shelf = self.shelf or Shelf()
            self._shelve(self.shelf)

    def _shelve(self, shelf: Shelf) -> None:
        """Small files are sorted together, or every block would hold everyone and each group would read them all."""
        nobody = pl.DataFrame(schema={"person": pl.String})  # a sheet without one is refused, but its days count
        rows = pl.concat([nobody, *(sheet.finished() for sheet in self.held)], how="diagonal_relaxed")
        for sheet in self.held:
            sheet.abridge()
        self.held, self.rows = [], 0
        for some in rows.with_columns(C("person").fill_null("")).iter_slices(2 * SORTED_AT_ONCE):
            self.days.append(_days(some))
            shelf.put(some)


def _days(rows: pl.DataFrame) -> pl.DataFrame:
    # Every zone's midnight is on a quarter of an hour, and the local date is slow to work out for each row.
    quarter = C("time").to_physical() // 900_000_000
    quarters = rows.group_by("person", quarter=quarter).agg(C("time").max(), rows=pl.len().cast(pl.Int64))
    return quarters.group_by("person", date=C("time").dt.date()).agg(C("rows").sum(), C("time").max())
