import re
from collections.abc import Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import dolbom
from dolbom.cli.options import SEOUL, Cluster, Columns, Lang, Seed, Tz, Until
from dolbom.words import phrase

if TYPE_CHECKING:
    import polars as pl

    from dolbom.parts import Log

app = typer.Typer(help="Clean GPS tracks, find stays, and find who left their safe zone or wanders.")
Fixes = Annotated[
    list[Path],
    typer.Argument(help="Files or folders of fixes: tables, GPX, KML, NMEA, GeoJSON, .rec, .plt or Google Timeline."),
]
Out = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="A .csv, .xlsx, .parquet or .json file, or .gpx or .geojson for positions. Default: standard output.",
    ),
]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a page with a map and charts.")]
MinDuration = Annotated[str, typer.Option(help="The shortest stay, as in 90s, 5m or 1h30m.")]
Area = Annotated[
    tuple[float, float, float, float],
    typer.Option(metavar="SOUTH WEST NORTH EAST", help="Drop fixes outside this area.", show_default=False),
]
WORLD = (-90, -180, 90, 180)
UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1, "일": 86_400, "시간": 3600, "분": 60, "초": 1}
LENGTH = r"(\d{1,6}(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?|일|시간|분|초)\s*"


@app.command()
def clean(
    fixes: Fixes,
    out: Out = None,
    method: Annotated[str, typer.Option(help="robust, or the paper's seq-dbscan.")] = "robust",
    steps: Annotated[str | None, typer.Option(help="The paper's steps in your own order: time,far,near.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="List dropped fixes too, with the step that did it.")
    ] = False,
    area: Area = WORLD,
    report: Report = None,
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Remove noise from fixes, and split them into tracks."""
    from dolbom.cli import terminal

    with terminal.command(cluster):
        log, _ = _read({"fixes": fixes}, tz, columns, out, report)
        order = None if steps is None else [step.strip() for step in steps.split(",")]
        settings = dolbom.tracks.Settings(area=area)
        tracks = dolbom.parts.stacked(
            partial(dolbom.tracks.clean, method=method, steps=order, settings=settings, explain=explain), log
        )
        page = _page(report, log, method=method, steps=order, settings=settings)
    terminal.deliver(tracks, out, pages=page)


@app.command()
def stays(
    fixes: Fixes,
    out: Out = None,
    min_duration: MinDuration = "5m",
    report: Report = None,
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Find where and when each person stayed."""
    from dolbom.cli import terminal

    with terminal.command(cluster):
        least, (log, _) = _duration(min_duration), _read({"fixes": fixes}, tz, columns, out, report)
        found = dolbom.parts.stacked(partial(dolbom.tracks.stays, min_duration=least), log)
        page = _page(report, log, min_duration=least)
    terminal.deliver(found, out, pages=page)


@app.command()
def wandering(
    fixes: Fixes,
    zones: Annotated[
        Path | None, typer.Option(help="Safe circles or GeoJSON polygons. Default: a range learnt for each person.")
    ] = None,
    until: Until = None,
    out: Out = None,
    report: Report = None,
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Find each time that a person left their safe zones, or wandered."""
    from dolbom.cli import terminal

    with terminal.command(cluster):
        log, tables = _read({"fixes": fixes, "zones": zones}, tz, columns, out, report)
        findings = dolbom.parts.stacked(
            partial(dolbom.tracks.wandering, **tables, until=terminal.moment(until, tz)), log
        )
        page = _page(report, log, findings, **tables)
    terminal.deliver(findings, out, pages=page)


@app.command()
def places(
    fixes: Fixes,
    out: Out = None,
    min_duration: MinDuration = "5m",
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Find each person's home and usual places."""
    from dolbom.cli import terminal

    with terminal.command(cluster):
        least, (log, _) = _duration(min_duration), _read({"fixes": fixes}, tz, columns, out)
        found = dolbom.parts.stacked(partial(dolbom.tracks.places, min_duration=least), log)
    terminal.deliver(found, out)


@app.command()
def visits(
    fixes: Fixes,
    places: Annotated[Path, typer.Option(help="The places table, with positions or polygons.")],
    out: Out = None,
    min_duration: MinDuration = "5m",
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Write the visits table that risk reads, from stays at known places."""
    from dolbom.cli import terminal

    with terminal.command(cluster):
        least, (log, tables) = _duration(min_duration), _read({"fixes": fixes, "places": places}, tz, columns, out)
        found = dolbom.parts.stacked(partial(dolbom.tracks.visits, **tables, min_duration=least), log)
    terminal.deliver(found, out)


@app.command()
def flows(
    fixes: Fixes,
    regions: Annotated[Path, typer.Option(help="GeoJSON polygons of regions, or a table of their centres.")],
    out: Out = None,
    min_duration: MinDuration = "5m",
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Write the flows table that forecast reads, from journeys between stays."""
    from dolbom.cli import terminal
    from dolbom.tracks.whereabouts import summed_flows

    with terminal.command(cluster):
        least, (log, tables) = _duration(min_duration), _read({"fixes": fixes, "regions": regions}, tz, columns, out)
        found = summed_flows(dolbom.parts.stacked(partial(dolbom.tracks.flows, **tables, min_duration=least), log))
    terminal.deliver(found, out)


@app.command()
def edit(
    fixes: Fixes,
    log: Annotated[Path, typer.Option(help="The edits table: person, action, and the time of the selected fix.")],
    out: Out = None,
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Apply a log of delete_point, delete_before, delete_after, delete_set and split."""
    from dolbom.cli import terminal

    with terminal.command(cluster):
        given, tables = _read({"fixes": fixes, "edits": log}, tz, columns, out)
        tracks = dolbom.parts.stacked(dolbom.tracks.edit, given, log=dolbom.parts.Log(tables["edits"]))
    terminal.deliver(tracks, out)


@app.command()
def compare(
    fixes: Fixes,
    method: Annotated[list[str] | None, typer.Option(help="A method to compare. Repeat it for more.")] = None,
    steps: Annotated[list[str] | None, typer.Option(help="An order to compare: time,far,near. Repeat it too.")] = None,
    log: Annotated[Path | None, typer.Option(help="Edits that made these fixes right.")] = None,
    reference: Annotated[Path | None, typer.Option(help="The right track.")] = None,
    out: Out = None,
    area: Area = WORLD,
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Set orders of steps side by side, by the fixes left and the edits still needed."""
    from dolbom.cli import terminal
    from dolbom.tables import pick

    with terminal.command(cluster):
        for name in method or ():
            pick(dolbom.tracks.METHODS, name, "--method")
        given, tables = _read({"fixes": fixes, "edits": log}, tz, columns, out)
        table = dolbom.tracks.compare(
            given.of(given.people.to_list()),
            [*(method or ()), *(steps or ())] or dolbom.tracks.ORDERS,
            log=tables.get("edits"),
            reference=terminal.read({"fixes": reference}, tz, None, [out]).get("fixes"),
            settings=dolbom.tracks.Settings(area=area),
        )
    terminal.deliver(table, out)


def _read(
    sources: Mapping[str, Path | list[Path] | None],
    tz: str,
    columns: list[str] | None,
    out: Path | None,
    report: Path | None = None,
) -> tuple["Log", dict[str, "pl.DataFrame"]]:
    from dolbom.cli import terminal
    from dolbom.compiling import expect_only

    tables, logs = terminal.read_logs(sources, tz, columns, terminal.table_file(out, report))
    if not logs["fixes"].shelf:
        expect_only(len(logs["fixes"].frame))
    return logs["fixes"], tables


def _page(report: Path | None, log: "Log", findings: "pl.DataFrame | None" = None, **options: Any) -> dict[Path, str]:
    if report is None:
        return {}
    from dolbom.report.rendering import people_shown

    shown = log.of(people_shown(everyone := log.people, findings))
    return {report: dolbom.report.tracks_page(shown, findings=findings, everyone=everyone, **options)}


def _duration(text: str) -> timedelta:
    from dolbom.tables import refuse

    parts = re.findall(LENGTH, text.lower()) if re.fullmatch(rf"\s*(?:{LENGTH}){{1,4}}", text.lower()) else []
    seconds = sum(float(amount) * UNITS.get(unit, UNITS.get(unit[0], 0)) for amount, unit in parts)
    return timedelta(seconds=seconds) if seconds else refuse(phrase("bad.duration", value=text), "--min-duration")
