"""Reading and validating `events`, beside `pandas.read_csv` with date parsing.

    uv run python benchmarks/reading.py

Each reading is timed in a new process, after its imports, and the readers take turns.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

ROWS, RUNS = 5_000_000, 7
READERS = {
    "dolbom": ("from dolbom import read", "read(path, 'events')"),
    "pandas": ("import pandas", "pandas.read_csv(path, parse_dates=['time'])"),
    "pandas without PyArrow": (
        "sys.modules['pyarrow'] = None; import pandas",
        "pandas.read_csv(path, parse_dates=['time'])",
    ),
}
FORMS = {
    "local times, English sensors": ("%Y-%m-%d %H:%M:%S", ["bedroom", "kitchen", "bathroom", "front-door", "fridge"]),
    "local times, Korean sensors": ("%Y-%m-%d %H:%M:%S", ["안방", "주방", "화장실", "현관", "냉장고"]),
    "times with an offset": ("%Y-%m-%dT%H:%M:%S+09:00", ["안방", "주방", "화장실", "현관", "냉장고"]),
}


def write_events(path, rows, pattern, sensors):
    """A thousand homes over 60 days, in order of time."""
    rng = np.random.default_rng(0)
    seconds = 1_790_000_000 + np.sort(rng.integers(60 * 86400, size=rows))
    pl.LazyFrame(
        {
            "person": pl.Series([f"H-{n:04}" for n in range(1000)])[rng.integers(1000, size=rows)],
            "time": pl.Series(seconds * 1000).cast(pl.Datetime("ms")),
            "sensor": pl.Series(sensors)[rng.integers(len(sensors), size=rows)],
        }
    ).sink_csv(path, datetime_format=pattern)


def seconds(reader, path):
    imports, call = READERS[reader]
    code = f"import sys, time; {imports}; path = sys.argv[1]; t = time.perf_counter(); table = {call}"
    command = [sys.executable, "-c", f"{code}; print(time.perf_counter() - t)", path]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def medians(readers, path, runs):
    turns = [[seconds(reader, path) for reader in readers] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


with tempfile.TemporaryDirectory() as scratch:
    file = Path(scratch) / "events.csv"
    for form, recipe in FORMS.items():
        write_events(file, ROWS, *recipe)
        ours, *peers = medians(READERS, file, RUNS)
        print(f"{form}: dolbom {ours:.2f} s")
        for peer, theirs in zip(list(READERS)[1:], peers, strict=True):
            print(f"  {peer}: {theirs:.2f} s, {theirs / ours:.1f} times as long", flush=True)
        if "Korean" in form:
            write_events(file, 10 * ROWS, *recipe)
            (large,) = medians(["dolbom"], file, 3)
            print(f"  ten times the rows: dolbom {large:.2f} s, {large / ours:.1f} times as long", flush=True)
