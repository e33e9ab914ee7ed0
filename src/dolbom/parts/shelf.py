"""Rows set aside in compressed blocks, from which any range of people can be taken without reading the others."""

import tempfile
import weakref
from bisect import bisect_left
from collections.abc import Sequence
from io import SEEK_END
from typing import NamedTuple

import numpy as np
import polars as pl

from dolbom.tables import refuse
from dolbom.words import phrase

BLOCK_ROWS, IN_MEMORY_BYTES = 16_384, 64 << 20


class Block(NamedTuple):
    """Its `first` and `last` person, and where it lies in the file."""

    first: str
    last: str
    at: int
    size: int

    def may_hold(self, people: Sequence[str]) -> bool:
        n = bisect_left(people, self.first)
        return n < len(people) and people[n] <= self.last


class Shelf:
    """The file is its owner's alone, and the system deletes it when the process ends, even if that is killed."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115  It lasts as long as the shelf
        self._blocks: list[Block] = []
        weakref.finalize(self, self._file.close)

    def put(self, rows: pl.DataFrame) -> None:
        """Each person's rows keep their order, which tells apart samples that share a time."""
        if not rows["person"].is_sorted():
            rank = rows["person"].cast(pl.Enum(rows["person"].unique().sort())).to_physical().to_numpy()
            rows = rows[np.argsort(rank, kind="stable")]
        try:
            for block in rows.iter_slices(BLOCK_ROWS):
                data, at = block.write_ipc(None, compression="lz4").getvalue(), self._file.seek(0, SEEK_END)
                self._blocks.append(Block(block["person"][0], block["person"][-1], at, self._file.write(data)))
            self._file.flush()
        except OSError as error:
            refuse(phrase("bad.no_room", why=error.strerror), tempfile.gettempdir())

    def take(self, people: Sequence[str]) -> list[bytes]:
        """The blocks that hold these people, who are in order. Others' rows come with them."""
        taken = []
        for block in self._blocks:
            if block.may_hold(people):
                self._file.seek(block.at)
                taken.append(self._file.read(block.size))
        return taken
