"""Writes columns.md from the tables' declarations: uv run python docs/columns.py"""

from pathlib import Path

from dolbom.tables import TABLES
from dolbom.tables.workbook import describe
from dolbom.words import say

INTRODUCTION = """\
# Columns

Written by `docs/columns.py` from the tables' declarations. [Files](files.md) says how headers are matched and what the
columns mean. `dolbom template TABLE -o FILE.xlsx` writes any of these as an empty sheet.
"""


def page():
    lines = [INTRODUCTION]
    for table in TABLES.values():
        lines += [f"## {table.name}", "", f"Other names for the file: {', '.join(table.names.split())}.", ""]
        lines += ["| Column | Takes | Other headers |", "|---|---|---|"]
        for column in table.columns:
            lines.append(
                f"| `{column.name}` | {say(describe(column, 'en'), 'en')} | {', '.join(column.names.split())} |"
            )
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf-8", newline="\n")
