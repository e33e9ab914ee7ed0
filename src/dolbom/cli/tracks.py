from pathlib import Path
from typing import Annotated

import typer

import dolbom
from dolbom.cli.options import SEOUL, Columns, Lang, Method, Out, Seed, Tz

app = typer.Typer(help="Clean GPS tracks, and find who left their safe zone.")
Fixes = Annotated[list[Path], typer.Argument(help="Files or folders of the fixes table.")]


@app.command()
def clean(
    fixes: Fixes,
    out: Out = None,
    method: Method = "seq-dbscan",
    steps: Annotated[str | None, typer.Option(help="Steps in your own order, as in time,far,speed,near.")] = None,
    area: Annotated[
        tuple[float, float, float, float],
        typer.Option(metavar="SOUTH WEST NORTH EAST", help="Drop fixes outside this area.", show_default=False),
    ] = (-90, -180, 90, 180),
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Remove noise from fixes, and split them into tracks."""
    from dolbom.cli import terminal

    with terminal.command():
        tables = terminal.read({"fixes": fixes}, tz, columns, terminal.table_file(out))
        order = None if steps is None else [step.strip() for step in steps.split(",")]
        tracks = dolbom.tracks.clean(
            tables["fixes"], method=method, steps=order, settings=dolbom.tracks.Settings(area=area)
        )
    terminal.deliver(tracks, out)


@app.command()
def wandering(
    fixes: Fixes,
    zones: Annotated[Path, typer.Option(help="The zones table: each person's safe circles.")],
    out: Out = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Find each time that a person left their safe zones."""
    from dolbom.cli import terminal

    with terminal.command():
        tables = terminal.read({"fixes": fixes, "zones": zones}, tz, columns, terminal.table_file(out))
        findings = dolbom.tracks.wandering(tables["fixes"], tables["zones"])
    terminal.deliver(findings, out)
