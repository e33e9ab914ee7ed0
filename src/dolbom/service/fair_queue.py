"""A queue in which each sender takes its turn, so that one that floods it delays only itself."""

import threading
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")


class FairQueue(Generic[T]):
    """Round robin over keys. A key's items keep their order, and only one thread at a time works on them."""

    def __init__(self) -> None:
        self._items: dict[Hashable, deque[T]] = {}  # of each key that is waiting or being worked on
        self._ready: deque[Hashable] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def waiting(self, key: Hashable) -> int:
        return len(self._items.get(key, ()))

    def put(self, key: Hashable, item: T) -> None:
        with self._changed:
            if key not in self._items:
                self._items[key] = deque()
                self._ready.append(key)
                self._changed.notify()
            self._items[key].append(item)
            self._size += 1

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    @contextmanager
    def turn(self, most: int = 1) -> Iterator[list[T]]:
        """Wait for the next key's turn, and give so many of its items. Once the queue is closed there are none."""
        with self._changed:
            self._changed.wait_for(lambda: self._ready or self._closed)
            key = None if self._closed else self._ready.popleft()
            queued = deque() if self._closed else self._items[key]
            taken = [queued.popleft() for _ in range(min(most, len(queued)))]
            self._size -= len(taken)
        try:
            yield taken
        finally:
            with self._changed:
                if queued:
                    self._ready.append(key)
                    self._changed.notify()
                else:
                    self._items.pop(key, None)
