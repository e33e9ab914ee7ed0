"""Many rows, a lot at a time: a query takes only so many ids, and a long write keeps an SOS waiting."""

from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")


def lots(rows: list[T], size: int = 500) -> Iterator[list[T]]:
    return (rows[first : first + size] for first in range(0, len(rows), size))
