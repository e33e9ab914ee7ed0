"""`dolbom --help`, and the demo on its first and later runs, with peak memory. Needs Linux.

uv run python benchmarks/commands.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DOLBOM = Path(sys.executable).with_name("dolbom")


def run(*words, **environment):
    """Seconds, and peak memory in GiB."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen([DOLBOM, *words], env=os.environ | environment, **quiet).pid, 0)
    if status:
        sys.exit(f"dolbom {words} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 2**20


def show(name, runs):
    seconds, memory = zip(*runs, strict=True)
    print(f"{name}: {statistics.median(seconds):.2f} s, {max(memory):.2f} GiB", flush=True)


show("--help", [run("--help") for _ in range(21)])
with tempfile.TemporaryDirectory() as scratch:
    # Empty caches, of Python's bytecode too, as after a fresh install.
    caches = {name: f"{scratch}/{name}" for name in ("XDG_CACHE_HOME", "PYTHONPYCACHEPREFIX")}
    demo = ["demo", f"{scratch}/town", "--no-serve"]
    show("demo, first run", [run(*demo, **caches)])
    show("demo, later runs", [run(*demo, **caches) for _ in range(3)])
    show("demo, 20,000 residents", [run(*demo, "--residents", "20000", **caches)])
