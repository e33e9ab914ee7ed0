"""What all parts of the town share. People and places are named with 가상, "synthetic", or with SYN."""

import zlib
from dataclasses import dataclass
from datetime import date, datetime, time

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from dolbom.tables.schema import DEFAULT_ZONE

LAST_DAY = date(2026, 11, 27)
CENTRE = (36.35, 127.85)
DISTRICTS = [f"가상{n}동" for n in range(1, 9)]
MINUTE, HOUR, DAY = 60, 3600, 86400


@dataclass(frozen=True)
class Part:
    """Some of the town's tables, and what was planted in them: rows of kind, person, place, region and what."""

    tables: dict[str, pl.DataFrame]
    planted: list[dict[str, str]]


def stream(seed: int, name: str) -> np.random.Generator:
    """Random numbers by name, so that adding a part does not change the others."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def moments(seconds: ArrayLike) -> pl.Series:
    """Seconds from the start of the last day, as local times."""
    midnight = np.datetime64(datetime.combine(LAST_DAY, time.min), "us")
    return pl.Series(midnight + (np.asarray(seconds) * 1e6).round().astype("timedelta64[us]")).dt.replace_time_zone(
        DEFAULT_ZONE
    )


def days(offsets: ArrayLike) -> pl.Series:
    return pl.Series(np.datetime64(LAST_DAY) + np.asarray(offsets).astype("timedelta64[D]"))
