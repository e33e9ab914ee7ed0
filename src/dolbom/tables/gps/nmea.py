"""NMEA 0183. The RMC and GGA sentences of one moment are one fix, and all times are UTC."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import polars as pl

from dolbom.tables.limits import within
from dolbom.tables.problems import Problem, note, refuse
from dolbom.words import phrase

C = pl.col
DAY_US = timedelta(days=1) // timedelta(microseconds=1)
# A sentence may come this late. A clock that goes back further has passed midnight.
LATE_US = 60_000_000
COLUMNS = pl.Schema({"clock": pl.Time(), "dated": pl.Datetime("us", "UTC"), "lat": pl.Float64(), "lon": pl.Float64()})


def points(data: bytes, path: Path) -> pl.DataFrame:
    within("rows", data.count(b"$"), path.name)
    if not re.search(rb"\$[A-Z]{5},", data):
        refuse(phrase("bad.damaged", format="NMEA"), path.name)
    rows, void = [], 0
    for moment in _moments(data, path.name):
        fixes = [moment[kind] for kind in ("RMC", "GGA") if kind in moment]
        if not all(map(_is_valid, fixes)):
            void += 1
        elif isinstance(clock := next(iter(moment.values())).time, time):
            position = (fixes[0].lat, fixes[0].lon) if fixes else (None, None)
            rows.append((clock, _dated(moment, clock), *position))
    if void:
        note(Problem(phrase("note.void_fixes", count=void), path.name))
    cells = pl.DataFrame(rows, COLUMNS, orient="row")
    if cells["lat"].count() and not cells["dated"].count():
        refuse(phrase("bad.nmea_date"), path.name)
    # GGA has no date, so it is counted on from the last sentence that had one, or back from the first.
    steps = (C("clock").cast(pl.Int64) // 1000).diff().fill_null(0)
    elapsed = ((steps + LATE_US) % DAY_US - LATE_US).cum_sum().cast(pl.Duration("us"))
    instants = (C("dated") - elapsed).forward_fill().backward_fill() + elapsed
    timed = cells.select(instants.alias("time"), "lat", "lon").drop_nulls("lat")
    return timed.unique("time", keep="first", maintain_order=True)  # a moment's sentences may have come apart


def _moments(data: bytes, source: str) -> Iterator[dict[str, Any]]:
    """Runs of sentences that have one time, each by its kind. ZDA gives the date where there is no RMC."""
    from pynmeagps import NMEAMessageError, NMEAParseError, NMEAReader, NMEATypeError

    kinds = b"GGA|RMC" if b"RMC," in data else b"GGA|ZDA"
    moment: dict[str, Any] = {}
    damaged = 0
    for match in re.finditer(rb"\$[A-OQ-Z][A-Z](?:%s),[^$*\r\n]*(?:\*\w\w)?" % kinds, data):
        try:
            sentence = NMEAReader.parse(match[0])
        except (NMEAMessageError, NMEAParseError, NMEATypeError):
            sentence = None
        if not hasattr(sentence, "time"):
            damaged += 1
            continue
        if moment and (sentence.msgID in moment or sentence.time != next(iter(moment.values())).time):
            yield moment
            moment = {}
        moment[sentence.msgID] = sentence
    if moment:
        yield moment
    if damaged:
        note(Problem(phrase("note.damaged_lines", count=damaged), source))


def _is_valid(fix: Any) -> bool:
    fields = vars(fix)
    locked = fields.get("status") == "A" or fields.get("quality")
    placed = all(isinstance(fields.get(name), float) for name in ("lat", "lon")) and fields["NS"] and fields.get("EW")
    return bool(locked and placed and isinstance(fix.time, time))


def _dated(moment: dict[str, Any], clock: time) -> datetime | None:
    day = getattr(moment.get("RMC"), "date", None)
    if getattr(zda := moment.get("ZDA"), "year", None) and zda:
        day = date(zda.year, zda.month, zda.day)
    return datetime.combine(day, clock, UTC) if day else None
