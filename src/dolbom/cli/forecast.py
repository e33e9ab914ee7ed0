import sys
from pathlib import Path
from typing import Annotated

import typer

import dolbom
from dolbom.cli.options import SEOUL, Cluster, Columns, Cumulative, Lang, Out, Seed, Tz

app = typer.Typer(help="Forecast cases by region.")

METHODS = "ensemble, flat, seasonal, stgnn, cola-gnn, stgnn-no-graph or cola-gnn-no-graph."
Cases = Annotated[Path, typer.Argument(help="The cases table, long or wide.")]
Flows = Annotated[Path | None, typer.Option(help="The flows table: movement or borders between regions.")]
Regions = Annotated[Path | None, typer.Option(help="The regions' boundaries as GeoJSON, for the report's map.")]
AsOf = Annotated[str | None, typer.Option(metavar="DATE", help="Use nothing after this day.")]
Horizon = Annotated[int, typer.Option(help="How many days or weeks ahead.")]
Weekly = Annotated[bool, typer.Option("--weekly", help="Sum daily counts into weeks, Sunday to Saturday.")]
Country = Annotated[str, typer.Option(help="Whose public holidays affect reporting, as a two-letter code.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a page of charts.")]


@app.command()
def predict(
    cases: Cases,
    flows: Flows = None,
    out: Out = None,
    summary: Annotated[
        Path | None, typer.Option(help="Also write each region's median, ranges and chance of a rise to this file.")
    ] = None,
    report: Report = None,
    regions: Regions = None,
    as_of: AsOf = None,
    horizon: Horizon = 4,
    weekly: Weekly = False,
    cumulative: Cumulative = None,
    method: Annotated[str, typer.Option(help=METHODS)] = "ensemble",
    country: Country = "KR",
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Write 23 quantiles for each region and horizon, in the hubverse format. A screen gets the summary instead."""
    from dolbom.cli import terminal
    from dolbom.tables import to_bytes

    with terminal.command():
        outputs = [*terminal.table_file(out, report), *terminal.table_file(summary)]
        tables = terminal.read({"cases": cases, "flows": flows, "regions": regions}, tz, columns, outputs)
        forecast = dolbom.forecast.outlook(
            tables["cases"],
            tables.get("flows"),
            method=method,
            as_of=as_of,
            horizon=horizon,
            weekly=weekly,
            cumulative=cumulative,
            country=country,
            seed=seed,
        )
        files: dict[Path, str | bytes] = {summary: to_bytes(forecast.summary, summary)} if summary else {}
        if report:
            files[report] = dolbom.report.forecast_page(forecast, tables.get("regions"))
    terminal.deliver(forecast.summary if out is None and sys.stdout.isatty() else forecast.quantiles, out, pages=files)


@app.command()
def backtest(
    cases: Cases,
    flows: Flows = None,
    out: Out = None,
    methods: Annotated[list[str] | None, typer.Option("--method", help=f"{METHODS} Give it again for more.")] = None,
    origins: Annotated[int, typer.Option(help="How many of the latest days or weeks to forecast from.")] = 26,
    report: Report = None,
    as_of: AsOf = None,
    horizon: Horizon = 4,
    weekly: Weekly = False,
    cumulative: Cumulative = None,
    country: Country = "KR",
    cluster: Cluster = None,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Score methods on forecasts from past days, beside the flat baseline."""
    from dolbom.cli import terminal
    from dolbom.forecast.prediction import asking
    from dolbom.forecast.replay import replay, scores

    with terminal.command(cluster):
        tables = terminal.read({"cases": cases, "flows": flows}, tz, columns, terminal.table_file(out, report))
        options = {"horizon": horizon, "weekly": weekly, "cumulative": cumulative, "country": country, "seed": seed}
        record = replay(
            asking(tables["cases"], tables.get("flows"), as_of=as_of, **options), methods or ["ensemble"], origins
        )
        pages = {report: dolbom.report.backtest_page(record)} if report else {}
    terminal.deliver(scores(record), out, pages=pages)
