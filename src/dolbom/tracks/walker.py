"""One person's fixes as arrays, which is how the detectors take them."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from dolbom.geo import Floats
from dolbom.tables.order import Ints

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
MICROS_PER_HOUR = 3_600_000_000


class Walker(NamedTuple):
    """One person's fixes, in order of time."""

    micros: Ints  # since 1970
    local_hours: Ints  # whole hours since 1970 on the local clock
    lat: Floats
    lon: Floats
    error_m: Floats  # the reported accuracy, or 0 if there is none

    def take(self, rows: slice) -> "Walker":
        return Walker(self.micros[rows], self.local_hours[rows], self.lat[rows], self.lon[rows], self.error_m[rows])

    def after(self, micros: int) -> "Walker":
        return self.take(slice(self.micros.searchsorted(micros, "right"), None))


NO_FIXES = Walker(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0))


def walkers(fixes: pl.DataFrame) -> dict[str, Walker]:
    """Each person's fixes, from a table that has a person at a time."""
    runs = fixes["person"].rle().struct.unnest()
    local_micros = fixes["time"].dt.replace_time_zone(None).to_physical().to_numpy()
    # Phones give an accuracy of 0 or less when they do not know it.
    error_m = np.fmax(fixes["accuracy_m"].to_numpy(), 0) if "accuracy_m" in fixes else np.zeros(len(fixes))
    # Numba would compile each kernel again for arrays that are read-only, as Polars' own are.
    everyone = Walker(
        micros=fixes["time"].to_physical().to_numpy(writable=True),
        local_hours=local_micros // MICROS_PER_HOUR,
        lat=fixes["lat"].to_numpy(writable=True),
        lon=fixes["lon"].to_numpy(writable=True),
        error_m=error_m,
    )
    found = {}
    start = 0
    for count, person in runs.iter_rows():
        found[person] = everyone.take(slice(start, start + count))
        start += count
    return found


def as_datetime(micros: int, time_zone: str) -> datetime:
    return (EPOCH + micros * MICROSECOND).astimezone(ZoneInfo(time_zone))
