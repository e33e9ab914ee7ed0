from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

import dolbom
from dolbom.cli.options import SEOUL, Cluster, Columns, Lang, Out, Seed, Tz

Motion = Annotated[list[Path], typer.Argument(help="Files or folders of the motion table.")]


def falls(
    motion: Motion,
    model: Annotated[Path | None, typer.Option(help="A file from `home fit-falls`. Default: the one shipped.")] = None,
    out: Out = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Judge only what is known by then. Default: the recording is over."),
    ] = None,
    worn: Annotated[Literal["wrist", "waist"] | None, typer.Option(help="Where the device is worn, if known.")] = None,
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Find falls in the log of an accelerometer at the wrist or the waist."""
    from dolbom.cli import terminal
    from dolbom.tables.sheets import bytes_of

    with terminal.command(cluster):
        terminal.spare([model], [out])
        fitted = dolbom.home.FallModel.from_bytes(bytes_of(model), model.name) if model else None
        _, logs = terminal.read_logs({"motion": motion}, tz, columns, terminal.table_file(out))
        work = partial(dolbom.home.falls, model=fitted, until=terminal.moment(until, tz), worn=worn)
        findings = dolbom.parts.stacked(work, logs["motion"])
    terminal.deliver(findings, out)


def fit_falls(
    motion: Motion,
    falls: Annotated[Path, typer.Option(help="The falls table: the person and time of every fall in the motion.")],
    out: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Learn falls from your own recordings, and save the model."""
    from dolbom.cli import terminal
    from dolbom.tables import write_files

    with terminal.command():
        tables = terminal.read({"motion": motion, "falls": falls}, tz, columns, [out])
        write_files({out: dolbom.home.fit_falls(**tables, seed=seed).to_bytes()})
