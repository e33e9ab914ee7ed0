"""Transactions. SQLite has one writer, so a process's threads queue here rather than poll its lock."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db import OperationalError, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import QuerySet

T = TypeVar("T")
LOCK_PATIENCE_S = 30
LOCK_POLL_MS = 2
MOST_AT_ONCE = 50
SHORT_WRITE_S = 0.04
_turn = threading.RLock()


def configure(connection: BaseDatabaseWrapper, **signal: object) -> None:
    """For each new connection. SQLite polls another process's lock ever more slowly, and keeps missing its gaps."""
    if connection.vendor == "sqlite":
        connection.connection.execute(f"PRAGMA busy_timeout = {LOCK_POLL_MS}")
        if _retry_while_locked not in connection.execute_wrappers:
            connection.execute_wrappers.insert(0, _retry_while_locked)


def _retry_while_locked(execute: Callable[..., Any], *statement: Any) -> Any:
    deadline = time.monotonic() + LOCK_PATIENCE_S
    while True:
        try:
            return execute(*statement)
        except OperationalError as error:
            code = getattr(error.__cause__, "sqlite_errorcode", None)
            if code not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY) or time.monotonic() > deadline:
                raise


@contextmanager
def writing() -> Iterator[None]:
    with _turn if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


@dataclass
class _Wish:
    write: Callable[[], None]
    done: bool = False


_waiting: deque[_Wish] = deque()


def shared_commit(write: Callable[[], None]) -> None:
    """Return once `write` is on the disk. It may run in another thread, and again if its transaction failed.

    Whoever has the turn also writes for those who wait, so that a slow disk is waited for once.
    """
    mine = _Wish(write)
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        _waiting.append(mine)
        with _turn:
            while not mine.done and any(wish is mine for wish in list(_waiting)):
                taken = [_waiting.popleft() for _ in range(min(len(_waiting), MOST_AT_ONCE))]
                with suppress(Exception):  # each then tries alone, and meets only its own error
                    with transaction.atomic():
                        for wish in taken:
                            wish.write()
                    for wish in taken:
                        wish.done = True
    if not mine.done:
        with writing():
            write()


def in_turns(items: list[T], write: Callable[[list[T]], object], at_once: int = 200, *, at_most: int = 0) -> None:
    """Long work that need not be all or nothing, in short transactions, between which an SOS gets its turn.

    Each takes `at_once` items, or as many more, up to `at_most`, as this disk writes in `SHORT_WRITE_S`.
    """
    done, size, took = 0, at_once, 0.0
    while some := items[done : done + size]:
        # Others poll the lock, and need a while to write once they have it.
        time.sleep(min(took / 4, 0.1) if connection.vendor == "sqlite" else 0)
        began = time.perf_counter()
        with writing():
            write(some)
        done, took = done + len(some), time.perf_counter() - began
        size = max(at_once, min(int(size * SHORT_WRITE_S / took), 2 * size, at_most))


def each_in_turn(items: list[T], write: Callable[[T], object], at_once: int) -> None:
    in_turns(items, lambda some: list(map(write, some)), at_once)


def delete_in_turns(rows: QuerySet[Any], at_once: int = 200, *, at_most: int = 0) -> None:
    keys = list(rows.values_list("pk", flat=True))
    in_turns(keys, lambda some: rows.filter(pk__in=some).delete(), at_once, at_most=at_most)
