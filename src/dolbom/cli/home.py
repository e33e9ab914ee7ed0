"""`dolbom home detect` and `days`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import dolbom
from dolbom.cli import terminal
from dolbom.cli.files import Reading, checked
from dolbom.cli.options import Cluster, Out, Report, Until

if TYPE_CHECKING:
    import polars as pl

    from dolbom.home.detection import Options
    from dolbom.parts import Log

METHODS = "routine or ae-lstm."
LearnDays = Annotated[int, typer.Option(help="Days of each log to learn from. Until then, only cautious rules apply.")]
Autoencoder = Annotated[str, typer.Option(help="For ae-lstm: single, stacked or denoising.")]


@dataclass(frozen=True, kw_only=True)
class Homes(Reading):
    events: Annotated[list[Path], typer.Argument(help="Files or folders of the events table.")]
    out: Out = None
    learn_days: LearnDays = 28
    false_alerts_per_month: Annotated[
        float, typer.Option(help="The false alerts that a home may have in a month, on average.")
    ] = 1
    heartbeats: Annotated[
        Path | None, typer.Option(help="When each device was alive, to tell a dead one from stillness.")
    ] = None
    sensors: Annotated[Path | None, typer.Option(help="Each sensor's kind. Default: from its name and behaviour.")] = (
        None
    )
    false_alerts: Annotated[
        Path | None, typer.Option(help="Each person's days that were false alerts, to learn as normal.")
    ] = None
    until: Until = None
    report: Report = None
    cluster: Cluster = None


def detect(
    homes: Homes, method: Annotated[str, typer.Option(help=METHODS)] = "routine", autoencoder: Autoencoder = "single"
) -> None:
    """Find sleepless nights, repetition, stillness, restless days and silent devices."""
    with terminal.command(homes.cluster):
        log, beats, options = _read(homes)
        if method == "routine":
            options = _with_shared_outages(log, beats, options)
        settings = dolbom.home.Settings(autoencoder=autoencoder)
        work = partial(dolbom.home.detect, method=method, settings=settings, seed=homes.seed, **options)
        findings = dolbom.parts.stacked(work, log, **beats)
        pages = {homes.report: _page(homes, log, beats, findings, options)} if homes.report else {}
    terminal.deliver(findings, homes.out, pages=pages)


def days(homes: Homes) -> None:
    """Say how unusual each day was, why, and what has been drifting."""
    with terminal.command(homes.cluster):
        log, beats, options = _read(homes)
        options = _with_shared_outages(log, beats, options)
        scored = dolbom.parts.stacked(partial(dolbom.home.days, **options), log, **beats)
        pages = {homes.report: _page(homes, log, beats, None, options)} if homes.report else {}
    terminal.deliver(scored, homes.out, pages=pages)


def _read(homes: Homes) -> tuple["Log", dict[str, "Log"], "Options"]:
    """The events, the heartbeats if any, and the rest."""
    files = {name: getattr(homes, name) for name in ("events", "heartbeats", "sensors", "false_alerts")}
    tables, logs = homes.read_logs(files, checked(homes.out, report=homes.report))
    return (
        logs.pop("events"),
        logs,
        {
            "sensors": tables.get("sensors"),
            "false_alerts": tables.get("false_alerts"),
            "until": homes.moment(homes.until),
            "learn_days": homes.learn_days,
            "false_alerts_per_month": homes.false_alerts_per_month,
            "shared_outages": False,  # a group has only some of the homes
        },
    )


def _with_shared_outages(log: "Log", beats: dict[str, "Log"], options: "Options") -> "Options":
    """Find the outages over all groups of people, before any group is judged."""
    from dolbom.home.detection import survey_silences
    from dolbom.home.outage_history import find_outages, note_outages, spans_by_person

    outages = find_outages(dolbom.parts.by_people(partial(survey_silences, **options), log, only=None, **beats))
    note_outages(outages)
    return {**options, "outages": spans_by_person(outages)}


def _page(homes: Homes, log: "Log", beats: dict[str, "Log"], found: "pl.DataFrame | None", options: "Options") -> str:
    from dolbom.report.rendering import people_shown

    shown, synthetic = people_shown(everyone := log.people, found), dolbom.brief.is_synthetic(homes.events)
    theirs: Options = {**options, "heartbeats": beats["heartbeats"].of(shown) if beats else None}
    return dolbom.report.home_page(log.of(shown), found, everyone=everyone, synthetic=synthetic, **theirs)
