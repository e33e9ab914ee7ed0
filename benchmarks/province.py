"""A province's brief: time and peak memory on one machine, two Dask workers against one, and a sizing from the rates.

    uv run python benchmarks/province.py [SHARE]

SHARE scales the 100,000 residents, as in 0.1. Run it on an idle machine with two cores or more. Needs Linux.
"""

import logging
import multiprocessing
import resource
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


def commands_cpu():
    """Of the commands that have ended, and of the scheduler, which runs in this process."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + time.process_time()


def on_workers(count, folder, small, out):
    """The brief's seconds, and the CPU seconds of the command and the workers. A small brief first loads libraries."""
    from distributed import Client, LocalCluster

    one_thread = {"threads_per_worker": 1, "env": {"POLARS_MAX_THREADS": "1"}, "memory_limit": 0}
    quiet = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=count, **one_thread, **quiet) as cluster, Client(cluster) as client:
        run("brief", small, "-o", out, "--cluster", cluster.scheduler_address)
        own, shared = commands_cpu(), sum(client.run(time.process_time).values())
        seconds, _ = run("brief", folder, "-o", out, "--cluster", cluster.scheduler_address)
        return seconds, commands_cpu() - own, sum(client.run(time.process_time).values()) - shared


def main(share=1.0):
    with tempfile.TemporaryDirectory() as temporary:
        folder, fifth, small, out = (Path(temporary, name) for name in ("province", "fifth", "small", "out"))
        began, residents = time.perf_counter(), round(RESIDENTS * share)
        rows = ", ".join(f"{count:,} {name}" for name, count in made(folder, share).items())
        made(fifth, share / 5)
        made(small, 0.005)
        run("brief", small, "-o", out)  # compiles the kernels
        print(f"{residents:,} residents, {DAYS} days: {rows}. Made in {time.perf_counter() - began:.0f} s\n")

        print("| Measured | Figure | Target |\n|---|---|---|")
        less = run("brief", fifth, "-o", out)
        print(f"| Without Dask, a fifth of the residents | {less[0]:.0f} s, {less[1]:.2f} GiB | |")
        alone, listed = run("brief", folder, "-o", out), (out / "attention.csv").read_bytes()
        print(f"| Without Dask | {alone[0]:.0f} s, {alone[1]:.2f} GiB | {MOST_S} s, {MOST_GIB} GiB |", flush=True)
        timed = []
        for count, name in enumerate(("One worker", "Two workers"), 1):
            timed.append(on_workers(count, folder, small, out))
            if (out / "attention.csv").read_bytes() != listed:
                sys.exit(f"{name}: the list differs")
            figure = "{:.0f} s. CPU: {:.0f} s in the command and scheduler, {:.0f} s on workers".format(*timed[-1])
            print(f"| {name} of one thread, with the same list | {figure} | |", flush=True)
        print(f"| Two workers against one | {timed[0][0] / timed[1][0]:.2f}x | {LEAST_SPEEDUP}x |")

    _, own, shared = timed[1]
    print("\n| Estimate | Residents | Without Dask | 4 workers | 16 workers |\n|---|---|---|---|---|")
    for name, size in SIZES.items():
        scale = size / residents
        seconds = alone[0] + max(alone[0] - less[0], 0) * (scale - 1) / 0.8
        on = " | ".join(f"{scale * (own + shared / count) / 60:.0f} min" for count in (4, 16))
        print(f"| {name} | {size:,} | {seconds / 60:.0f} min | {on} |")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
