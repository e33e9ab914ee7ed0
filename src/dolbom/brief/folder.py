"""A centre's folder: files named after tables, or subfolders of them."""

from collections import defaultdict
from datetime import date
from pathlib import Path

import polars as pl

from dolbom.tables import TABLES
from dolbom.tables.draft import Draft
from dolbom.tables.sheets import split_name, table_files

SYNTHETIC_MARK = "SYNTHETIC.txt"
DATED = {
    "fixes": "time",
    "events": "time",
    "cases": "date",
    "visits": "start",
    "people": "status_date",
    "infections": "status_date",
}


def find_tables(folder: Path) -> tuple[dict[str, list[Path]], list[Path]]:
    """The files of each table, and the spreadsheets at the top of the folder that name none."""
    found, others = defaultdict(list), []
    for path in table_files(folder):
        top, *below = path.relative_to(folder).parts
        name = top if below else split_name(path)[0]
        if table := next((table for table in TABLES.values() if table.is_called(name)), None):
            found[table.name].append(path)
        elif not below and path.suffix.lower() != ".txt" and name != "attention":
            others.append(path)
    return dict(found), others


def last_day(drafts: dict[str, Draft]) -> date | None:
    """The last day on which anything was recorded."""
    dated = [(draft.frame, DATED[name]) for name, draft in drafts.items() if name in DATED and draft.has(DATED[name])]
    days = [frame.select(pl.col(column).max().dt.date()).item() for frame, column in dated]
    return max(filter(None, days), default=None)
