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
REST = {"motion": 0, "fixes": 1, "events": 3}  # after a turn, in multiples of the time that it took


def run() -> None:
    _warm_up()
    next_at: dict[str, float] = defaultdict(float)
    while True:
        try:
            worked = False
            for table in ENGINES:
                if (began := time.monotonic()) >= next_at[table] and detector.turn(table):
                    worked, took = True, time.monotonic() - began
                    next_at[table] = began + took + min(took * REST[table], 2)
            if time.monotonic() >= next_at["silence"]:
                next_at["silence"] = time.monotonic() + SILENCE_S
                silence.check(timezone.now())
            if time.monotonic() >= next_at["beat"]:
                outages.beat("detector", timezone.now())
                next_at["beat"] = time.monotonic() + BEAT_S
            time.sleep(0 if worked else IDLE_S)
        except Exception:
            log.exception("Detection paused")
            close_old_connections()
            time.sleep(1)


def _warm_up() -> None:
    """Kernels are compiled on their first use, which should not be somebody's first outing."""
    first = datetime(2025, 1, 1, 9)
    rows = pl.DataFrame({"person": "a", "time": [first + timedelta(minutes=n) for n in range(30)]})
    with collecting_notes():
        tracks.wandering(rows.with_columns(lat=37.5 + pl.int_range(30) / 1e4, lon=127.0))
        home.detect(rows.with_columns(sensor=pl.lit("hall")))
