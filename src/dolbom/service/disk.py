"""A full disk, which gets a plain refusal and not a fault of ours."""

import errno
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from dolbom.service.config import config
from dolbom.tables import refuse
from dolbom.words import phrase

SPARE_BYTES = 100 << 20  # what no backup or import may take, since a full disk would stop the alerts
RESERVE_BYTES = 16 << 20
NONE_LEFT_BYTES = 1 << 20
POSTGRES_DISK_FULL = "53100"


def free_bytes() -> int:
    return shutil.disk_usage(config().data).free


def tend_reserve() -> None:
    """Hold some space in a file, and give it up when the disk fills, so that alerts and the notice still go out."""
    reserve, free = config().data / "reserve", free_bytes()
    if free < NONE_LEFT_BYTES:
        reserve.unlink(missing_ok=True)
    elif free > SPARE_BYTES + RESERVE_BYTES and not reserve.exists():
        reserve.write_bytes(os.urandom(RESERVE_BYTES))  # which no file system can compress


def is_full(error: BaseException) -> bool:
    """Whether that is what the error means. SQLite may report it as any failure to write or open a file."""
    cause = error.__cause__ or error
    if isinstance(cause, sqlite3.OperationalError):
        return cause.sqlite_errorcode == sqlite3.SQLITE_FULL or free_bytes() < NONE_LEFT_BYTES
    no_space = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    return no_space or getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL


@contextmanager
def refusing_when_full() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_full(error):
            raise
        refuse(phrase("bad.disk_full"))


def require_room(size: int) -> None:
    if free_bytes() < size + SPARE_BYTES:
        refuse(phrase("backup.no_room", needed=(size + SPARE_BYTES) >> 20, free=free_bytes() >> 20))
