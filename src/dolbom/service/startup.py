"""Making a process ready to use a data folder."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from dolbom.service import clock, disk, journal
from dolbom.service.config import config, variable
from dolbom.tables import refuse, write_files
from dolbom.words import phrase


def choose(**settings: object) -> None:
    """Override settings, for this process and those that it starts."""
    for name, value in settings.items():
        if value is not None:
            os.environ[variable(name)] = str(value.absolute() if isinstance(value, Path) else value)
    config.cache_clear()


def open_folder(data: Path | None = None, *, create: bool = True) -> None:
    """Make the folder, its secret and its database where they are missing, and bring the database up to date."""
    choose(data=data)
    folder, secret = config().data, config().secret_file
    if not (create or secret.exists()):
        refuse(phrase("bad.no_server_data"), str(folder))
    # Or a PostgreSQL server that is started without its URL would run on, with nobody to watch.
    if secret.exists() and not (config().database_url or config().database_file.exists()):
        refuse(phrase("bad.database_gone"), str(folder))
    try:
        with disk.refusing_when_full():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(folder / "startup.lock"):
                _set_up()
    except OSError as error:
        refuse(phrase("bad.unwritable", why=error.strerror), str(folder))


def _set_up() -> None:
    secret, unfinished = config().secret_file, config().data / "setting-up"
    if not secret.exists():
        unfinished.touch()
        if not config().database_url:
            config().database_file.touch(0o600)  # SQLite gives its other files the same mode
        write_files({secret: secrets.token_urlsafe(50).encode()})
        secret.chmod(0o600)
    attach()
    migrate(must_exist=not unfinished.exists())
    _check_not_emptied()
    unfinished.unlink(missing_ok=True)


def _check_not_emptied() -> None:
    """A database whose rows are all gone would pass for a new centre's, in which nobody needs attention."""
    from dolbom.service.models import Pulse

    if not Pulse.objects.filter(name="set up").exists():
        if config().in_use_mark.exists():
            refuse(phrase("bad.database_emptied"), str(config().data))
        Pulse("set up", clock.now()).put()
    if not config().in_use_mark.exists():
        config().in_use_mark.touch()


@contextmanager
def only_server() -> Iterator[None]:
    """Hold the folder for one server. A second would take the first one's uploads, broker session and clock."""
    try:
        lock = FileLock(config().data / "server.lock").acquire(blocking=False)
    except Timeout:
        refuse(phrase("bad.already_serving"), str(config().data))
    with lock:
        yield


def attach() -> None:
    """All that a process needs when another has opened the folder."""
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "dolbom.service.settings"
    if config().database_url:
        try:
            import psycopg  # noqa: F401
        except ImportError:
            refuse(phrase("bad.no_postgres"), variable("database_url"))
    journal.start()
    django.setup()
    from django.db.backends.signals import connection_created

    from dolbom.service import writes

    connection_created.connect(writes.configure)


def migrate(alias: str = "default", *, must_exist: bool = False) -> None:
    from django.core.management import call_command
    from django.db import DatabaseError, connections
    from django.db.migrations.executor import MigrationExecutor

    try:
        executor = MigrationExecutor(connections[alias])
    except DatabaseError as error:
        if disk.is_full(error):
            raise
        refuse(phrase("bad.database", why=str(error).strip().splitlines()[0]))
    if must_exist and not any(app == "service" for app, _ in executor.loader.applied_migrations):
        refuse(phrase("bad.database_emptied"), str(config().data))
    known = executor.loader.graph
    if any(key[0] == "service" and key not in known.nodes for key in executor.loader.applied_migrations):
        refuse(phrase("bad.newer_data"))
    if executor.migration_plan(known.leaf_nodes()):
        call_command("migrate", database=alias, interactive=False, verbosity=0)
