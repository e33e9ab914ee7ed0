import sys
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import dolbom
from dolbom.cli.options import SEOUL, Cluster, Columns, Lang, Method, Out, People, Seed, Tz

if TYPE_CHECKING:
    from polars import DataFrame

    from dolbom.welfare import Model

DEFAULT = "boosting"
app = typer.Typer(help="Recommend welfare programmes.")
Programmes = Annotated[Path | None, typer.Option(help="The programmes table: names and rules.")]
Questions = Annotated[Path | None, typer.Option(help="The questions table. Default: kinds are inferred.")]
Enrolments = Annotated[Path | None, typer.Option(help="The enrolments table: who has or had which programme.")]
Saved = Annotated[Path | None, typer.Option(help="A file from `welfare fit`. Default: fit first.")]
On = Annotated[str | None, typer.Option(metavar="DATE", help="The day, for enrolments that end. Default: today.")]
Sheets = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a printable sheet for each person.")]


@app.command()
def fit(
    people: People,
    out: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    enrolments: Enrolments = None,
    programmes: Programmes = None,
    questions: Questions = None,
    method: Method = DEFAULT,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Learn who uses which programme, and save the model."""
    from dolbom.cli import terminal
    from dolbom.tables import write_files

    with terminal.command():
        sources = {"people": people, "enrolments": enrolments, "programmes": programmes, "questions": questions}
        model = dolbom.welfare.fit(**terminal.read(sources, tz, columns, [out]), method=method, seed=seed)
        write_files({out: model.to_bytes()})


@app.command()
def recommend(
    people: People,
    enrolments: Enrolments = None,
    model: Saved = None,
    out: Out = None,
    top: Annotated[int, typer.Option(help="How many programmes for each person.")] = 5,
    on: On = None,
    report: Sheets = None,
    programmes: Programmes = None,
    questions: Questions = None,
    method: Method = DEFAULT,
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """List the programmes that each person lacks and is most likely to use."""
    from dolbom.cli import terminal

    with terminal.command(cluster):
        fitted = _loaded(model, out, report)
        sources = {"people": people, "enrolments": enrolments, "programmes": programmes, "questions": questions}
        tables = terminal.read(sources, tz, columns, terminal.table_file(out, report))
        shown = terminal.ROWS_ON_SCREEN if not (out or report) and sys.stdout.isatty() else None
        offers = dolbom.welfare.recommend(
            **tables, model=fitted, top=top, on=on or date.today(), explained=shown, method=method, seed=seed
        )
        pages = {report: _sheets(offers, tables, fitted, on)} if report else {}
    terminal.deliver(offers, out, pages=pages)


@app.command()
def gaps(
    people: People,
    enrolments: Enrolments = None,
    model: Saved = None,
    out: Out = None,
    least_chance: Annotated[float, typer.Option(help="The lowest score to list, from 0 to 1.")] = 0.6,
    top: Annotated[int, typer.Option(help="The most programmes for one person.")] = 3,
    on: On = None,
    report: Sheets = None,
    programmes: Programmes = None,
    questions: Questions = None,
    method: Method = DEFAULT,
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """List the people who very probably qualify for a programme and do not have it, the surest first."""
    from dolbom.cli import terminal

    with terminal.command(cluster):
        fitted = _loaded(model, out, report)
        sources = {"people": people, "enrolments": enrolments, "programmes": programmes, "questions": questions}
        tables = terminal.read(sources, tz, columns, terminal.table_file(out, report))
        found = dolbom.welfare.gaps(
            **tables, model=fitted, least_chance=least_chance, top=top, on=on or date.today(), method=method, seed=seed
        )
        pages = {report: _sheets(found, tables, fitted, on)} if report else {}
    terminal.deliver(found, out, pages=pages)


def _loaded(model: Path | None, *outputs: Path | None) -> "Model | None":
    from dolbom.cli import terminal
    from dolbom.tables.sheets import bytes_of

    terminal.spare([model], outputs)
    return dolbom.welfare.Model.from_bytes(bytes_of(model), model.name) if model else None


def _sheets(offers: "DataFrame", tables: dict[str, "DataFrame"], model: "Model | None", on: str | None) -> str:
    programmes = tables.get("programmes", model.programmes if model else None)
    return dolbom.report.sheets_page(offers, tables["people"], programmes, on=on or date.today())
