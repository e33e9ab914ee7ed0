from pathlib import Path
from typing import Annotated, Literal

import typer

import dolbom
from dolbom.cli.options import SEOUL, Columns, Disease, Lang, Out, OutFolder, People, Seed, Tz

app = typer.Typer(help="Score the infection risk of people and places.")


@app.command()
def score(
    people: People,
    places: Annotated[Path, typer.Option(help="The places table.")],
    visits: Annotated[Path, typer.Option(help="The visits table.")],
    on: Annotated[str, typer.Option(metavar="DATE", help="The day. Nothing after it is used.")],
    out: OutFolder,
    infections: Annotated[Path | None, typer.Option(help="The infections table, if not part of people.")] = None,
    disease: Disease = None,
    average: Annotated[Literal["all", "affected"], typer.Option(help="Whose severity a place's GSR averages.")] = "all",
    k: Annotated[int, typer.Option("-k", help="How many clusters.")] = 5,
    tz: Tz = SEOUL,
    columns: Columns = None,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Write people.csv and places.csv, with each one's scores, cluster and reason."""
    from dolbom.cli import terminal
    from dolbom.tables import in_words, refuse, to_bytes, write_files
    from dolbom.words import phrase

    with terminal.command():
        paths = [out / "people.csv", out / "places.csv"]
        # A centre's own lists go by these names too.
        for path in paths:
            if path.is_file() and b"exposure,cluster,reason" not in path.read_bytes().partition(b"\n")[0]:
                refuse(phrase("bad.exists"), str(path))
        sources = {"people": people, "places": places, "visits": visits, "infections": infections}
        tables = terminal.read(sources, tz, columns, paths)
        scores = dolbom.risk.score(
            tables["people"],
            tables["places"],
            tables["visits"],
            infections=tables.get("infections"),
            on=on,
            disease=disease,
            settings=dolbom.risk.Settings(average=average, clusters=k),
            seed=seed,
        )
        write_files({path: to_bytes(in_words(table), path) for path, table in zip(paths, scores, strict=True)})


@app.command()
def cluster(
    table: Annotated[Path, typer.Argument(help="Any table.")],
    features: Annotated[list[str], typer.Option("--feature", metavar="COLUMN=WEIGHT", help="A column and its weight.")],
    out: Out = None,
    k: Annotated[int, typer.Option("-k", help="How many clusters.")] = 5,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    """Add a cluster to each row, from weighted columns. Cluster 1 is the safest."""
    from dolbom.cli import terminal
    from dolbom.tables import Reader, refuse
    from dolbom.words import phrase

    with terminal.command():
        terminal.spare([table], terminal.table_file(out))
        try:
            weights = {name: float(weight) for name, weight in terminal.pairs(features, "--feature").items()}
        except ValueError:
            refuse(phrase("bad.weights"), "--feature")
        clustered = dolbom.risk.cluster(Reader().undeclared(table, list(weights)), weights, k=k, seed=seed)
    terminal.deliver(clustered, out, worded=True)
