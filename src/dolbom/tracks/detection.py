"""From fixes to findings. Nothing is raised on the strength of a later fix."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from dolbom import progress
from dolbom.geo import Floats
from dolbom.tables import Frame, encoded, read_together
from dolbom.tables.times import on_clock_of
from dolbom.tracks.order import SAME_MOMENT, in_order, real
from dolbom.tracks.outings import left_zone
from dolbom.tracks.walker import Walker, walkers
from dolbom.tracks.zones import SHAPES, measure
from dolbom.words import phrase

C = pl.col
SAME_PATTERN, SAME_NIGHT = timedelta(minutes=20), timedelta(hours=2)
BATCH = 500_000


class Watch(NamedTuple):
    """The findings, and the fixes behind them with their distances from the zones."""

    findings: pl.DataFrame
    measured: pl.DataFrame


def wandering(fixes: Frame, zones: Frame | None = None, *, until: datetime | None = None) -> pl.DataFrame:
    """Findings of `left_zone` and `wandering`. For someone with no zone, a range is learnt from their earlier days.

    Data is complete `until` then, by default each person's last fix.
    """
    return pl.concat([part.findings for part in _watching(fixes, zones, until)])


def watch(fixes: Frame, zones: Frame | None = None, *, until: datetime | None = None) -> Watch:
    return Watch(*map(pl.concat, zip(*_watching(fixes, zones, until), strict=True)))


def _watching(fixes: Frame, zones: Frame | None, until: datetime | None) -> Iterator[Watch]:
    """A batch of people at a time, to spare memory. The last batch may be empty."""
    tables = read_together(fixes=fixes, zones=zones)
    table = in_order(real(tables["fixes"]))
    last = C("time").max().over("person") if until is None else on_clock_of(table["time"], until)
    table = table if until is None else table.filter(C("time") <= last)
    table = table.remove(SAME_MOMENT)
    everyone = list(walkers(table))
    nobody = table.clear().with_columns(beyond_m=0.0, distance_m=0.0, radius_m=0.0, shape=pl.lit(None, SHAPES))
    parts, rows, size = [nobody], [], 0
    each = progress.track(measure(everyone, tables.get("zones")), phrase("progress.watching"), len(everyone))
    for part, walker in zip(each, everyone, strict=True):
        parts.append(part)
        rows += [*_patterns(walker), *_odd_hours(walker)]
        if (size := size + len(part)) > BATCH:
            yield _batch(parts, rows, last)
            parts, rows, size = [nobody], [], 0
    yield _batch(parts, rows, last)


def _batch(parts: list[pl.DataFrame], rows: list[dict[str, Any]], until: pl.Expr) -> Watch:
    measured = pl.concat(parts, rechunk=True)
    outings = left_zone(measured, until)
    findings = pl.concat([outings, pl.DataFrame(rows, outings.schema)])
    return Watch(findings.sort("person", "raised_at", "kind", "start"), measured)


def _patterns(walker: Walker) -> Iterator[dict[str, Any]]:
    """Scored by the metres walked over the span that they were walked in."""
    from dolbom.tracks import marks, patterns

    for hits in _episodes(walker, patterns.find_at_both_scales(walker.marks), SAME_PATTERN):
        walked = sum(marks.between(walker.marks, i, i + 1) for i in range(int(hits[0, 0]), int(hits[-1, 1])))
        pattern, span = patterns.PATTERNS[np.bincount(hits[:, 2].astype(int)).argmax()], hits[:, 3].max()
        yield _finding(walker, hits, walked / span, pattern, walked_m=round(walked, -1), span_m=round(span, -1))


def _odd_hours(walker: Walker) -> Iterator[dict[str, Any]]:
    """Scored by the distance from home, in units of what still counts as home."""
    from dolbom.tracks import habits

    hour = walker.known.dt.hour().cast(pl.Int64).to_numpy(writable=True)
    for hits in _episodes(walker, habits.odd_hours(walker.marks, walker.days, walker.homes, hour), SAME_NIGHT):
        far, (usual, days) = hits[:, 2].max(), hits[0, 3:].astype(int).tolist()
        yield _finding(walker, hits, far / habits.AT_HOME_M, "odd_hour", far_m=round(far, -1), usual=usual, days=days)


def _episodes(walker: Walker, hits: Floats, within: timedelta) -> list[Floats]:
    """Hits that follow each other closely. Each starts with its first and last marks."""
    seconds = walker.marks[hits[:, 1].astype(int), 0]
    return np.split(hits, 1 + np.flatnonzero(np.diff(seconds) > within.total_seconds())) if len(hits) else []


def _finding(walker: Walker, hits: Floats, score: float, what: str, **facts: object) -> dict[str, Any]:
    start, raised_at, end = (walker.known[int(mark)] for mark in (hits[0, 0], hits[0, 1], hits[-1, 1]))
    _, lat, lon, *_ = walker.marks[int(hits[-1, 1])].round(5).tolist()
    said = phrase(f"reason.{what}", start=f"{start:%m-%d %H:%M}", end=f"{end:%H:%M}", lat=lat, lon=lon, **facts)
    times = {"start": start, "end": end, "raised_at": raised_at}
    return {"person": walker.person, "kind": "wandering", **times, "score": round(score, 2), "reason": encoded(said)}
