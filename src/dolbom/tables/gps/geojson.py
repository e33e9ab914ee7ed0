"""GeoJSON (RFC 7946). A line's times are in `coordinateProperties`, or in the older `coordTimes` or `times`."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from dolbom.tables.documents import Record
from dolbom.tables.gps import shapes
from dolbom.tables.problems import Problem, note, refuse
from dolbom.tables.schema import spelling
from dolbom.tables.vocabulary import TIME
from dolbom.words import phrase

LINES = ("LineString", "MultiLineString", "MultiPoint")


def recognises(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else document
    return isinstance(first, dict) and any(
        first.get("type") == kind and member in first
        for kind, member in (("FeatureCollection", "features"), ("Feature", "geometry"))
    )


def _parts(document: Any) -> Iterator[tuple[str | None, Any, Record]]:
    """Each feature's type of geometry, coordinates and properties."""
    for member in document if isinstance(document, list) else [document]:
        if "features" in member:
            yield from _parts(member["features"])
        else:
            geometry = member.get("geometry", member) or {"type": None}
            yield geometry["type"], geometry.get("coordinates"), member.get("properties") or {}


def features(document: Any, source: str) -> Iterator[Record]:
    """A row for each feature. Any other geometry is given as a polygon, to be refused there with its row."""
    for kind, coordinates, properties in _parts(document):
        if kind is None or kind == "Point":
            yield {**properties, **_position(coordinates)}
        else:
            outline = f"{kind.upper()} {_wkt(coordinates) if coordinates else 'EMPTY'}"
            yield {**properties, "lat": None, "lon": None, "polygon": outline}


def _wkt(coordinates: list[Any]) -> str:
    """Numbers are still the text that the file had, so no digit is lost."""
    if coordinates and not isinstance(coordinates[0], list):
        return " ".join(coordinates[:2])
    return f"({', '.join(map(_wkt, coordinates))})"


def _position(coordinates: Any) -> Record:
    return {"lat": coordinates[1], "lon": coordinates[0]} if isinstance(coordinates, list) and coordinates else {}


def points(document: Any, source: str) -> Iterator[Record]:
    parts = list(_parts(document))
    # The lines' times go into the column that the points have theirs in.
    headers = {spelling(name): name for name in {name: 0 for kind, _, row in parts if kind == "Point" for name in row}}
    time = next((headers[name] for name in TIME.spellings if name in headers), "time")
    others = 0
    for kind, coordinates, properties in parts:
        if kind is None or kind == "Point":
            yield {**properties, **_position(coordinates)}
        elif kind in LINES:
            yield from _line(coordinates, properties, time, source)
        else:
            others += 1
    if others:
        note(Problem(phrase("note.not_fixes", count=others), source))


def _line(coordinates: list[Any], properties: Record, time: str, source: str) -> Iterator[Record]:
    nested = any(part and isinstance(part[0], list) for part in coordinates)
    positions = _joined(coordinates) if nested else coordinates
    lists = {name: properties[name] for name in ("times", "coordTimes") if name in properties}
    lists |= properties.get("coordinateProperties") or {}
    lists = {name: _joined(values) if nested else values for name, values in lists.items() if isinstance(values, list)}
    times = next(filter(None, [lists.pop(name, None) for name in ("times", "time", "coordTimes")]), None)
    if times and len(times) != len(positions):
        refuse(phrase("bad.unpaired_times", times=len(times), positions=len(positions)), source)
    shared = {name: value for name, value in properties.items() if not isinstance(value, list | dict)}
    for n, position in enumerate(positions):
        own = {name: values[n] for name, values in lists.items() if len(values) == len(positions)}
        yield {**shared, **own, time: times[n] if times else None, **_position(position)}


def _joined(parts: list[Any]) -> list[Any]:
    return [value for part in parts for value in (part if isinstance(part, list) else [part])]


def written(table: pl.DataFrame) -> bytes:
    if shapes.is_tracks(table):
        members = [_track(shared, rows) for shared, rows in shapes.tracks(shapes.in_utc(shapes.placed(table)))]
    else:
        members = [_point(row) for row in shapes.records(shapes.with_degrees(table))]
    return json.dumps({"type": "FeatureCollection", "features": members}, ensure_ascii=False).encode()


def _point(row: Record) -> Record:
    position = [row["lon"], row["lat"]]
    return {
        "type": "Feature",
        "geometry": None if None in position else {"type": "Point", "coordinates": position},
        "properties": {name: value for name, value in row.items() if name not in ("lat", "lon")},
    }


def _track(shared: Record, rows: list[Record]) -> Record:
    if len(rows) == 1:  # a line needs two positions
        return _point({**shared, **rows[0]})
    lists = {name: [row[name] for row in rows] for name in rows[0]}
    line = {"type": "LineString", "coordinates": list(zip(lists.pop("lon"), lists.pop("lat"), strict=True))}
    lists["times"] = lists.pop("time")
    return {"type": "Feature", "geometry": line, "properties": {**shared, "coordinateProperties": lists}}
