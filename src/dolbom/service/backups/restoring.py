"""Restoring a backup into a new data folder. It starts Django itself, since opening the folder would fill it."""

import json
import os
import re
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from django.db import Error, connection, transaction
from filelock import FileLock

from dolbom.service import clock, startup
from dolbom.service.backups import ABOUT, DATABASE, MODELS, SECRET
from dolbom.service.config import config, variable
from dolbom.tables import InputError, refuse
from dolbom.words import phrase

# What migrations fill, in a database that nobody has used.
BOOKKEEPING = {"django_migrations", "django_content_type", "auth_permission"}
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError, sqlite3.Error)


def restore(path: Path, data: Path | None = None) -> datetime:
    """Say when the backup was taken. After a failure, the folder and the database are as they were."""
    startup.choose(data=data)
    folder = config().data
    if not path.is_file():
        refuse(phrase("bad.no_file"), str(path))
    try:
        with ExitStack() as undo:
            _refuse_used_folder()
            for missing in reversed([it for it in (folder, *folder.parents) if not it.exists()]):
                missing.mkdir(0o700 if missing == folder else 0o777)
                undo.callback(_remove_empty, missing)
            undo.callback((folder / "startup.lock").unlink, missing_ok=True)
            with FileLock(folder / "startup.lock"):
                _refuse_used_folder()
                taken = _fill(path, folder / ".restoring")
            undo.pop_all()
    except OSError as error:
        refuse(phrase("bad.unwritable", why=error.strerror), str(folder))
    except Error as error:
        refuse(phrase("backup.not_stored", why=str(error).strip().partition("\n")[0]))
    return taken


def _remove_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _refuse_used_folder() -> None:
    if any([*config().data.glob(f"{DATABASE}*"), *config().data.glob(SECRET), *config().models.glob("*")]):
        refuse(phrase("backup.folder_in_use"), str(config().data))


def _fill(path: Path, staging: Path) -> datetime:
    shutil.rmtree(staging, ignore_errors=True)  # of a restore that was killed
    try:
        taken = _unpack(path, staging)
        startup.attach()
        from dolbom.service.access import Viewer
        from dolbom.service.backups.copying import copy_rows, opened
        from dolbom.service.models import Pulse

        with ExitStack() as undo:
            undo.callback(_clear_folder)
            with ExitStack() as whole:
                with opened(staging / DATABASE) as source:
                    if config().database_url:
                        _refuse_used_database()
                        whole.enter_context(transaction.atomic())  # PostgreSQL can take back its tables too
                        startup.migrate()
                        copy_rows(source, "default")
                _remove_empty(config().models)
                for name in (MODELS, SECRET) if config().database_url else (DATABASE, MODELS, SECRET):
                    (staging / name).replace(config().data / name)
                Pulse.objects.filter(at__gt=clock.now()).delete()  # another computer's clock says nothing of this one's
                Viewer.operator().log("restore", detail=f"{path.name}, {taken:%F %T %Z}")
            undo.pop_all()
        return taken
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _clear_folder() -> None:
    connection.close()
    shutil.rmtree(config().models, ignore_errors=True)
    for file in (config().secret_file, *config().data.glob(f"{DATABASE}*")):
        file.unlink(missing_ok=True)


def _refuse_used_database() -> None:
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names(cursor)) - BOOKKEEPING:
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                refuse(phrase("backup.database_in_use"), variable("database_url"))


def _unpack(path: Path, staging: Path) -> datetime:
    staging.mkdir(0o700)
    (staging / MODELS).mkdir(0o700)
    try:
        opened = path.open("rb")
    except OSError as error:
        refuse(phrase("bad.unreadable", why=error.strerror), str(path))
    try:
        with opened, zipfile.ZipFile(opened) as archive:
            if any(it.header_offset < 0 for it in archive.infolist()):  # a piece is missing
                raise zipfile.BadZipFile
            with archive.open(ABOUT) as file:
                about = json.loads(file.read(1 << 20))
            if _numbers(about["release"]) > _numbers(version("dolbom")):
                refuse(phrase("bad.newer_data"), str(path))
            if (size := sum(it.file_size for it in archive.infolist())) > (free := shutil.disk_usage(staging).free):
                refuse(phrase("backup.no_room", needed=size >> 20, free=free >> 20), str(config().data))
            # Only a name's last part is taken, so that none leads out of the folder.
            for name in (DATABASE, SECRET, *(f"{MODELS}/{Path(it).name}" for it in about["models"])):
                _extract(archive, name, staging / name)
            _check(staging)
            return datetime.fromisoformat(about["taken"])
    except InputError:
        raise
    except DAMAGE:
        refuse(phrase("backup.damaged"), str(path))


def _numbers(release: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", release)[:3]]


def _extract(archive: zipfile.ZipFile, name: str, target: Path) -> None:
    """Reading a member to its end checks its CRC."""
    target.touch(0o600)
    with archive.open(name) as source, target.open("wb") as file:
        shutil.copyfileobj(source, file)
        file.flush()
        os.fsync(file.fileno())


def _check(staging: Path) -> None:
    with closing(sqlite3.connect(staging / DATABASE)) as database:
        whole = database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        ours = database.execute("SELECT 1 FROM django_migrations WHERE app = 'service'").fetchone()
    if not (whole and ours and (staging / SECRET).read_text("ascii").strip()):
        raise zipfile.BadZipFile
