"""Episodes as findings, each with a reason that can be checked against the log."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from dolbom.home.routine.homes import Home
from dolbom.home.routine.judging import Judging, Verdict
from dolbom.home.routine.profile import CAUSES, DAY, DEAD, HOUR, NIGHT, OWN, REPEATED, RESTLESS, SILENCE, STUCK
from dolbom.kinds import Cause
from dolbom.tables import FINDINGS, encoded
from dolbom.words import Phrase, phrase

KINDS = {NIGHT: "insomnia", SILENCE: "inactivity", RESTLESS: "agitation"}
OWN_KINDS = {REPEATED: "repetition", DEAD: "device_silent", STUCK: "device_silent"}
STUCK_PAUSE_S = HOUR / 2  # a stuck sensor that has been quiet for this long has stopped


def find(judging: Judging) -> pl.DataFrame:
    return as_table([row for verdict in judging for row in findings(verdict, judging)], judging.zone)


def as_table(rows: list[dict[str, Any]], zone: str) -> pl.DataFrame:
    table = pl.DataFrame([row | {"reason": encoded(row["reason"])} for row in rows], FINDINGS.schema(zone))
    return table.sort("person", "raised_at", "kind", "start", "reason")


def findings(verdict: Verdict, judging: Judging) -> Iterator[dict[str, Any]]:
    """The score is how far the behaviour went, in limits."""
    for episode in verdict.episodes:
        which, zone = int(episode["which"]), ZoneInfo(judging.zone)
        start, end, raised_at = (datetime.fromtimestamp(episode[name], zone) for name in ("start", "end", "raised"))
        kind = KINDS.get(which) or OWN_KINDS[(which - OWN) % CAUSES]
        cause = _cause(which) if kind == "device_silent" else None
        reason = _reason(kind, cause, episode, verdict.home, zone)
        if episode["learning"]:
            reason = phrase("reason.cautious", what=reason, day=int(episode["days"]) + 1)
        times = {"start": start, "end": end, "raised_at": raised_at}
        yield {
            "person": verdict.home.person,
            "kind": kind,
            **times,
            "score": round(episode["score"], 2),
            "reason": reason,
            "ongoing": _is_ongoing(kind, cause, episode, verdict.home),
            "cause": cause,
        }


def _cause(which: int) -> Cause:
    sensor, fault = divmod(which - OWN, CAUSES)
    if fault == STUCK:
        return Cause.STUCK_SENSOR
    return Cause.DEAD_SENSOR if sensor else Cause.DEAD_HUB


def _is_ongoing(kind: str, cause: Cause | None, episode: np.void, home: Home) -> bool | None:
    """Whether a silence or a fault had not ended by the end of the log. None for the other kinds."""
    if kind == "inactivity":
        # Stillness is no longer counted once the devices fail, but only movement ends it.
        return bool(home.profile.home["moved"][0] < episode["end"])
    if cause is None:
        return None
    latest = home.profile.episodes[int(episode["which"])]
    still_open = bool(latest["open"] and latest["raised"] == episode["raised"])
    if cause == Cause.STUCK_SENSOR:  # its episode closes only when it next fires, which may be never
        return still_open and bool(home.until - episode["end"] <= STUCK_PAUSE_S)
    return still_open


def _reason(kind: str, cause: Cause | None, episode: np.void, home: Home, zone: ZoneInfo) -> Phrase:
    names, place = ("", *home.profile.names), (int(episode["which"]) - OWN) // CAUSES
    start, end, usual = float(episode["start"]), float(episode["end"]), round(episode["usual"])
    if kind in ("inactivity", "device_silent"):
        span = _span(start, end, zone) | {"hours": round((end - start) / HOUR, 1)}
        if kind == "inactivity":
            return phrase("reason.inactivity", **span, sensor=names[episode["last"]], usual=usual)
        return phrase(f"reason.{cause}", **span, sensor=names[place])
    times = home.rows.times
    if len(times) and start < home.resumed and start < times[0]:  # these rows begin after the episode did
        start = times[0]
    rows = home.rows.at(slice(np.searchsorted(times, start // 60 * 60), np.searchsorted(times, end, "right")))
    counts = np.bincount(rows.sensors, rows.counts.clip(0), len(names)).round().astype(int)
    if kind == "repetition":
        return phrase(
            "reason.repetition", **_span(start, end, zone), sensor=names[place], count=int(counts[place]), usual=usual
        )
    busiest = sorted((-count, name) for name, count in zip(names, counts.tolist(), strict=True) if count)[:3]
    sensors = [phrase("reason.sensor_count", sensor=name, count=-count) for count, name in busiest]
    return phrase("reason.insomnia", **_span(start, end, zone), count=int(counts.sum()), usual=usual, sensors=sensors)


def _span(start: float, end: float, zone: ZoneInfo) -> dict[str, object]:
    first, last = (datetime.fromtimestamp(moment, zone) for moment in (start, end))
    return {"start": f"{first:%m-%d %H:%M}", "end": f"{last:%H:%M}" if end - start < DAY else f"{last:%m-%d %H:%M}"}
