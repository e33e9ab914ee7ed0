"""Every row from one database to another, whether SQLite or PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management.color import no_style
from django.db import connections, transaction

from dolbom.service.settings import sqlite
from dolbom.service.startup import migrate

# Migrations make the rows of the first two, and nobody stays signed in through a restore.
NOT_COPIED = ("auth", "contenttypes", "sessions")
ROWS_AT_ONCE = 200  # one may hold megabytes


@contextmanager
def opened(path: Path) -> Iterator[str]:
    """The alias of a SQLite file, which is brought up to this release's format."""
    alias = "backup"
    connections.settings[alias] = connections.configure_settings({"default": sqlite(path)})["default"]
    try:
        migrate(alias)
        yield alias
    finally:
        connections[alias].close()
        del connections[alias], connections.settings[alias]


def copy_rows(source: str, target: str) -> None:
    """Ids and times stay as they are, which `bulk_create` would not promise."""
    models = [it for it in apps.get_models(include_auto_created=True) if it._meta.app_label not in NOT_COPIED]
    database = connections[target]
    with transaction.atomic(target), database.cursor() as cursor:
        for model in models:
            fields = model._meta.concrete_fields
            columns = ", ".join(database.ops.quote_name(str(it.column)) for it in fields)
            statement = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
            rows = model._base_manager.using(source).order_by("pk").values_list(*(it.attname for it in fields))
            stream = rows.iterator(ROWS_AT_ONCE)
            while some := list(islice(stream, ROWS_AT_ONCE)):
                ready = [
                    [it.get_db_prep_save(cell, database) for it, cell in zip(fields, row, strict=True)] for row in some
                ]
                cursor.executemany(statement, ready)
        for statement in database.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
