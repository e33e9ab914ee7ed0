"""`dolbom tracks`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import dolbom
from dolbom.cli import terminal
from dolbom.cli.files import Reading, checked, spare
from dolbom.cli.options import AGAIN, REGIONS, Cluster, Places, Report, Until
from dolbom.words import phrase

if TYPE_CHECKING:
    from polars import DataFrame

    from dolbom.parts import Log

MinDuration = Annotated[str, typer.Option(help="The shortest stay, as in 90s, 5m or 1h30m.")]
Area = Annotated[
    tuple[float, float, float, float],
    typer.Option(metavar="SOUTH WEST NORTH EAST", help="Drop fixes outside this area.", show_default=False),
]
METHODS, STEPS = "robust or seq-dbscan.", "The paper's steps in your own order: time,far,near."
EDITS = typer.Option(help="The edits table: person, action, and the time of the selected fix.")
WORLD = (-90, -180, 90, 180)
UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1, "일": 86_400, "시간": 3600, "분": 60, "초": 1}
LENGTH = r"(\d{1,6}(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?|일|시간|분|초)\s*"


@dataclass(frozen=True, kw_only=True)
class Gps(Reading):
    fixes: Annotated[
        list[Path],
        typer.Argument(
            help="Files or folders of fixes: tables, GPX, KML, NMEA, GeoJSON, .rec, .plt or Google Timeline."
        ),
    ]
    out: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A .csv, .xlsx, .parquet or .json file, or .gpx or .geojson for positions. Default: standard output.",
        ),
    ] = None
    cluster: Cluster = None

    def load(self, report: Path | None = None, **others: Path | None) -> tuple["Log", dict[str, "DataFrame"]]:
        from dolbom.compiling import expect_only

        tables, logs = self.read_logs({"fixes": self.fixes, **others}, checked(self.out, report=report))
        if not logs["fixes"].shelf:
            expect_only(len(logs["fixes"].frame))
        return logs["fixes"], tables

    def page(self, log: "Log", findings: "DataFrame | None" = None, **options: Any) -> str:
        from dolbom.report.rendering import people_shown

        shown, synthetic = log.of(people_shown(everyone := log.people, findings)), dolbom.brief.is_synthetic(self.fixes)
        return dolbom.report.tracks_page(shown, findings=findings, everyone=everyone, synthetic=synthetic, **options)


def clean(
    gps: Gps,
    method: Annotated[str, typer.Option(help=METHODS)] = "robust",
    steps: Annotated[str | None, typer.Option(help=STEPS)] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="List dropped fixes too, with the step that did it.")
    ] = False,
    area: Area = WORLD,
    report: Report = None,
) -> None:
    """Remove noise from fixes, and split them into tracks."""
    with terminal.command(gps.cluster):
        log, _ = gps.load(report)
        order = None if steps is None else [step.strip() for step in steps.split(",")]
        chosen: dict[str, Any] = {"method": method, "steps": order, "settings": dolbom.tracks.Settings(area=area)}
        tracks = dolbom.parts.stacked(partial(dolbom.tracks.clean, **chosen, explain=explain), log)
        pages = {report: gps.page(log, **chosen)} if report else {}
    terminal.deliver(tracks, gps.out, pages=pages)


def stays(gps: Gps, min_duration: MinDuration = "5m", report: Report = None) -> None:
    """Find where and when each person stayed."""
    with terminal.command(gps.cluster):
        least, (log, _) = _duration(min_duration), gps.load(report)
        found = dolbom.parts.stacked(partial(dolbom.tracks.stays, min_duration=least), log)
        pages = {report: gps.page(log, min_duration=least)} if report else {}
    terminal.deliver(found, gps.out, pages=pages)


def wandering(
    gps: Gps,
    zones: Annotated[
        Path | None, typer.Option(help="Safe circles or GeoJSON polygons. Default: a range learnt for each person.")
    ] = None,
    until: Until = None,
    report: Report = None,
) -> None:
    """Find each time that a person left their safe zones, or wandered."""
    with terminal.command(gps.cluster):
        log, tables = gps.load(report, zones=zones)
        detect = partial(dolbom.tracks.wandering, zones=tables.get("zones"), until=gps.moment(until))
        findings = dolbom.parts.stacked(detect, log)
        pages = {report: gps.page(log, findings, **tables)} if report else {}
    terminal.deliver(findings, gps.out, pages=pages)


def places(gps: Gps, min_duration: MinDuration = "5m") -> None:
    """Find each person's home and usual places."""
    terminal.deliver(_from_stays(gps, dolbom.tracks.places, min_duration), gps.out)


def visits(gps: Gps, places: Places, min_duration: MinDuration = "5m") -> None:
    """Write the visits table that risk reads, from stays at places that have a position or a polygon."""
    terminal.deliver(_from_stays(gps, dolbom.tracks.visits, min_duration, places=places), gps.out)


def flows(gps: Gps, regions: Annotated[Path, REGIONS], min_duration: MinDuration = "5m") -> None:
    """Write the flows table that forecast reads, from journeys between stays."""
    from dolbom.tracks.whereabouts import summed_flows

    terminal.deliver(summed_flows(_from_stays(gps, dolbom.tracks.flows, min_duration, regions=regions)), gps.out)


def edit(gps: Gps, log: Annotated[Path, EDITS]) -> None:
    """Apply a log of delete_point, delete_before, delete_after, delete_set and split."""
    with terminal.command(gps.cluster):
        given, tables = gps.load(edits=log)
        tracks = dolbom.parts.stacked(dolbom.tracks.edit, given, log=dolbom.parts.Log(tables["edits"]))
    terminal.deliver(tracks, gps.out)


def compare(
    gps: Gps,
    methods: Annotated[list[str] | None, typer.Option("--method", help=f"{METHODS} {AGAIN}")] = None,
    steps: Annotated[list[str] | None, typer.Option(help=f"{STEPS} {AGAIN}")] = None,
    log: Annotated[Path | None, EDITS] = None,
    reference: Annotated[Path | None, typer.Option(help="The right track, in place of --log.")] = None,
    area: Area = WORLD,
) -> None:
    """Set orders of steps side by side, by the fixes left and the edits still needed."""
    from dolbom.compiling import expect_only

    with terminal.command(gps.cluster):
        for name in methods or ():
            dolbom.tables.pick(dolbom.tracks.METHODS, name, "--method")
        spare([gps.fixes, log, reference], checked(gps.out))
        reader = gps.reader()  # one for both, so that --column applies to the reference without having to be in it
        tables = reader.together({"fixes": gps.fixes, "edits": log})
        expect_only(len(tables["fixes"]))
        table = dolbom.tracks.compare(
            tables["fixes"],
            [*(methods or ()), *(steps or ())] or dolbom.tracks.ORDERS,
            log=tables.get("edits"),
            reference=reader.together({"fixes": reference}).get("fixes"),
            settings=dolbom.tracks.Settings(area=area),
        )
    terminal.deliver(table, gps.out)


def _from_stays(gps: Gps, work: Callable[..., "DataFrame"], min_duration: str, **others: Path) -> "DataFrame":
    with terminal.command(gps.cluster):
        least, (log, tables) = _duration(min_duration), gps.load(None, **others)
        return dolbom.parts.stacked(partial(work, **tables, min_duration=least), log)


def _duration(text: str) -> timedelta:
    parts = re.findall(LENGTH, text.lower()) if re.fullmatch(rf"\s*(?:{LENGTH}){{1,4}}", text.lower()) else []
    seconds = sum(float(amount) * UNITS.get(unit, UNITS.get(unit[0], 0)) for amount, unit in parts)
    return timedelta(seconds=seconds) or dolbom.tables.refuse(phrase("bad.duration", value=text), "--min-duration")
