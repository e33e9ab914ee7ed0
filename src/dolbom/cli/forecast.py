from pathlib import Path
from typing import Annotated

import typer

import dolbom
from dolbom.cli.options import SEOUL, Columns, Cumulative, Lang, Method, Out, Seed, Tz

app = typer.Typer(help="Forecast cases by region.")


@app.command()
def predict(
    cases: Annotated[Path, typer.Argument(help="The cases table, long or wide.")],
    flows: Annotated[Path | None, typer.Option(help="The flows table: movement or borders between regions.")] = None,
    out: Out = None,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="Use nothing after this day.")] = None,
    horizon: Annotated[int, typer.Option(help="How many days or weeks ahead.")] = 4,
    weekly: Annotated[bool, typer.Option("--weekly", help="Sum daily counts into weeks, Sunday to Saturday.")] = False,
    cumulative: Cumulative = None,
    method: Method = "stgnn",
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Write 23 quantiles for each region and horizon, in the hubverse format."""
    from dolbom.cli import terminal

    with terminal.command():
        tables = terminal.read({"cases": cases, "flows": flows}, tz, columns, terminal.table_file(out))
        quantiles = dolbom.forecast.predict(
            tables["cases"],
            tables.get("flows"),
            as_of=as_of,
            horizon=horizon,
            weekly=weekly,
            cumulative=cumulative,
            method=method,
            seed=seed,
        )
    terminal.deliver(quantiles, out)
