"""Many rows in one transaction. All that can be done before it is, since on SQLite an SOS waits for its end.

Entering one of these makes the rows ready, and gives the write to call inside the transaction.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, connections
from django.db.models import Model

Write = Callable[[], object]
FEW, CACHE_KIB = 1000, 256 << 10


@contextmanager
def inserting(rows: Sequence[Model], unique: Sequence[str] = (), updated: Sequence[str] = ()) -> Iterator[Write]:
    """Where a stored row has the same `unique` fields, it is `updated` instead."""
    if not rows:
        yield lambda: None
        return
    meta, database = rows[0]._meta, connections["default"]
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    values = [[field.get_db_prep_save(getattr(row, field.attname), database) for field in fields] for row in rows]
    column = {field.name: database.ops.quote_name(str(field.column)) for field in fields}
    statement = f"INSERT INTO {meta.db_table} ({', '.join(column.values())}) {{rows}}"
    if unique:
        changes = ", ".join(f"{column[name]} = excluded.{column[name]}" for name in updated)
        statement += f" ON CONFLICT ({', '.join(column[name] for name in unique)}) DO UPDATE SET {changes}"
    with _ready(statement, len(fields), values) as write:
        yield write


@contextmanager
def _ready(statement: str, width: int, values: list[list[Any]]) -> Iterator[Write]:
    row = f"VALUES ({', '.join(['%s'] * width)})"
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite" or len(values) <= FEW:
            yield lambda: cursor.executemany(statement.format(rows=row), values)
            return
        # A temporary table takes no lock, and is copied by one statement that never waits for the interpreter.
        table, usual = f"temp.ready_{secrets.token_hex(8)}", cursor.execute("PRAGMA cache_size").fetchone()[0]
        cursor.execute(f"CREATE TABLE {table} ({', '.join(f'c{n}' for n in range(width))})")
        try:
            cursor.executemany(f"INSERT INTO {table} {row}", values)
            cursor.execute(f"PRAGMA cache_size = -{CACHE_KIB}")  # or an index's pages would be written again and again
            yield lambda: cursor.execute(statement.format(rows=f"SELECT * FROM {table} WHERE true"))
        finally:
            cursor.execute(f"PRAGMA cache_size = {usual}")
            cursor.execute(f"DROP TABLE {table}")
