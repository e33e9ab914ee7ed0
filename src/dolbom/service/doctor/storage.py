"""The database, the folder, the disk and the backups."""

import os
import shutil
from collections.abc import Iterator
from datetime import timedelta

from django.db import connection

from dolbom.service import clock
from dolbom.service.backups.taking import room_needed
from dolbom.service.config import config
from dolbom.service.disk import SPARE_BYTES
from dolbom.service.doctor.checks import Check, fault, ok, on_the_clock, warning
from dolbom.service.models import Pulse

LOW_BYTES, OLD = 1 << 30, timedelta(days=2)


def checks(thorough: bool) -> Iterator[Check]:
    yield from _folder()
    yield _database(thorough)
    yield from _backups()


def _folder() -> Iterator[Check]:
    folder = config().data
    if not os.access(folder, os.W_OK):
        yield fault("doctor.read_only", folder=str(folder))
    if os.name == "posix":  # Windows has access lists instead, which are not checked
        mode, files = folder.stat().st_mode, (config().secret_file, config().database_file)
        shared = mode & 0o011 and any(it.exists() and it.stat().st_mode & 0o066 for it in files)
        yield fault("doctor.exposed", folder=str(folder)) if shared or mode & 0o002 else ok("doctor.private")
    if (free := shutil.disk_usage(folder).free) < LOW_BYTES:
        yield (fault if free < SPARE_BYTES else warning)("doctor.disk_low", free=free >> 20)
    else:
        yield ok("doctor.disk", free=free >> 20)


def _database(thorough: bool) -> Check:
    with connection.cursor() as cursor:
        if config().database_url:
            for name in ("fsync", "synchronous_commit"):
                cursor.execute(f"SHOW {name}")
                if cursor.fetchone()[0] == "off":
                    return fault("doctor.database_lax", name=name)
        elif thorough:
            cursor.execute("PRAGMA quick_check(1)")
            if cursor.fetchone()[0] != "ok":
                return fault("doctor.database_damaged")
    return ok("doctor.database", kind=connection.display_name)


def _backups() -> Iterator[Check]:
    if last := Pulse.objects.filter(name="backup").first():
        at = on_the_clock(last.at)
        yield ok("doctor.backup", at=at) if clock.now() - last.at < OLD else warning("doctor.backup_old", at=at)
    else:
        yield warning("doctor.no_backup")
    if not config().backups_kept:
        yield warning("doctor.backups_off")
        return
    # The folder is made with the first backup.
    folder = next((it for it in (config().backups, *config().backups.parents) if os.access(it, os.F_OK)), None)
    if folder is None or not (folder.is_dir() and os.access(folder, os.W_OK)):
        yield fault("doctor.read_only", folder=str(config().backups))
    elif (free := shutil.disk_usage(folder).free) < (needed := room_needed()):
        yield fault("doctor.backup_no_room", needed=needed >> 20, free=free >> 20)
    elif folder.stat().st_dev == config().data.stat().st_dev:
        yield warning("doctor.same_disk")
