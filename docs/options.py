"""Writes options.md from the commands' declarations: uv run python docs/options.py"""

from collections import Counter
from pathlib import Path

import typer

from dolbom.cli import app

INTRODUCTION = """\
# Options

Every command, as `--help` gives it. [Commands and library](commands.md) has each one's function and output. This page
is written by `docs/options.py`.
"""
SHARED_BY = 8


def commands(command=None, name="dolbom"):
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        yield name, command
    for word, below in getattr(command, "commands", {}).items():
        yield from commands(below, f"{name} {word}")


def rows(command):
    records = (parameter.get_help_record(typer.Context(command)) for parameter in command.params)
    return list(filter(None, records))


def table(records):
    def cell(text):
        return text.replace("<", "&lt;").replace("|", "&#124;").replace("  [", " [")

    lines = [f"| `{usage.replace('|', ', ')}` | {cell(meaning)} |" for usage, meaning in records]
    return ["| Takes | Meaning |", "|---|---|", *lines, ""] if lines else []


def page():
    uses = Counter(row for _, command in commands() for row in rows(command) if row[0].startswith("-"))
    # Two options of one name and different meanings cannot both be looked up by that name.
    shared = {row[0].split()[0].rstrip(","): row for row, count in reversed(uses.most_common()) if count >= SHARED_BY}
    names = {row: name for name, row in sorted(shared.items())}
    lines = [INTRODUCTION, "## Shared options", "", *table(names)]
    for name, command in commands():
        lines += [f"## {name}", "", command.help, "", *table(row for row in rows(command) if row not in names)]
        if also := [f"`{names[row]}`" for row in rows(command) if row in names]:
            lines += [f"[Shared](#shared-options): {', '.join(also)}.", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf-8", newline="\n")
