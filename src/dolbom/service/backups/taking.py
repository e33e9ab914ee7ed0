"""Taking a backup. It reads one snapshot and holds no lock that a writer waits for."""

import json
import os
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from django.db import Error, connection, transaction

from dolbom.service import clock
from dolbom.service.access import ADMIN, Viewer
from dolbom.service.backups import ABOUT, DATABASE, MODELS, SECRET
from dolbom.service.backups.copying import copy_rows, opened
from dolbom.service.config import config
from dolbom.service.disk import SPARE_BYTES
from dolbom.service.journal import where
from dolbom.service.watching import outages
from dolbom.tables import refuse
from dolbom.words import phrase


def take(viewer: Viewer, path: Path) -> None:
    """The file is replaced only by a whole one, which its owner alone can read."""
    viewer.require(ADMIN)
    try:
        _check_place(path)
        viewer.log("backup", detail=path.name)
        began = clock.now()
        with tempfile.TemporaryDirectory(".part", f".{path.name}.", path.parent) as staging:
            snapshot, packed = Path(staging, DATABASE), Path(staging, "packed")
            snapshot.touch(0o600)
            packed.touch(0o600)
            (_from_postgres if config().database_url else _from_sqlite)(snapshot)
            _pack(snapshot, packed, began.isoformat())
            packed.replace(path)
        outages.beat("backup", began)
    except OSError as error:
        refuse(phrase("bad.unwritable", why=error.strerror), str(path))
    except (Error, sqlite3.Error) as error:
        refuse(phrase("backup.failed", why=getattr(error, "sqlite_errorname", where(error))), str(path))


def room_needed() -> int:
    """In bytes, for the snapshot and its packed copy."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_database_size(current_database())"
            if config().database_url
            else "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        return 2 * int(cursor.fetchone()[0]) + SPARE_BYTES


def _check_place(path: Path) -> None:
    real, data = path.resolve(), config().data.resolve()
    own = real.parent == data and real.name.startswith((DATABASE, SECRET, "startup.lock", config().in_use_mark.name))
    if own or real.is_relative_to(data / MODELS) or (path.exists() and not path.is_file()):
        refuse(phrase("backup.not_there"), str(path))
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    if (free := shutil.disk_usage(path.parent).free) < (needed := room_needed()):
        refuse(phrase("backup.no_room", needed=needed >> 20, free=free >> 20), str(path))


def _from_sqlite(snapshot: Path) -> None:
    with closing(sqlite3.connect(config().database_file, 30, isolation_level=None)) as source:
        source.execute("PRAGMA synchronous=OFF")  # of the copy, whose flush the server's commits would wait behind
        source.execute("VACUUM INTO ?", [str(snapshot)])
    with closing(sqlite3.connect(snapshot, isolation_level=None)) as copy:
        copy.executescript("PRAGMA synchronous=OFF; PRAGMA secure_delete=ON; DELETE FROM django_session")


def _from_postgres(snapshot: Path) -> None:
    with opened(snapshot) as copy, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        copy_rows("default", copy)


def _pack(snapshot: Path, packed: Path, taken: str) -> None:
    models = {f"{MODELS}/{it.name}": it for it in sorted(config().models.glob("[!.]*")) if it.is_file()}
    files = {DATABASE: snapshot, SECRET: config().secret_file, **models}
    about = {"release": version("dolbom"), "taken": taken, "models": [it.name for it in models.values()]}
    with packed.open("wb") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.writestr(ABOUT, json.dumps(about))
            for name, source in files.items():
                archive.write(source, name)
        file.flush()
        os.fsync(file.fileno())
