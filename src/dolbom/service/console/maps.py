"""What lies under every map: the centre's boundaries and places, and tiles if an admin has named a server.

A view passes `ground()` to console/map.html, its page's head includes console/map_head.html, and its script calls
`consoleMap(element)`.
"""

from functools import lru_cache
from typing import Any

import polars as pl

from dolbom.risk.rooms import without_households
from dolbom.service.config import config
from dolbom.service.models import Record
from dolbom.service.registry import records
from dolbom.service.templatetags.figures import as_json
from dolbom.tables import TABLES

MOST_PLACES = 5_000


def ground(*, places: bool = True) -> dict[str, Any]:
    """Leave `places` out for someone who may not read them, as an analyst."""
    drawn = {table: _drawn(table, _rows(table)) for table in ("regions", "places")[: 1 + places]}
    return {"tiles": config().tiles, "credit": config().tiles_credit, **drawn}


def _rows(table: str) -> tuple[str, ...]:
    return records.json_rows(Record.objects.filter(table=table))


@lru_cache(maxsize=2)  # by the rows themselves, so that it is never out of date
def _drawn(table: str, rows: tuple[str, ...]) -> str:
    from dolbom.report import risk_maps

    if not rows:
        return ""
    frame = TABLES[table].filled(records.from_json(rows, TABLES[table].schema("UTC")))
    if table == "regions":
        return as_json(risk_maps.outlines(frame))
    located = without_households(frame).drop_nulls(["lat", "lon"]).head(MOST_PLACES)
    return as_json(located.select(pl.coalesce("name", "place"), risk_maps.POSITION).rows())
