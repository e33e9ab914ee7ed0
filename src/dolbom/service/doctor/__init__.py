"""Checks of the set-up, each with its mend. They give counts, and never a resident's or a nurse's name."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from django.db import Error

from dolbom.service import startup
from dolbom.service.config import config
from dolbom.service.doctor import network
from dolbom.service.doctor.checks import Check, fault, warning
from dolbom.service.journal import where
from dolbom.tables import InputError

if TYPE_CHECKING:
    from dolbom.service.access import Viewer

__all__ = ["Check", "examine", "examine_folder"]


def examine(viewer: "Viewer", *, thorough: bool = False) -> list[Check]:
    """The first says which deployment is in force. `thorough` reads all of a SQLite file, too slow for a page."""
    from dolbom.service.access import ADMIN
    from dolbom.service.doctor import reach, running, storage

    viewer.require(ADMIN)
    found = list(network.checks())
    try:
        for checks in (storage.checks(thorough), running.checks(), reach.checks()):
            found.extend(checks)
    except Error as error:
        found.append(fault("doctor.database_down", why=where(error)))
    return found


def examine_folder(data: Path | None) -> Iterator[Check]:
    """For the command, which must also tell why a folder cannot be opened. It makes no folder."""
    settings: list[Check] = []
    try:
        startup.choose(data=data)
        settings = list(network.checks())
        if not (config().secret_file.exists() or config().database_file.exists()):
            yield from (*settings, warning("doctor.no_data", folder=str(config().data)))
            return
        if not config().secret_file.exists() or not (config().database_url or config().database_file.exists()):
            yield from (*settings, fault("doctor.half_missing", folder=str(config().data)))
            return
        startup.open_folder(create=False)
    except InputError as error:
        yield from (*settings, *(fault("doctor.cannot_open", problem=str(it)) for it in error.problems))
    except OSError:
        yield from (*settings, fault("doctor.read_only", folder=str(config().data)))
    else:
        from dolbom.service.access import Viewer

        yield from examine(Viewer.operator(), thorough=True)
