"""Work in pieces that do not depend on each other. They run here, one by one, unless a caller has lent workers."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Protocol, TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")


class Workers(Protocol):
    """They take on `threads` pieces at once."""

    @property
    def threads(self) -> int: ...

    def map(self, work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]: ...


lent: ContextVar[Workers | None] = ContextVar("lent_workers", default=None)


def spread(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
    """As `map`. The work may run in another process, and more than once, so it must pickle and change nothing."""
    workers = lent.get()
    return workers.map(work, pieces) if workers else map(work, pieces)
