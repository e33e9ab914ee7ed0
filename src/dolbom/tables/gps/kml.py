"""KML and KMZ: tracks, and placemarks with a time stamp or a time span. A time with no zone is local."""

import re
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from dolbom.tables.documents import Record
from dolbom.tables.gps import markup
from dolbom.tables.gps.markup import Element
from dolbom.tables.limits import within
from dolbom.tables.problems import refuse
from dolbom.words import phrase

ACCURACY = re.compile(r"(?i)(horizontal.?)?accuracy(.?horizontal|_m| \(m\))?")


def packed_points(data: bytes, path: Path) -> Iterator[Record]:
    with zipfile.ZipFile(BytesIO(data)) as archive:
        parts = [part for part in archive.infolist() if re.fullmatch(r"(?i)(?!__MACOSX).*\.kml", part.filename)]
        within("xml_bytes", sum(part.file_size for part in parts), path.name)
        for part in parts:
            with archive.open(part) as file:
                yield from points(file.read(part.file_size), path)


def points(data: bytes, path: Path) -> Iterator[Record]:
    for placemark in markup.parse(data, path.name, "kml").iter("{*}Placemark"):
        for track in placemark.iter("{*}Track"):
            yield from _track(track, path.name)
        yield from _marked(placemark)


def _track(track: Element, source: str) -> Iterator[Record]:
    times, positions = ([child.text or "" for child in track.iterfind(tag)] for tag in ("{*}when", "{*}coord"))
    if times and len(times) != len(positions):
        refuse(phrase("bad.unpaired_times", times=len(times), positions=len(positions)), source)
    accuracies = dict(enumerate(_accuracies(track, "{*}SimpleArrayData")))
    for n, position in enumerate(positions):
        yield _point(times[n] if times else None, position, accuracies.get(n))


def _marked(placemark: Element) -> Iterator[Record]:
    """A span times the two ends of a line, or a point twice. Other vertices have no time."""
    stamp = placemark.findtext("{*}TimeStamp/{*}when")
    begin, end = (placemark.findtext(f"{{*}}TimeSpan/{{*}}{edge}") for edge in ("begin", "end"))
    for coordinates in placemark.iter("{*}coordinates"):
        positions = re.sub(r",\s+", ",", coordinates.text or "").split() or [""]
        shape = markup.name_of(coordinates.getparent())
        if shape == "Point":
            accuracy = next(iter(_accuracies(placemark, "{*}Data", "{*}SimpleData")), None)
            times = [time for time in dict.fromkeys((stamp, begin, end)) if time] or [""]
            yield from (_point(time, positions[0], accuracy) for time in times)
        else:
            ends = {len(positions) - 1: end, 0: begin} if shape == "LineString" else {}
            yield from (_point(ends.get(n), position) for n, position in enumerate(positions))


def _accuracies(parent: Element, *tags: str) -> list[str | None]:
    fields = [field for field in parent.iter(*tags) if ACCURACY.fullmatch(field.get("name", ""))]
    return [value.text for field in fields[:1] for value in field.findall("{*}value") or [field]]


def _point(time: str | None, position: str, accuracy: str | None = None) -> Record:
    lon, lat, *_ = position.replace(",", " ").split() or ("", "")
    # KML also stamps a whole day, month or year, which is not the time of a fix.
    return {"time": time if time and ":" in time else None, "lat": lat, "lon": lon, "accuracy_m": accuracy}
