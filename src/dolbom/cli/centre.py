"""The commands that work on a whole centre's folder."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import dolbom
from dolbom.cli.options import SEOUL, Cluster, Columns, Cumulative, Diseases, Lang, OutFolder, RiskSettings, Seed, Tz
from dolbom.cli.outbreak import read_settings
from dolbom.words import language, phrase, say

if TYPE_CHECKING:
    from dolbom.brief import Brief
    from dolbom.town import Town

SECTION_FAILED = 1


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write the town.")] = Path("dolbom-demo"),
    residents: Annotated[int, typer.Option(help="How many people live in it.")] = 2000,
    serve: Annotated[bool, typer.Option(help="Run the console on it, and open that in a browser.")] = True,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Write a synthetic town's files and its brief, and run the console on it."""
    from dolbom.cli import terminal

    with terminal.command():
        town = dolbom.town.generate(residents, seed=seed)
        town.write(folder)
        if not serve:
            built = dolbom.brief.build(folder, seed=seed)
            page = dolbom.report.write_brief(built, folder / "brief")
    if serve:
        _console(town, [folder.resolve(), "--residents", residents, "--seed", seed, "--lang", language()])
    else:
        terminal.tell(phrase("cli.demo", residents=residents, folder=folder, truth=folder / "truth.csv"))
        _conclude(built, page)


def _console(town: "Town", arguments: list[object]) -> None:
    """The folder's brief is built meanwhile, in a process of its own, since the console does not wait for it."""
    from dolbom.cli import terminal
    from dolbom.service import demo
    from dolbom.town.plan import LAST_DAY

    with terminal.command(bars=False), ExitStack() as cleanup:

        def ready(link: str) -> None:
            typer.echo(say(phrase("cli.demo_console", link=link)))
            line = [sys.executable, "-m", "dolbom", "demo", "--no-serve", *map(str, arguments)]
            building = subprocess.Popen(line, stdin=subprocess.DEVNULL)
            cleanup.callback(building.wait)
            cleanup.callback(building.terminate)
            if hasattr(os, "setpriority"):
                os.setpriority(os.PRIO_PROCESS, building.pid, 19)
            if sys.stdout.isatty():
                typer.launch(link)

        demo.run(town.tables, LAST_DAY, ready)


def brief(
    folder: Annotated[Path, typer.Argument(help="A folder of files named after tables, such as people.xlsx.")],
    out: OutFolder,
    on: Annotated[str | None, typer.Option(metavar="DATE", help="The day. Default: the last in the data.")] = None,
    disease: Diseases = None,
    settings: RiskSettings = None,
    cumulative: Cumulative = None,
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Build the day's page and list of who and where needs attention."""
    from dolbom.cli import terminal
    from dolbom.tables import TABLES

    with terminal.command(cluster):
        terminal.spare(
            [path for path in folder.glob("*") if any(it.is_called(path.name) for it in TABLES.values())], [out]
        )
        headers = terminal.pairs(columns, "--column")
        built = dolbom.brief.build(
            folder,
            on=on,
            disease=disease,
            settings=read_settings(settings),
            cumulative=cumulative,
            tz=tz,
            columns=headers,
            seed=seed,
        )
        page = dolbom.report.write_brief(built, out)
    for note in [*built.notes, *(note for section in built.sections for note in section.notes)]:
        terminal.tell(phrase("cli.note", note=str(note)))
    _conclude(built, page)


def template(
    table: Annotated[str, typer.Argument(help="A table's name, such as people.")],
    out: Annotated[Path, typer.Option("--output", "-o", help="A new .xlsx file.")],
    lang: Lang = None,
) -> None:
    """Write an empty Excel sheet to fill in."""
    from dolbom.cli import terminal
    from dolbom.tables import TABLES, pick, refuse, workbook, write_files

    with terminal.command():
        chosen = pick(TABLES, next((it.name for it in TABLES.values() if it.is_called(table)), table), "TABLE")
        if out.suffix.lower() != ".xlsx":
            refuse(phrase("bad.format", formats=[".xlsx"]), str(out))
        if out.exists():
            refuse(phrase("bad.exists"), str(out))
        write_files({out: workbook.template(chosen, language())})


def _conclude(built: "Brief", page: Path) -> None:
    from dolbom.brief.assembly import needs
    from dolbom.cli.terminal import tell

    for section in built.sections:
        if section.missing:
            tell(needs(section))
        elif section.problems:
            tell(phrase("page.failed_above", section=phrase(f"section.{section.name}")))
        elif section.outcome and section.outcome.warning:
            tell(phrase("page.warning", section=phrase(f"section.{section.name}"), what=section.outcome.warning))
    for problem in built.problems:
        typer.echo(f"  {problem}", err=True)
    tell(phrase("cli.brief", on=built.on, count=len(built.attention), page=page.resolve()))
    if built.problems:
        raise typer.Exit(SECTION_FAILED)
