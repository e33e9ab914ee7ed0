"""Writing a large import in short transactions, so that an SOS never waits for it, and still all or nothing.

Its rows are first written as a batch, which readers do not see. One short transaction then commits the batch, and
what it replaced is removed afterwards. A batch that was never committed is taken back.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from django.db import Error, connection
from django.db.models import F, QuerySet
from filelock import FileLock, Timeout

from dolbom.service import disk, logbook
from dolbom.service.config import config
from dolbom.service.lots import lots
from dolbom.service.models import ImportBatch, Record, Volume
from dolbom.service.writes import delete_in_turns, in_turns, writing

RECORDS_AT_ONCE, MOST_RECORDS_AT_ONCE = 500, 5000
SORTED_BLOCK = 25_000  # records, whose keys fill a few hundred pages of their index
VOLUME_ROWS_AT_ONCE = 10 * logbook.FULL
VOLUMES_AT_ONCE = 100
STORED_BYTES_A_RECORD = 200  # besides its JSON, with the indexes


class RecordChange(NamedTuple):
    """A blank `row` removes the record."""

    table: str
    key: str
    person: str | None
    row: str


class Changes(NamedTuple):
    """The part of an import that can be large."""

    records: list[RecordChange]
    volumes: list[Volume]


@contextmanager
def staged(changes: Changes) -> Iterator[Callable[[], None]]:
    """Gives the write that makes the changes visible, to call inside the import's one transaction."""
    is_large = len(changes.records) > RECORDS_AT_ONCE or len(_grouped(changes.volumes)) > 1
    if not is_large or connection.vendor != "sqlite":  # PostgreSQL keeps no other writer waiting
        yield lambda: _write_at_once(changes)
        return
    with _one_at_a_time():
        _settle()
        disk.require_room(_size(changes))
        with writing():
            batch = ImportBatch.objects.create().pk
        try:
            write = partial(write_records, batch=batch)
            in_turns(_in_index_order(changes.records), write, RECORDS_AT_ONCE, at_most=MOST_RECORDS_AT_ONCE)
            in_turns(_grouped(changes.volumes), lambda some: _write_volumes(some[0], batch), 1)
            yield lambda: _commit(batch)
        finally:
            with suppress(Error):  # readers are not misled meanwhile, and the night tries again
                _settle()


def settle_abandoned() -> None:
    """Finish with the batch of an import that was killed."""
    if ImportBatch.objects.exists():
        with suppress(Timeout), _one_at_a_time().acquire(blocking=False):
            _settle()


def _one_at_a_time() -> FileLock:
    """A record has room for one previous row, so only one batch may be under way."""
    return FileLock(config().data / "staging.lock")


def _size(changes: Changes) -> int:
    records = sum(len(it.row) + STORED_BYTES_A_RECORD for it in changes.records)
    return records + sum(len(it.rows) for it in changes.volumes)


def _in_index_order(records: list[RecordChange]) -> list[RecordChange]:
    """Very many records, ordered so that each transaction changes few pages of the indexes by key and by person.

    In a file's own order, every record may cost a page of each.
    Removals change neither index yet, and keep their order.
    """
    if len(records) <= SORTED_BLOCK:
        return records
    ordered = [it for it in records if not it.row]
    for block in lots(sorted((it for it in records if it.row), key=attrgetter("key")), SORTED_BLOCK):
        ordered += sorted(block, key=lambda it: it.person or "")
    return ordered


def _grouped(volumes: list[Volume]) -> list[list[Volume]]:
    """In groups that are quick to write."""
    groups: list[list[Volume]] = []
    rows = 0
    for volume in volumes:
        if not groups or rows + volume.count > VOLUME_ROWS_AT_ONCE or len(groups[-1]) == VOLUMES_AT_ONCE:
            groups.append([])
            rows = 0
        groups[-1].append(volume)
        rows += volume.count
    return groups


def _write_at_once(changes: Changes) -> None:
    write_records(changes.records)
    for group in _grouped(changes.volumes):
        _write_volumes(group, None)


def write_records(changes: Sequence[RecordChange], batch: int | None = None) -> None:
    """Inside a transaction. With no batch they take effect at once, and outrank what an import has staged."""
    kept = [(*it, batch) for it in changes if it.row or batch]
    removed = [(it.table, it.key) for it in changes if not (it.row or batch)]
    previous = "service_record.row" if batch else "''"
    with connection.cursor() as cursor:
        cursor.executemany('DELETE FROM service_record WHERE "table" = %s AND "key" = %s', removed)
        cursor.executemany(
            'INSERT INTO service_record ("table", "key", person_id, "row", batch, previous) '
            "VALUES (%s, %s, %s, %s, %s, '') "
            f'ON CONFLICT ("table", "key") DO UPDATE SET previous = {previous}, "row" = excluded."row", '
            "batch = excluded.batch",
            kept,
        )


def _write_volumes(volumes: list[Volume], batch: int | None) -> None:
    for volume in volumes:
        volume.batch = batch
    Volume.objects.bulk_create(volumes)


def _commit(batch: int) -> None:
    ImportBatch.objects.filter(pk=batch).update(committed=True)


def _settle() -> None:
    """Remove what committed batches replaced, and take back the others. No import may be under way."""
    for batch in ImportBatch.objects.all():
        records = Record.with_staged.filter(batch=batch.pk)
        if batch.committed:
            _in_short_writes(records.filter(row=""), QuerySet.delete)
            _in_short_writes(records.exclude(previous=""), lambda rows: rows.update(previous=""))
        else:
            _in_short_writes(records.filter(previous=""), QuerySet.delete)
            _in_short_writes(records, lambda rows: rows.update(row=F("previous"), previous="", batch=None))
            delete_in_turns(Volume.with_staged.filter(batch=batch.pk), logbook.VOLUMES_AT_ONCE)
        with writing():
            batch.delete()


def _in_short_writes(records: QuerySet[Record], change: Callable[[QuerySet[Record]], object]) -> None:
    keys = list(records.order_by("id").values_list("pk", flat=True))

    def write(some: list[int]) -> None:
        change(records.filter(pk__range=(some[0], some[-1])))

    in_turns(keys, write, RECORDS_AT_ONCE, at_most=MOST_RECORDS_AT_ONCE)
