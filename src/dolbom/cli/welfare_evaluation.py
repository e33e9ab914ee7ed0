import sys
from pathlib import Path
from typing import Annotated

import typer

import dolbom
from dolbom.cli.options import SEOUL, Columns, Lang, Out, People, Seed, Tz
from dolbom.cli.welfare import Programmes, Questions

ON_SCREEN = ("method", "setting", "catalogue", "split", "group", "ndcg", "ndcg_low", "ndcg_high", "recall", "coverage")


def evaluate(
    people: People,
    enrolments: Annotated[Path, typer.Option(help="The enrolments table.")],
    programmes: Programmes = None,
    questions: Questions = None,
    out: Out = None,
    methods: Annotated[
        list[str] | None, typer.Option("--method", help="A method to try. Give it again for more. Default: all.")
    ] = None,
    top: Annotated[int, typer.Option(help="How many offers to score for each person.")] = 5,
    by_group: Annotated[bool, typer.Option("--by-group", help="Give the scores by age, sex and income.")] = False,
    income: Annotated[
        str | None, typer.Option(metavar="HEADER", help="The column of income. Default: one with income or 소득 in it.")
    ] = None,
    rare_below: Annotated[
        int, typer.Option(min=0, metavar="USERS", help="Compare again without programmes of fewer users than this.")
    ] = 0,
    catch_all: Annotated[
        list[str] | None, typer.Option(metavar="PROGRAMME", help="Compare again without this one too, such as 기타.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a page of charts.")] = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Compare the methods on people they did not learn from, beside a list of the most used programmes."""
    from dolbom.cli import terminal

    with terminal.command():
        sources = {"people": people, "enrolments": enrolments, "programmes": programmes, "questions": questions}
        judged = dolbom.welfare.evaluate(
            **terminal.read(sources, tz, columns, terminal.table_file(out, report)),
            methods=methods,
            top=top,
            income=income,
            rare_below=rare_below,
            catch_all=catch_all or (),
            seed=seed,
        )
        pages = {report: dolbom.report.comparison_page(judged)} if report else {}
    table = judged.groups if by_group else judged.scores
    if out is None and sys.stdout.isatty():
        table = table.select(name for name in table.columns if name in ON_SCREEN)
    terminal.deliver(table, out, pages=pages)
