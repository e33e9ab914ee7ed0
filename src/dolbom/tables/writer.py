"""The one way out: a table as CSV, Excel, Parquet, JSON, GPX or GeoJSON, written whole or not at all."""

import io
import os
import uuid
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl
import polars.selectors as cs

from dolbom.tables.gps import geojson, gpx
from dolbom.tables.problems import refuse
from dolbom.tables.times import with_iso_times
from dolbom.tables.values import FORMULA_START
from dolbom.words import phrase

ROWS_AT_ONCE = 500_000


def write(table: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table in the format that the file's suffix names."""
    write_files({Path(path): to_bytes(table, Path(path))})


def to_bytes(table: pl.DataFrame, path: Path) -> bytes:
    buffer = io.BytesIO()
    writer_for(path)(table, buffer)
    return buffer.getvalue()


def writer_for(path: Path) -> Callable[[pl.DataFrame, io.BytesIO], None]:
    writers: dict[str, Callable[[pl.DataFrame, io.BytesIO], None]]
    writers = {".csv": write_csv, ".xlsx": _xlsx, ".parquet": _parquet, ".json": _json}
    writers |= {".gpx": partial(_mapped, gpx.written, path), ".geojson": partial(_mapped, geojson.written, path)}
    return writers.get(path.suffix.lower()) or refuse(phrase("bad.format", formats=list(writers)), str(path))


def write_files(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are safely on the disk."""
    staged = {path: path.with_name(f".{uuid.uuid4().hex}.part") for path in contents}
    try:
        for path, data in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with staged[path].open("xb") as file:
                if path.exists():
                    path.open("r+b").close()  # Windows refuses this while Excel has the file open
                    staged[path].chmod(path.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for path, part in staged.items():
            part.replace(path)
    except OSError as error:
        refuse(phrase("bad.unwritable", why=error.strerror), str(path))
    finally:
        for part in staged.values():
            if part.exists():
                part.unlink()


def write_csv(table: pl.DataFrame, file: IO[bytes], *, bom: bool = True) -> None:
    """An apostrophe keeps text that looks like a formula as text in a spreadsheet. Our reader takes it off again."""
    formula = rf"^({FORMULA_START})"
    table = table.with_columns((cs.string() | cs.categorical() | cs.enum()).cast(pl.String).str.replace(formula, "'$1"))
    table.columns = pl.Series(table.columns, dtype=pl.String).str.replace(formula, "'$1").to_list()
    for first in range(0, len(table) or 1, ROWS_AT_ONCE):
        part = with_iso_times(table.slice(first, ROWS_AT_ONCE))
        file.write(part.write_csv(include_header=not first).encode("utf-8-sig" if bom and not first else "utf-8"))


def _parquet(table: pl.DataFrame, file: io.BytesIO) -> None:
    table.write_parquet(file)


def _json(table: pl.DataFrame, file: io.BytesIO) -> None:
    with_iso_times(table).write_json(file)


def _mapped(written: Callable[[pl.DataFrame], bytes], path: Path, table: pl.DataFrame, file: io.BytesIO) -> None:
    if not {"lat", "lon"} <= set(table.columns):
        refuse(phrase("bad.no_positions"), str(path))
    file.write(written(table))


def _xlsx(table: pl.DataFrame, file: io.BytesIO) -> None:
    from dolbom.tables.workbook import write_table

    write_table(with_iso_times(table), file)
