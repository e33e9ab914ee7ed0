"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from dolbom.words import chosen_language


def _choose(lang: Literal["ko", "en"] | None) -> None:
    if lang:
        chosen_language.set(lang)


Lang = Annotated[
    Literal["ko", "en"] | None,
    typer.Option(callback=_choose, help="Language of reasons and messages. Default: the system's."),
]
Out = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="A .csv, .xlsx, .parquet or .json file. Default: standard output."),
]
OutFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
Tz = Annotated[str, typer.Option(help="The local time zone, in which times with no zone are read.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME=HEADER", help="A column's header in your file, as in time=측정시각."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Equal input and seed give equal output.")]
Until = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="The time up to which the data is complete. Default: each person's last row."),
]
Method = Annotated[str, typer.Option(help="The model to use.")]
Autoencoder = Annotated[str, typer.Option(help="For ae-lstm: single, stacked or denoising.")]
Diseases = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="covid-19, influenza, measles, norovirus or one of --settings. Give it again to follow another. "
        "Default: the current ones in the data, or else covid-19.",
    ),
]
RiskSettings = Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Your own risk factors and diseases.")]
Cumulative = Annotated[
    bool | None,
    typer.Option("--cumulative/--no-cumulative", help="Whether case counts are running totals.", show_default=False),
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Share out the work: a Dask scheduler's tls://HOST:PORT, or local."),
]
People = Annotated[Path, typer.Option(help="The people table.")]
Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The server's data folder. Default: DOLBOM_DATA, or else one in your profile."),
]
SEOUL = "Asia/Seoul"
