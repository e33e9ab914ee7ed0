"""Transactions. SQLite has one writer, so a process's threads queue here rather than poll its lock."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass

from django.db import connection, connections, transaction
from django.db.models import Model

MOST_AT_ONCE = 50
_turn = threading.RLock()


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


def upserting(rows: Sequence[Model], unique: Sequence[str], updated: Sequence[str]) -> Callable[[], None]:
    """A write of many rows. `bulk_create` would do nine tenths of its work while it kept an SOS waiting."""
    if not rows:
        return lambda: None
    meta, database = rows[0]._meta, connections["default"]
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    values = [[field.get_db_prep_save(getattr(row, field.attname), database) for field in fields] for row in rows]
    column = {field.name: database.ops.quote_name(str(field.column)) for field in fields}
    statement = (
        f"INSERT INTO {meta.db_table} ({', '.join(column.values())}) VALUES ({', '.join(['%s'] * len(fields))}) "
        f"ON CONFLICT ({', '.join(column[name] for name in unique)}) "
        f"DO UPDATE SET {', '.join(f'{column[name]} = excluded.{column[name]}' for name in updated)}"
    )

    def write() -> None:
        with connection.cursor() as cursor:
            cursor.executemany(statement, values)

    return write
