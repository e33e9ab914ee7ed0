"""Long work says how far it is. Nothing is shown unless a caller listens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from dolbom.words import Phrase

T = TypeVar("T")
Advance = Callable[[], None]
Listener = Callable[[Phrase, int | None], AbstractContextManager[Advance]]

listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


@contextmanager
def task(what: Phrase, steps: int | None = None) -> Iterator[Advance]:
    """A piece of work. Call what this yields after each of its steps."""
    if show := listener.get():
        with show(what, steps) as advance:
            yield advance
    else:
        yield lambda: None


def track(items: Iterable[T], what: Phrase, steps: int) -> Iterator[T]:
    with task(what, steps) as advance:
        for item in items:
            yield item
            advance()
