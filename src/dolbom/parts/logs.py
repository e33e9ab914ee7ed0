"""A log, whether it is in memory or on a shelf."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Self

import polars as pl

from dolbom.parts.shelf import Shelf, days_of

C = pl.col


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
    tests: tuple[pl.Expr, ...] = ()

    @cached_property
    def days(self) -> pl.DataFrame:
        """For each person and day, the count of `rows` and the last `time`. Rules that look across people use this."""
        return self.shelf.days.filter(True, *self.tests) if self.shelf else days_of(self.frame)

    @property
    def sizes(self) -> pl.DataFrame:
        """How many `rows` must be read to get each person's."""
        days = self.shelf.days if self.shelf else self.days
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
