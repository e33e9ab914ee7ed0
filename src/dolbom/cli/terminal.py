"""What every command does around its one call: read, show progress, tell of problems, and write."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime
from pathlib import Path

import polars as pl
import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from dolbom import parts, progress
from dolbom.tables import InputError, Reader, collecting_notes, in_words, refuse, times, to_bytes, write_files
from dolbom.tables.times import with_iso_times
from dolbom.tables.writer import write_csv, writer_for
from dolbom.words import Phrase, phrase, say

BAD_INPUT = 2
ROWS_ON_SCREEN = 60
Files = Path | Sequence[Path] | None


@contextmanager
def command(cluster: str | None = None, *, bars: bool = True) -> Iterator[None]:
    """Show progress while the block runs and its notes after it. Bad input ends the program with one message."""
    problems = []
    with collecting_notes() as notes:
        try:
            with (
                _progress_bars() if bars else nullcontext(),
                progress.task(phrase("progress.working")),
                nullcontext() if cluster is None else parts.cluster(cluster),
            ):
                yield
        except InputError as error:
            problems = error.problems
    for note in notes:
        tell(phrase("cli.note", note=str(note)))
    if problems:
        tell(phrase("cli.problems", count=len(problems)))
        typer.echo("\n".join(f"  {problem}" for problem in problems), err=True)
        raise typer.Exit(BAD_INPUT)


@contextmanager
def _progress_bars() -> Iterator[None]:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)

    @contextmanager
    def show(what: Phrase, steps: int | None) -> Iterator[progress.Advance]:
        bar = bars.add_task(say(what), total=steps if steps != 1 else None)
        try:
            yield lambda: bars.advance(bar)
        finally:
            bars.remove_task(bar)

    token = progress.listener.set(show if console.is_terminal else None)
    try:
        with bars:
            yield
    finally:
        progress.listener.reset(token)


def tell(what: Phrase) -> None:
    typer.echo(say(what), err=True)


def pairs(given: Iterable[str] | None, option: str) -> dict[str, str]:
    """The values of an option that is written NAME=VALUE."""
    split = [text.partition("=") for text in given or ()]
    for name, sign, _ in split:
        if not sign:
            refuse(phrase("bad.pair", value=name), option)
    return {name.strip(): value.strip() for name, _, value in split}


def read(
    sources: Mapping[str, Files], tz: str | None, columns: list[str] | None, outputs: Sequence[Path | None]
) -> dict[str, pl.DataFrame]:
    """The tables that are given. No file of theirs may be one of the `outputs`."""
    spare(sources.values(), outputs)
    return Reader(tz, pairs(columns, "--column")).together(sources)


def read_logs(
    sources: Mapping[str, Files], tz: str | None, columns: list[str] | None, outputs: Sequence[Path | None]
) -> tuple[dict[str, pl.DataFrame], dict[str, parts.Log]]:
    """As `read`, with the logs apart, since they may be too large for memory."""
    spare(sources.values(), outputs)
    return parts.read(Reader(tz, pairs(columns, "--column")), sources)


def moment(until: str | None, tz: str) -> datetime | None:
    return None if until is None else times.moment(until, tz, "--until")


def spare(inputs: Iterable[Files], outputs: Sequence[Path | None]) -> None:
    named = [path.resolve() for files in inputs if files for path in ([files] if isinstance(files, Path) else files)]
    for output in filter(None, outputs):
        if any(output.resolve().is_relative_to(path) for path in named):
            refuse(phrase("bad.overwrites_input"), str(output))


def table_file(out: Path | None, report: Path | None = None) -> list[Path | None]:
    """A command's outputs, once they are known to name a format, so that no work is done in vain."""
    if report and report.suffix.lower() not in (".html", ".htm"):
        refuse(phrase("bad.format", formats=[".html"]), str(report))
    if out is not None:
        writer_for(out)
    return [out, report]


def deliver(
    table: pl.DataFrame, out: Path | None, *, worded: bool = False, pages: Mapping[Path, str | bytes] | None = None
) -> None:
    """To the file; or else as CSV when piped, and as a table on a screen. `pages` are written with it."""
    with command():
        table = table if worded else in_words(table)
        files = {path: page.encode() if isinstance(page, str) else page for path, page in (pages or {}).items()}
        write_files(files if out is None else {out: to_bytes(table, out), **files})
    if out is not None:
        return
    if not sys.stdout.isatty():
        write_csv(table, sys.stdout.buffer, bom=False)
        return
    shown = Table(box=None)
    for name in table.columns:
        shown.add_column(Text(name), overflow="fold")
    for row in with_iso_times(table.head(ROWS_ON_SCREEN)).iter_rows():
        shown.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    Console().print(shown)
    if len(table) > ROWS_ON_SCREEN:
        tell(phrase("cli.more_rows", count=len(table) - ROWS_ON_SCREEN))
