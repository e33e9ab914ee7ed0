"""A checkpoint: all that the detectors remember of one person, and how it is stored."""

import json
import struct
import zlib
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np

from dolbom.tracks import state
from dolbom.tracks.walker import as_datetime

FORMAT = 1  # raise it when a detector changes what its state means; changes of fields are noticed without it
HEADER = struct.Struct("<III")  # the version, a checksum of the rest, and the length in bytes of the JSON that follows


class HistoryNeeded(Exception):
    """These `people` cannot be judged from their checkpoints. Call again with their whole logs instead."""

    def __init__(self, people: list[str]) -> None:
        super().__init__(people)
        self.people = people

    def __str__(self) -> str:
        return f"{len(self.people)} of the checkpoints cannot be resumed: give those people's whole logs instead"


@dataclass(frozen=True, eq=False, repr=False)
class Checkpoint:
    """One person's history up to one of their fixes. Judging goes on from it exactly as if it had never stopped."""

    time_zone: str  # whose midnights and hours it has learnt by
    zones_digest: int  # of the zones that it was made with
    first_fix: int  # microseconds since 1970
    last_fix: int
    marks: state.MarkState = field(default_factory=state.MarkState)
    days: state.DayState = field(default_factory=state.DayState)
    zones: state.ZoneState = field(default_factory=state.ZoneState)
    range: state.RangeState = field(default_factory=state.RangeState)
    outings: state.OutingState = field(default_factory=state.OutingState)
    nights: state.NightState = field(default_factory=state.NightState)
    patterns: state.PatternState = field(default_factory=state.PatternState)

    @property
    def since(self) -> datetime:
        """The time of the first fix that went into it. It holds no position from before then."""
        return as_datetime(self.first_fix, self.time_zone)

    @property
    def until(self) -> datetime:
        """The time of the last fix that went into it. Only later fixes are judged from it."""
        return as_datetime(self.last_fix, self.time_zone)

    def to_bytes(self) -> bytes:
        """A header, the records as JSON, and then the contents of their arrays."""
        arrays = bytearray()

        def encode(value: Any) -> dict[str, Any]:
            if is_dataclass(value):
                return {"record": type(value).__name__, **vars(value)}
            dtype = next(name for name, known in DTYPES.items() if known == value.dtype)
            description = {"array": dtype, "shape": value.shape, "offset": len(arrays)}
            arrays.extend(value.tobytes())
            return description

        records = json.dumps(self, default=encode, separators=(",", ":")).encode()
        body = records + arrays
        return HEADER.pack(_version(), zlib.crc32(body), len(records)) + body

    @staticmethod
    def from_bytes(data: bytes) -> "Checkpoint | None":
        """None if another version wrote it or it is damaged. A checkpoint can always be made again from the log."""
        if len(data) < HEADER.size:
            return None
        version, checksum, length = HEADER.unpack_from(data)
        body = data[HEADER.size :]
        if version != _version() or checksum != zlib.crc32(body):
            return None
        arrays = bytearray(body[length:])

        def decode(value: dict[str, Any]) -> Any:
            if "record" in value:
                return RECORDS[value.pop("record")](**value)
            return np.ndarray(value["shape"], DTYPES[value["array"]], arrays, value["offset"]).copy()

        checkpoint: Checkpoint = json.loads(body[:length], object_hook=decode)
        return checkpoint


# The only types that stored bytes can name.
DTYPES: dict[str, np.dtype[Any]] = {
    "float": np.dtype(np.float64),
    "int": np.dtype(np.int64),
    "bool": np.dtype(np.bool_),
    "outing": state.OUTING,
}
RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (
        Checkpoint,
        state.MarkState,
        state.DayState,
        state.ZoneState,
        state.RangeState,
        state.OutingState,
        state.NightState,
        state.NightEpisode,
        state.PatternState,
        state.PatternEpisode,
        state.WindowState,
    )
}


@cache
def _release_and_layout() -> int:
    from importlib.metadata import version

    layout = {name: [it.name for it in fields(record)] for name, record in RECORDS.items()}
    return zlib.crc32(repr((version("dolbom"), layout, state.OUTING.descr)).encode())


def _version() -> int:
    """It changes with each release, since a release may judge differently."""
    return _release_and_layout() ^ FORMAT
