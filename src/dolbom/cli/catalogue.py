from pathlib import Path
from typing import Annotated

import typer

import dolbom
from dolbom.cli.options import Columns, Lang, Out

Programmes = Annotated[Path, typer.Option(help="The programmes table: names, keywords and descriptions.")]
Region = Annotated[str | None, typer.Option(help="Only what is open to its residents, national programmes included.")]
Stage = Annotated[
    str | None,
    typer.Option(help="Only for this life stage: infant, child, teen, young, middle, old or pregnancy, or in Korean."),
]
Top = Annotated[int, typer.Option(help="How many programmes.")]


def search(
    query: Annotated[list[str], typer.Argument(help="What the person needs, in a few words.")],
    programmes: Programmes,
    region: Region = None,
    stage: Stage = None,
    top: Top = 10,
    out: Out = None,
    columns: Columns = None,
    lang: Lang = None,
) -> None:
    """Find programmes by a few words."""
    from dolbom.cli import terminal

    with terminal.command():
        tables = terminal.read({"programmes": programmes}, None, columns, terminal.table_file(out))
        found = dolbom.welfare.search(" ".join(query), **tables, region=region, stage=stage, top=top)
    terminal.deliver(found, out)


def similar(
    programme: Annotated[str, typer.Argument(help="A programme's id or name.")],
    programmes: Programmes,
    region: Region = None,
    stage: Stage = None,
    top: Top = 10,
    out: Out = None,
    columns: Columns = None,
    lang: Lang = None,
) -> None:
    """List the programmes that are most like one."""
    from dolbom.cli import terminal

    with terminal.command():
        tables = terminal.read({"programmes": programmes}, None, columns, terminal.table_file(out))
        found = dolbom.welfare.similar(programme, **tables, region=region, stage=stage, top=top)
    terminal.deliver(found, out)
