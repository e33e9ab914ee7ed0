"""Django runs in this process on one folder, whose database is put back before each test. See `servers` for more.

With DOLBOM_TEST_POSTGRES=1 that database is in a PostgreSQL of its own.
"""

import atexit
import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from servers import Receiver, postgres_server, running

from dolbom.service import startup
from dolbom.service.config import config

FOLDER = Path(tempfile.mkdtemp(prefix="dolbom"))
atexit.register(shutil.rmtree, FOLDER, ignore_errors=True)
if os.environ.get("DOLBOM_TEST_POSTGRES"):
    atexit.register((_stack := ExitStack()).close)
    startup.choose(database_url=_stack.enter_context(postgres_server()).database())
startup.open_folder(FOLDER)
EMPTY = sqlite3.connect(":memory:")
with closing(sqlite3.connect(config().database_file)) as fresh:
    fresh.backup(EMPTY)


@pytest.fixture(autouse=True)
def empty_database():
    from django.db import connection

    from dolbom.service.ingest import rates

    connection.ensure_connection()
    if connection.vendor == "sqlite":
        EMPTY.backup(connection.connection)
    else:
        tables = [it for it in connection.introspection.table_names() if it.startswith(("service", "axes", "otp"))]
        emptying = "".join(f"DELETE FROM {it};" for it in (*tables, "django_session"))
        connection.connection.execute(f"BEGIN; SET LOCAL session_replication_role = replica; {emptying} COMMIT")
    for folder in (config().models, config().uploads):
        shutil.rmtree(folder, ignore_errors=True)
    for allowance in rates.ALL:
        allowance.forget()


@pytest.fixture
def setting(monkeypatch):
    """Change settings of `config` for one test."""

    def change(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"DOLBOM_{name.upper()}", str(value))
        config.cache_clear()

    yield change
    monkeypatch.undo()
    config.cache_clear()


@pytest.fixture
def receiver():
    with Receiver() as it:
        yield it


@pytest.fixture
def serve(tmp_path):
    """Start `dolbom serve` in a process of its own, on a folder of its own."""
    with running(tmp_path / "data") as start:
        yield start


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as it:
        yield it
