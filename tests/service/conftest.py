"""Django runs in this process on one folder, whose database is put back before each test. See `servers` for more."""

import atexit
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from servers import Receiver, postgres_server, running

from dolbom.service import startup
from dolbom.service.config import config

FOLDER = Path(tempfile.mkdtemp(prefix="dolbom"))
atexit.register(shutil.rmtree, FOLDER, ignore_errors=True)
startup.open_folder(FOLDER)
EMPTY = sqlite3.connect(":memory:")
with closing(sqlite3.connect(config().database_file)) as fresh:
    fresh.backup(EMPTY)


@pytest.fixture(autouse=True)
def empty_database():
    from django.db import connection

    from dolbom.service.ingest import rates

    connection.ensure_connection()
    EMPTY.backup(connection.connection)
    shutil.rmtree(config().models, ignore_errors=True)
    rates.MESSAGES.forget()
    rates.ALARMS.forget()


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
