"""Work in pieces that do not depend on each other. They run here, one by one, unless a caller has lent workers."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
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


def overlapping(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
    """As `map`, for jobs that each spread their own work. With workers they run at once, so that none stands idle."""
    if not lent.get():
        yield from map(work, pieces)
        return
    pool = ThreadPoolExecutor()
    try:
        for job in [pool.submit(copy_context().run, work, piece) for piece in pieces]:
            yield job.result()
    finally:
        pool.shutdown(wait=False)  # after Ctrl-C, the jobs end when the workers are given back
