"""JSON, as a document and as a table. Numbers stay text, so that an id keeps every digit."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from dolbom.tables import delimited
from dolbom.tables.limits import within
from dolbom.tables.problems import refuse
from dolbom.words import phrase

Record = Mapping[str, Any]


def parse(data: bytes, source: str) -> Any:
    """The one value in a file, or a list of them if there is one to a line."""
    within("json_bytes", len(data), source)
    text = delimited.decode(data, source).strip()
    brackets = np.frombuffer(re.sub(r'"(?:[^"\\]|\\.)*+"?|[^][{}"]+', "", text).encode(), np.uint8)
    within("json_depth", int(np.where(np.isin(brackets, list(b"[{")), 1, -1).cumsum().max(initial=0)), source)
    decoder, values, at = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str), [], 0
    try:
        while start := re.compile(r"\S").search(text, at):
            value, at = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        refuse(phrase("bad.json", line=error.lineno, at=error.colno), source)
    return values[0] if len(values) == 1 else values


def records_in(document: Any, source: str) -> list[Record]:
    """A list of records (bare, or the only list in an object), or an object of columns."""
    records = document
    if isinstance(records, dict):
        lists = [value for value in records.values() if isinstance(value, list)]
        if len(lists) == len(records) > 1 and len(set(map(len, lists))) == 1:
            records = [dict(zip(records, row, strict=True)) for row in zip(*lists, strict=True)]
        else:
            records = lists[0] if len(lists) == 1 else [records]
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        refuse(phrase("bad.json_shape"), source)
    return records


def cells_of(records: Sequence[Record], source: str) -> pl.DataFrame:
    names = dict.fromkeys(name for record in records for name in record)
    within("columns", len(names), source)
    within("sheet_cells", len(names) * len(records), source)
    try:
        return pl.DataFrame([pl.Series(key, [as_cell(row.get(key)) for row in records], pl.String) for key in names])
    except UnicodeEncodeError:  # half of a surrogate pair, written as an escape
        refuse(phrase("bad.damaged", format="JSON"), source)


def as_cell(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
