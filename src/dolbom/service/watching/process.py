"""The detector's process. Each engine has a thread, so that no home's backlog holds up a fall or an outing."""

import gc
import sys
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

import polars as pl
from django.db import close_old_connections

from dolbom import home, tracks
from dolbom.service import clock
from dolbom.service.journal import log
from dolbom.service.watching import detector, mass_outages, outages, silence
from dolbom.tables import collecting_notes

BEAT_S = 10
SILENCE_EVERY_S = 10
STUCK_S = 300  # a part that has not finished a turn for so long is failing or hanging
IDLE_S = {"motion": 0.1, "fixes": 0.1, "events": 0.3}
REST = {"motion": 0, "fixes": 0.1, "events": 3}  # after a turn, in multiples of the time that it took
LONGEST_REST_S = 2


def run() -> None:
    sys.setswitchinterval(0.001)
    _warm_up()
    gc.freeze()
    parts: dict[str, Callable[[], float]] = {table: partial(_judge, table) for table in IDLE_S}
    parts["silence"] = _check_silence
    finished = dict.fromkeys(parts, time.monotonic())  # when each last did its work without a fault
    failing: set[str] = set()

    def repeat(name: str) -> None:
        while True:
            try:
                pause = parts[name]()
                finished[name] = time.monotonic()
                failing.discard(name)
            except Exception:
                log.exception("Detection paused")
                close_old_connections()
                failing.add(name)
                pause = 1
            time.sleep(pause)

    threads = [threading.Thread(target=repeat, args=(name,), name=name, daemon=True) for name in parts]
    for thread in threads:
        thread.start()
    # A part that keeps failing stops no other, and shows as a missing sign of life.
    while all(thread.is_alive() for thread in threads):
        if not failing and time.monotonic() - min(finished.values()) < STUCK_S:
            _beat()
        time.sleep(1 if failing else BEAT_S)


def _judge(table: str) -> float:
    """Returns the seconds until the next turn."""
    began = time.monotonic()
    if not detector.turn(table):
        return IDLE_S[table]
    return min((time.monotonic() - began) * REST[table], LONGEST_REST_S)


def _check_silence() -> float:
    now = clock.now()  # one moment for both, so that no crowd is judged singly before it is judged together
    mass_outages.check(now)
    silence.check(now)
    return SILENCE_EVERY_S


def _beat() -> None:
    try:
        outages.beat("detector", clock.now())
    except Exception:
        log.exception("Detection paused")
        close_old_connections()


def _warm_up() -> None:
    """Kernels are compiled on their first use, which should not be somebody's first fall or outing."""
    first = datetime(2025, 1, 1, 9)
    rows = pl.DataFrame({"person": "a", "time": [first + timedelta(minutes=n) for n in range(30)]})
    samples = pl.DataFrame({"person": "a", "time": [first + timedelta(seconds=n / 50) for n in range(1500)]})
    impact = pl.when(pl.int_range(pl.len()).is_between(750, 755)).then(4.0).otherwise(1.0)
    with collecting_notes():
        tracks.wandering(rows.with_columns(lat=37.5 + pl.int_range(30) / 1e4, lon=127.0))
        home.detect(rows.with_columns(sensor=pl.lit("hall")))
        home.falls(samples.with_columns(x=pl.int_range(pl.len()).sin() / 50, y=0.0, z=impact))
