"""GeoLife's `<user>/Trajectory/*.plt`: six lines of header, and then a fix on each line with its time in GMT."""

from pathlib import Path

import polars as pl

from dolbom.tables import delimited
from dolbom.tables.limits import within
from dolbom.tables.problems import refuse
from dolbom.words import phrase

FOLDER = "Trajectory"
HEADER_LINES = 6
FIELDS = ["lat", "lon", "zero", "altitude", "serial", "date", "clock"]


def points(data: bytes, path: Path) -> pl.DataFrame:
    within("rows", data.count(b"\n"), path.name)
    lines = pl.Series(delimited.decode(data, path.name).splitlines(), dtype=pl.String)
    if "WGS 84" not in lines[1]:
        refuse(phrase("bad.damaged", format="GeoLife"), path.name)
    lines = lines[HEADER_LINES:].str.replace_all(r"\s", "")
    fields = lines.filter(lines != "").str.split_exact(",", len(FIELDS) - 1).struct.rename_fields(FIELDS)
    cells = fields.struct.unnest().select("lat", "lon", time=pl.format("{}T{}Z", "date", "clock"))
    folder = path.absolute().parent
    return cells.with_columns(person=pl.lit(folder.parent.name)) if folder.name == FOLDER else cells


def is_labels(path: Path) -> bool:
    """Some users have a list of their modes of transport beside their trajectories."""
    return path.name == "labels.txt" and path.with_name(FOLDER).is_dir()
