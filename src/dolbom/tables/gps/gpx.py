"""GPX 1.0 and 1.1. Columns that the format has no place for travel in an extension of our own."""

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import polars as pl

from dolbom.tables.documents import Record, as_cell
from dolbom.tables.gps import markup, shapes
from dolbom.tables.gps.markup import Element
from dolbom.tables.problems import Problem, note
from dolbom.words import phrase

GPX, OURS = "http://www.topografix.com/GPX/1/1", "urn:dolbom:gpx:1"
COLUMN = f"{{{OURS}}}column"
# What apps call the horizontal accuracy in metres. `hdop` is a ratio.
ACCURACY = [f"{{*}}{name}" for name in ("accuracy", "accuracy_horizontal", "horizontalAccuracy", "hAcc", "hacc", "acc")]
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def points(data: bytes, path: Path) -> Iterator[Record]:
    """Beside a track, waypoints and routes are plans: their time is when they were saved, maybe somewhere else."""
    root = markup.parse(data, path.name, "gpx")
    marks = list(root.iter("{*}wpt", "{*}rtept"))
    if root.find(".//{*}trkpt") is None:
        yield from map(_point, marks)
    elif marks:
        note(Problem(phrase("note.waypoints", count=len(marks)), path.name))
    for track in root.iter("{*}trk"):
        shared = {column.get("name", ""): column.text for column in track.iterfind(f"{{*}}extensions/{COLUMN}")}
        yield from ({**shared, **_point(point)} for point in track.iter("{*}trkpt"))


def _point(point: Element) -> Record:
    time = next(((child.text or "").strip() for child in point.iterchildren("{*}time")), "")
    return {
        "accuracy_m": next((element.text for element in point.iter(*ACCURACY)), None),
        **{column.get("name", ""): column.text for column in point.iter(COLUMN)},
        "time": f"{time}Z" if re.search(r"[T ][\d:.,]+$", time) else time or None,  # GPX times are UTC
        "lat": point.get("lat"),
        "lon": point.get("lon"),
    }


def written(table: pl.DataFrame) -> bytes:
    from lxml import etree

    def add(parent: Element, tag: str, text: object = None, **attributes: str) -> Element:
        element = etree.SubElement(parent, tag if tag == COLUMN else f"{{{GPX}}}{tag}", attributes)
        element.text = None if text is None else NOT_XML.sub("", as_cell(text) or "")
        return element

    def add_columns(parent: Element, row: Record) -> None:
        if filled := _described(row):
            extensions = add(parent, "extensions")
            for name, value in filled.items():
                add(extensions, COLUMN, value, name=NOT_XML.sub("", name))

    def add_point(parent: Element, tag: str, row: Record) -> Element:
        point = add(parent, tag, **{name: f"{Decimal(repr(row[name])):f}" for name in ("lat", "lon")})
        if row.get("time"):
            add(point, "time", row["time"])
        return point

    root = etree.Element(f"{{{GPX}}}gpx", version="1.1", creator="dolbom", nsmap={None: GPX, "dolbom": OURS})
    table = shapes.in_utc(shapes.placed(table))
    if shapes.is_tracks(table):
        for shared, rows in shapes.tracks(table):
            track = add(root, "trk")
            add(track, "name", f"{shared['person']} {shared['track']}")
            add_columns(track, shared)
            segment = add(track, "trkseg")
            for row in rows:
                add_columns(add_point(segment, "trkpt", row), row)
    else:
        for row in shapes.records(table):
            point = add_point(root, "wpt", row)
            if name := next(filter(None, map(row.get, ("name", "person", "place", "region"))), None):
                add(point, "name", name)
            add(point, "desc", "\n".join(f"{name}: {as_cell(value)}" for name, value in _described(row).items()))
            add_columns(point, row)
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True))


def _described(row: Record) -> Record:
    return {name: value for name, value in row.items() if value is not None and name not in ("time", "lat", "lon")}
