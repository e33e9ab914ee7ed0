"""From events to findings: who has learnt enough, which logs make one episode, and how it compares with the usual."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl

from dolbom import progress
from dolbom.home.paper.log import DAY, KINDS, MINUTE, Ints, Log
from dolbom.home.paper.settings import LANES, Settings
from dolbom.tables import FINDINGS, encoded, note_count
from dolbom.words import phrase

C = pl.col
SAME_EPISODE = 60 * MINUTE
USUAL_DAYS, LEEWAY = 28, 30 * MINUTE  # nobody keeps to the minute, so the usual count is over a wider span
NEW_DAYS = 14  # a week of bad nights must not become the usual
COHORT = 8  # the most homes that a thread holds encoded at once


def find(
    table: pl.DataFrame, *, learn_days: int, settings: Settings, seed: int, normal_days: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Findings in the `activity` of homes, after each one's first `learn_days` days with events.

    `normal_days` (person, date) are learnt as normal, whatever was found or labelled on them.
    A finding's score is its count of events over the most that is usual at that time of day, each plus one.
    """
    homes = table.partition_by("person")
    ready = sorted((home for home in homes if home["time"].dt.date().n_unique() > learn_days), key=len, reverse=True)
    note_count("note.still_learning", len(homes) - len(ready), days=learn_days)
    marked = {} if normal_days is None else dict(normal_days.group_by("person").agg(C("date").dt.epoch("d")).rows())

    def findings(cohort: list[pl.DataFrame]) -> list[dict[str, Any]]:
        from dolbom.home.paper.ae_lstm import Resident, label_logs

        residents = [Resident.of(home, learn_days, marked.get(home["person"][0], ())) for home in cohort]
        return [
            _finding(home, resident.log, kind, *logs)
            for home, resident, named in zip(cohort, residents, label_logs(residents, settings, seed), strict=True)
            for n, kind in enumerate(KINDS[1:], 1)
            for logs in _episodes(
                resident.log.clock, resident.learning + settings.group * np.flatnonzero(named == n), settings.group
            )
        ]

    threads = min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1, 8)
    size = min(LANES * (len(ready) // (LANES * threads) or 1), COHORT)
    cohorts = [ready[at : at + size] for at in range(0, len(ready), size)]
    with ThreadPoolExecutor(threads) as pool:
        each = progress.track(pool.map(findings, cohorts), phrase("progress.homes"), len(cohorts))
        rows = [row for found in each for row in found]
    schema = FINDINGS.schema("UTC") | dict.fromkeys(("start", "end", "raised_at"), table["time"].dtype)
    return pl.DataFrame(rows, schema).sort("person", "raised_at", "kind")


def _episodes(clock: Ints, firsts: Ints, size: int) -> list[tuple[int, int, int]]:
    """Groups of logs that follow each other closely, as the positions of their first, raising and last logs."""
    episodes: list[tuple[int, int, int]] = []
    for first in firsts.tolist():
        # A group can straddle a long quiet, such as going to bed and getting up. Its larger part is what happened.
        logs = np.arange(first, first + size)
        body = max(reversed(np.split(logs, 1 + np.flatnonzero(np.diff(clock[logs]) > SAME_EPISODE))), key=len)
        if episodes and clock[body[0]] - clock[episodes[-1][2]] <= SAME_EPISODE:
            episodes[-1] = (*episodes[-1][:2], int(body[-1]))
        else:
            episodes.append((int(body[0]), int(logs[-1]), int(body[-1])))
    return episodes


def _finding(home: pl.DataFrame, log: Log, kind: str, first: int, raised: int, last: int) -> dict[str, Any]:
    """The reason sums the log between two clock times, so that it can be checked there. A row with no count is one."""
    clock, counts = log.clock, np.nan_to_num(log.count, nan=1)
    low, high = clock[first] // MINUTE * MINUTE, clock[last] // MINUTE * MINUTE + MINUTE
    during = home.filter((clock >= low) & (clock < high)).group_by("sensor").agg(C("count").fill_null(1).sum().round())
    busiest = [(name, int(times)) for name, times in during.sort(-C("count"), "sensor").rows()]
    past = np.argsort(clock[:first], kind="stable")  # a local clock can be put back
    if kind == "repetition":
        busiest = busiest[:1]
        past = past[(home["sensor"] == busiest[0][0]).to_numpy()[past]]
    count = sum(times for _, times in busiest)
    days_back = low // DAY - np.unique(clock[:first] // DAY)
    earlier = days_back[days_back > 0]
    back = DAY * earlier[: max(len(earlier) - NEW_DAYS, NEW_DAYS)][-USUAL_DAYS:]
    edges = np.searchsorted(clock[past], [low - LEEWAY - back, high + LEEWAY - back])
    usual = np.diff(np.r_[0, counts[past].cumsum()][edges], axis=0)[0]
    least, most = map(round, np.quantile(usual, [0.1, 0.9], method="nearest").tolist()) if len(usual) else (0, 0)
    start, end = home["time"][first], home["time"][last]
    said = phrase(
        f"reason.{kind}",
        start=f"{start:%m-%d %H:%M}",
        end=f"{end:%H:%M}",
        count=count,
        usual=f"{least}–{most}" if least < most else most,
        sensor=busiest[0][0],
        sensors=[phrase("reason.sensor_count", sensor=name, count=times) for name, times in busiest[:3]],
    )
    return {
        "person": home["person"][0],
        "kind": kind,
        "start": start,
        "end": end,
        "raised_at": home["time"][raised],
        "score": round((count + 1) / (most + 1), 2),
        "reason": encoded(said),
    }
