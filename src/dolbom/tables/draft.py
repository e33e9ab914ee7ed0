"""A table while it is being read: its rows still know where they came from, so problems can point there."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from dolbom.tables.problems import Problem, note
from dolbom.tables.schema import Table
from dolbom.words import Phrase

ROW, SHEET, HEADER = "\0row", "\0sheet", "\0header"
# Under these names, columns wait to be joined to another one.
DAY, PROVINCE = "\0day", "\0province"
TOTAL = (
    r"(?i)^(?:(?:.*\s)?(?:합\s*계|소\s*계|총\s*계|총합계?|누\s*계|계)"
    r"|총\s*[\d,]+\s*[명건]|전\s*국|전\s*체|(?:grand |sub-?)?totals?|sum)\s*(?:\(.*\))?:?$"
)
ROWS_NAMED, ROWS_LISTED = 10, 1000
C = pl.col
MIDNIGHT, CLOCK_ROWS = C("time") == C("time").dt.truncate("1d"), 20
Mask = pl.Expr | pl.Series


@dataclass(frozen=True)
class Origin:
    """A sheet's name, and the header under which it has each column. It is `mapped` if its sheet is."""

    source: str
    headers: Mapping[str, str]
    mapped: bool = False


@dataclass
class Draft:
    table: Table
    frame: pl.DataFrame
    origins: list[Origin]
    problems: list[Problem] = field(default_factory=list)

    @property
    def source(self) -> str:
        return self.origins[0].source if len(self.origins) == 1 else self.table.name

    def has(self, *names: str) -> bool:
        return set(names) <= set(self.frame.columns)

    def refuse(self, rows: Mask, column: str, what: Phrase) -> None:
        self.problems += self.locate(rows, column, what)

    def note(self, rows: Mask, column: str, what: Phrase) -> None:
        for problem in self.locate(rows, column, what):
            note(problem)

    def drop(self, rows: Mask, column: str, what: Phrase) -> None:
        self.note(rows, column, what)
        self.frame = self.frame.remove(rows)

    def locate(self, rows: Mask, column: str, what: Phrase) -> list[Problem]:
        """A problem for each sheet with such rows. The phrase gains their `count` and the first one's `value`."""
        found, problems = self.frame.filter(rows), []
        places = [name for name in (SHEET, HEADER) if self.has(name) and (name == SHEET or column == "cases")]
        for (sheet, *header), part in found.group_by(places, maintain_order=True) if len(found) else ():
            origin, numbers = self.origins[sheet], part[ROW].unique(maintain_order=True)
            value = str(part[column][0])[:60] if self.has(column) else ""
            name = next(filter(None, header), origin.headers.get(column, column))
            said = {"value": value.removesuffix(".0"), "count": len(numbers), **what}
            listed = tuple(numbers[:ROWS_LISTED])
            problems.append(Problem(said, origin.source, listed[:ROWS_NAMED], len(numbers), name, listed))
        return problems

    def abridge(self) -> None:
        """Keep only the rows of a log's sheet that the checks across sheets depend on."""
        row = pl.int_range(pl.len())
        ends = (C("time").arg_min(), C("time").arg_max())
        telling = pl.any_horizontal(row <= CLOCK_ROWS, *(row == end for end in ends))
        timed = self.frame.head(CLOCK_ROWS).select(~MIDNIGHT.all()).item()
        few = self.frame.filter(telling if timed else telling | MIDNIGHT.all() | (row == (~MIDNIGHT).arg_max()))
        self.frame = pl.read_ipc(few.write_ipc(None).getvalue())  # a copy, or its text would hold on to all the rest

    def finished(self) -> pl.DataFrame:
        declared = [name for name in self.table.by_name if self.has(name)]
        return self.frame.select(*declared, pl.exclude(*declared, ROW, SHEET, HEADER))
