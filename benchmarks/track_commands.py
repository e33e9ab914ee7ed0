"""The time and peak memory of the tracks commands, on a day and on ten million fixes. Needs Linux.

uv run python benchmarks/track_commands.py GEOLIFE.csv.gz
"""

import multiprocessing
import sys
import tempfile

from timing import run, show

FILES = ("the median day", "the fullest day", "a million", "ten million")


def write_files(source, folder):
    import polars as pl

    import dolbom

    fixes = dolbom.read(source, "fixes", tz="Asia/Shanghai")
    days = sorted((day for _, day in fixes.group_by("person", pl.col("time").dt.date())), key=len)
    many = (pl.concat(fixes.with_columns(pl.col("person") + f"-{n}") for n in range(count)) for count in (3, 29))
    for name, table in zip(FILES, [days[len(days) // 2], days[-1], *many], strict=True):
        print(f"{name}: {len(table):,} fixes")
        dolbom.write(table, f"{folder}/{name}.csv")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # In a process of its own, since a child's peak memory starts from its parent's.
        writer = multiprocessing.Process(target=write_files, args=(sys.argv[1], scratch))
        writer.start()
        writer.join()
        for name in FILES:
            for command in ("clean", "stays", "wandering"):
                words = "tracks", command, f"{scratch}/{name}.csv", "-o", f"{scratch}/out.csv"
                show(f"tracks {command}, {name}", [run(*words) for _ in range(5)])
