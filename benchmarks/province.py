"""A province's brief: time and peak memory on one machine, two Dask workers against one, and a sizing from the rates.

    uv run python benchmarks/province.py [SHARE]

SHARE scales the 100,000 residents, as in 0.1. Run it on an idle machine with two cores or more. Needs Linux.
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from pathlib import Path

from timing import run

RESIDENTS, HOMES, WALKERS, DAYS = 100_000, 5_000, 1_000, 30
MOST_S, MOST_GIB, LEAST_SPEEDUP = 300, 4, 1.6
SIZES = {"A province": 1_000_000, "The country": 10_000_000}
DISTINCT_HOMES, DISTINCT_WALKERS = 50, 25


def write_province(folder, share):
    """The town's tables, and logs as a server exports them: a Parquet file a day, with everyone mixed by time.

    The logs are those of a few synthetic people, repeated under others' ids, since making each would take too long.
    """
    import polars as pl

    from dolbom.town import homes, outbreak, plan, residents, walks

    people = residents.residents(round(RESIDENTS * share), 0)
    ids, sensed, tracked = people["person"], round(HOMES * share), round(WALKERS * share)
    walks.DAYS = DAYS
    at_home, outside = homes.homes(ids[:DISTINCT_HOMES], 0).tables, walks.walks(people[:DISTINCT_WALKERS], 0).tables

    def repeated(rows, theirs, distinct):
        copies = pl.DataFrame({"copy": theirs, "person": ids.gather([n % distinct for n in range(len(theirs))])})
        return rows.join(copies, "person", maintain_order="left").with_columns(person="copy").drop("copy")

    tables = {"people": people, "zones": repeated(outside["zones"], ids[-tracked:], DISTINCT_WALKERS)}
    for part in (outbreak.outbreak(people, 0), outbreak.epidemic(0), residents.welfare(people, 0)):
        tables |= part.tables
    for name, table in tables.items():
        table.write_parquet(folder / f"{name}.parquet")
    logs = {name: (rows, ids[:sensed], DISTINCT_HOMES) for name, rows in at_home.items()}
    logs["fixes"], counts = (outside["fixes"], ids[-tracked:], DISTINCT_WALKERS), {}
    for name, (rows, theirs, distinct) in logs.items():
        (folder / name).mkdir()
        for day in (plan.LAST_DAY - timedelta(ago) for ago in range(DAYS)):
            table = repeated(rows.filter(pl.col("time").dt.date() == day).sort("time"), theirs, distinct)
            table.write_parquet(folder / name / f"{day}.parquet", compression="snappy")
            counts[name] = counts.get(name, 0) + len(table)
    return counts


def made(folder, share):
    """In a process of its own, since a command's peak memory starts from that of the process that starts it."""
    folder.mkdir()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(write_province, folder, share).result()


def on_workers(count, folder, small, out):
    """The brief's seconds, and the workers' busy seconds. A small brief first loads their libraries."""
    from distributed import Client, LocalCluster

    one_thread = {"threads_per_worker": 1, "env": {"POLARS_MAX_THREADS": "1"}, "memory_limit": 0}
    quiet = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": "error"}
    with LocalCluster(n_workers=count, **one_thread, **quiet) as cluster, Client(cluster) as client:
        run("brief", small, "-o", out, "--cluster", cluster.scheduler_address)
        before = sum(client.run(time.process_time).values())
        seconds, _ = run("brief", folder, "-o", out, "--cluster", cluster.scheduler_address)
        return seconds, sum(client.run(time.process_time).values()) - before


def main(share=1.0):
    with tempfile.TemporaryDirectory() as temporary:
        folder, small, out = (Path(temporary, name) for name in ("province", "small", "out"))
        began, residents = time.perf_counter(), round(RESIDENTS * share)
        counts = made(folder, share)
        made(small, 0.005)
        run("brief", small, "-o", out)  # compiles the kernels
        rows = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        print(
            f"{residents:,} residents, {DAYS} days: {rows}. Made in {time.perf_counter() - began:.0f} s\n", flush=True
        )

        alone, memory = run("brief", folder, "-o", out)
        listed = (out / "attention.csv").read_bytes()
        print("| Measured | Figure | Target |\n|---|---|---|")
        print(f"| Without Dask | {alone:.0f} s, {memory:.2f} GiB | {MOST_S} s, {MOST_GIB} GiB |", flush=True)
        timed = {}
        for count in (1, 2):
            timed[count] = on_workers(count, folder, small, out)
            if (out / "attention.csv").read_bytes() != listed:
                sys.exit(f"the list from {count} workers differs")
            print(f"| {count} of one thread | {timed[count][0]:.0f} s, the same list | |", flush=True)
        (one, shared), (two, _) = timed[1], timed[2]
        print(f"| Two workers against one | {one / two:.2f}x | {LEAST_SPEEDUP}x |")

    own = max(one - shared, 0)
    print(f"\nOf the run with one worker, {shared:.0f} s can be shared out and {own:.0f} s cannot.\n")
    print("| Estimate | Residents | Without Dask | 4 workers | 16 workers | Memory of the command, at most |")
    print("|---|---|---|---|---|---|")
    for name, size in SIZES.items():
        scale = size / residents
        minutes = [f"{scale * seconds / 60:.0f} min" for seconds in (alone, own + shared / 4, own + shared / 16)]
        print(f"| {name} | {size:,} | {' | '.join(minutes)} | {scale * memory:.0f} GiB |")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
