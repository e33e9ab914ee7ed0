"""Reading and ordering what the detectors are given."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import cast

import polars as pl

from dolbom.tables import Frame, read, read_together
from dolbom.tables.layout import EVERYONE
from dolbom.tables.schema import DEFAULT_ZONE
from dolbom.tables.times import on_clock_of
from dolbom.tables.vocabulary import ZONES
from dolbom.tracks.checkpoints import Checkpoint
from dolbom.tracks.order import one_at_a_time, real
from dolbom.tracks.walker import NO_FIXES, Walker, walkers
from dolbom.tracks.zones import Zones

ZONE_TYPES = ZONES.schema(DEFAULT_ZONE)
NEEDED_IN_ZONES = {column.name for column in ZONES.columns if column.required}


@dataclass(frozen=True)
class Inputs:
    fixes: pl.DataFrame  # by person and time, with one for each moment and none after `until`
    people: dict[str, Walker]  # in order: everyone with fixes or a checkpoint
    zones: Zones
    checkpoints: Mapping[str, Checkpoint]
    time_zone: str
    until: int | None  # microseconds since 1970


def read_inputs(
    fixes: Frame, zones: Frame | None, until: datetime | None, checkpoints: Mapping[str, Checkpoint]
) -> Inputs:
    if safe_zones := _validated_before(zones, checkpoints):
        table = read(fixes, "fixes")
    else:
        tables = read_together(fixes=fixes, zones=zones)
        table = tables["fixes"]
        safe_zones = Zones(tables.get("zones"))
    table = one_at_a_time(real(table))
    until_micros = None
    if until is not None:
        until_micros = pl.select(on_clock_of(table["time"], until)).to_series().to_physical().item()
        table = table.filter(table["time"].to_physical() <= until_micros)
    with_fixes = walkers(table)
    people = {person: with_fixes.get(person, NO_FIXES) for person in sorted({*with_fixes, *checkpoints})}
    time_zone = cast(str, cast(pl.Datetime, table["time"].dtype).time_zone)
    return Inputs(table, people, safe_zones, checkpoints, time_zone, until_micros)


def _validated_before(zones: Frame | None, checkpoints: Mapping[str, Checkpoint]) -> Zones | None:
    """The zones, if they are exactly those that the checkpoints were made with.

    Those passed the reader then, and reading them again would take longer than judging a new fix.
    """
    if not checkpoints or not isinstance(zones, pl.DataFrame):
        return None
    typed = all(ZONE_TYPES.get(name) == dtype for name, dtype in zones.schema.items())
    if not typed or not NEEDED_IN_ZONES.issubset(zones.columns):
        return None
    given = Zones(zones)
    nobody_else = all(owner == EVERYONE or owner in checkpoints for owner in given.by_owner)
    unchanged = all(given.digest(person) == it.zones_digest for person, it in checkpoints.items())
    return given if nobody_else and unchanged else None
