"""Alarms that the database could not take at once. Some devices never send an SOS again, so it waits here instead."""

import json
import threading
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from dolbom.service.config import config
from dolbom.tables import InputError, write_files

MOST_BYTES = 64 << 20  # while the database is down no secret can be checked, so a stranger's messages land here too
OVERHEAD_BYTES = 4096  # what a file takes on the disk, however small


class Posted(NamedTuple):
    """A message as it came over HTTP. `digest` is that of the secret in its path."""

    id: str
    digest: str
    query: str
    body: bytes
    received: datetime


_waiting: dict[str, Posted] = {}
_lock = threading.Lock()


def keep(message: Posted) -> bool:
    """Whether it is safe on the disk. If the disk is full, it is still kept in memory."""
    with _lock:
        if sum(len(it.body) + OVERHEAD_BYTES for it in _waiting.values()) > MOST_BYTES:
            return False
        saved = message._replace(body=b"")._asdict() | {"body": b64encode(message.body).decode()}
        try:
            write_files({config().alarm_spool / f"{message.id}.json": json.dumps(saved, default=str).encode()})
        except InputError:
            return False
        finally:
            _waiting[message.id] = message
    return True


def load() -> None:
    """Take up what an earlier server left."""
    for path in config().alarm_spool.glob("*.json"):
        saved = json.loads(path.read_bytes())
        saved |= {"body": b64decode(saved["body"]), "received": datetime.fromisoformat(saved["received"])}
        _waiting[saved["id"]] = Posted(**saved)


def drain(store: Callable[[Posted], object]) -> None:
    """Store each, the oldest first. If that raises, it stays for the next time."""
    with _lock:
        waiting = sorted(_waiting.values(), key=lambda it: it.received)
    for message in waiting:
        store(message)
        with _lock:
            (config().alarm_spool / f"{message.id}.json").unlink(missing_ok=True)
            del _waiting[message.id]
