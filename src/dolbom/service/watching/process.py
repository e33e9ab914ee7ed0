"""The detector's process. Falls and outings come first, and homes get a share of the time that is left."""

import time
from collections import defaultdict
from datetime import datetime, timedelta

import polars as pl
from django.db import close_old_connections
from django.utils import timezone

from dolbom import home, tracks
from dolbom.service.journal import log
from dolbom.service.watching import detector, outages, silence
from dolbom.service.watching.engines import ENGINES
from dolbom.tables import collecting_notes

IDLE_S, BEAT_S, SILENCE_S = 0.3, 10, 60
REST = {"motion": 0, "fixes": 0.25, "events": 3}  # after a turn, in multiples of the time that it took


def run() -> None:
    _warm_up()
    next_at: dict[str, float] = defaultdict(float)
    failing: set[str] = set()
    while True:
        for part in (*ENGINES, "silence", "beat"):
            # A part that keeps failing stops no other, and shows as a missing sign of life.
            if time.monotonic() < next_at[part] or (part == "beat" and failing - {part}):
                continue
            try:
                pause = _do(part)
                failing.discard(part)
            except Exception:
                log.exception("Detection paused")
                close_old_connections()
                failing.add(part)
                pause = 1
            next_at[part] = time.monotonic() + pause
        time.sleep(max(min(next_at[table] for table in ENGINES) - time.monotonic(), 0))


def _do(part: str) -> float:
    """Returns the seconds until it is next done."""
    if part == "silence":
        silence.check(timezone.now())
        return SILENCE_S
    if part == "beat":
        outages.beat("detector", timezone.now())
        return BEAT_S
    began = time.monotonic()
    return min((time.monotonic() - began) * REST[part], 2) if detector.turn(part) else IDLE_S


def _warm_up() -> None:
    """Kernels are compiled on their first use, which should not be somebody's first outing."""
    first = datetime(2025, 1, 1, 9)
    rows = pl.DataFrame({"person": "a", "time": [first + timedelta(minutes=n) for n in range(30)]})
    with collecting_notes():
        tracks.wandering(rows.with_columns(lat=37.5 + pl.int_range(30) / 1e4, lon=127.0))
        home.detect(rows.with_columns(sensor=pl.lit("hall")))
