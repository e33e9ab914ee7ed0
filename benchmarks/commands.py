"""`dolbom --help`, and the demo on its first and later runs, with peak memory. Needs Linux.

uv run python benchmarks/commands.py
"""

import tempfile

from timing import run, show

show("--help", [run("--help") for _ in range(21)])
with tempfile.TemporaryDirectory() as scratch:
    # Empty caches, of Python's bytecode too, as after a fresh install.
    caches = {name: f"{scratch}/{name}" for name in ("XDG_CACHE_HOME", "PYTHONPYCACHEPREFIX", "NUMBA_CACHE_DIR")}
    demo = ["demo", f"{scratch}/town", "--no-serve"]
    show("demo, first run", [run(*demo, **caches)])
    show("demo, later runs", [run(*demo, **caches) for _ in range(3)])
    show("demo, 20,000 residents", [run(*demo, "--residents", "20000", **caches)])
