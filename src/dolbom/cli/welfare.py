from datetime import date
from pathlib import Path
from typing import Annotated

import typer

import dolbom
from dolbom.cli.options import SEOUL, Columns, Lang, Method, Out, People, Seed, Tz

app = typer.Typer(help="Recommend welfare programmes.")
Programmes = Annotated[Path | None, typer.Option(help="The programmes table: names and rules.")]
Questions = Annotated[Path | None, typer.Option(help="The questions table. Default: kinds are inferred.")]


@app.command()
def fit(
    people: People,
    enrolments: Annotated[Path, typer.Option(help="The enrolments table.")],
    out: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    programmes: Programmes = None,
    questions: Questions = None,
    method: Method = "cvae-cf",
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
    enrolments: Annotated[Path | None, typer.Option(help="The enrolments table: what people already have.")] = None,
    model: Annotated[Path | None, typer.Option(help="A file from `welfare fit`. Default: fit first.")] = None,
    out: Out = None,
    top: Annotated[int, typer.Option(help="How many programmes for each person.")] = 5,
    on: Annotated[
        str | None, typer.Option(metavar="DATE", help="The day, for enrolments that end. Default: today.")
    ] = None,
    programmes: Programmes = None,
    questions: Questions = None,
    method: Method = "cvae-cf",
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """List the programmes that each person lacks and is most likely to use."""
    from dolbom.cli import terminal
    from dolbom.tables.sheets import bytes_of

    with terminal.command():
        fitted = dolbom.welfare.Model.from_bytes(bytes_of(model), model.name) if model else None
        sources = {"people": people, "enrolments": enrolments, "programmes": programmes, "questions": questions}
        tables = terminal.read(sources, tz, columns, terminal.table_file(out))
        offers = dolbom.welfare.recommend(
            **tables, model=fitted, top=top, on=on or date.today(), method=method, seed=seed
        )
    terminal.deliver(offers, out)
