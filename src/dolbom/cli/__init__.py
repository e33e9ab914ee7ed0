"""The `dolbom` command. Each command imports its engine when it runs, so that `--help` stays quick."""

import codecs
import io
import sys
from typing import Annotated

import typer

from dolbom.cli import (
    catalogue,
    centre,
    channels,
    devices,
    forecast,
    home,
    risk,
    service,
    tracks,
    upkeep,
    users,
    welfare,
    welfare_evaluation,
)
from dolbom.cli.options import Lang

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, no_args_is_help=True)
app.command()(centre.demo)
app.command()(centre.brief)
app.command()(centre.template)
app.add_typer(tracks.app, name="tracks", no_args_is_help=True)
app.add_typer(home.app, name="home", no_args_is_help=True)
app.add_typer(risk.app, name="risk", no_args_is_help=True)
app.add_typer(forecast.app, name="forecast", no_args_is_help=True)
welfare.app.command()(welfare_evaluation.evaluate)
welfare.app.command()(catalogue.search)
welfare.app.command()(catalogue.similar)
app.add_typer(welfare.app, name="welfare", no_args_is_help=True)
app.command()(service.serve)
app.command("import")(service.import_)
app.command()(service.export)
app.add_typer(devices.app, name="device", no_args_is_help=True)
app.add_typer(users.app, name="user", no_args_is_help=True)
app.add_typer(channels.app, name="channel", no_args_is_help=True)
app.command()(upkeep.backup)
app.command()(upkeep.restore)
app.command()(upkeep.doctor)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"dolbom {version('dolbom')}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
    lang: Lang = None,
) -> None:
    """Who and where needs attention today, and why. Start with: dolbom demo"""


def _nearest(error: UnicodeError) -> tuple[str, int]:
    """A console that lacks a character still gets the message. CP949 lacks the dash of every range of times."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "-" if error.object[error.start] == "–" else "?", error.start + 1


def main() -> None:
    codecs.register_error("nearest", _nearest)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="nearest")
    app(prog_name="dolbom")
