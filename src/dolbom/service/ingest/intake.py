"""Storing what a device reported, as far as the resident's consent goes."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, cast

from django.db import connection
from django.db.models import F
from django.db.models.functions import Coalesce
from django.utils import timezone

from dolbom.service.alerts import states
from dolbom.service.ingest.wire import EPOCH, MICROSECOND, Report, Row
from dolbom.service.models import Alert, Device, Outage, Parcel, Resident
from dolbom.service.registry import consent
from dolbom.service.watching.schedule import BACKLOG, SKEW
from dolbom.service.writes import shared_commit
from dolbom.tables import encoded
from dolbom.words import phrase

_line = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
MOST_ALARMS, RETRIED_FOR = 20, timedelta(minutes=10)


class Sender(NamedTuple):
    """A device, and what its resident allows. It is one query of a few columns, as every message needs it twice."""

    device: int
    person: str
    kind: str
    standing: str
    health: str
    location: str
    location_since: datetime | None


def sender(column: Literal["id", "digest", "topic"], *values: object, locking: bool = False) -> Sender | None:
    """The device with one of these values. In SQL, since composing the query took ten times as long as running it."""
    # A full lock would also stop rows that only refer to these, and deadlock with the detector on PostgreSQL.
    lock = "FOR NO KEY UPDATE" if locking and connection.features.has_select_for_update else ""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT d.id, r.person, d.kind, r.standing, r.health, r.location, r.location_since "
            "FROM service_device d JOIN service_resident r ON r.person = d.person_id "
            f"WHERE d.revoked IS NULL AND d.{column} IN ({', '.join(['%s'] * len(values))}) {lock}",
            cast(Any, values),
        )
        found = next(map(Sender._make, cursor.fetchall()), None)
    if found and (since := found.location_since) and not since.tzinfo:  # SQLite keeps no zone
        return found._replace(location_since=since.replace(tzinfo=UTC))
    return found


def accept(
    whose: Sender, report: Report, *, also: Callable[[], object] | None = None, memory: dict[str, Any] | None = None
) -> None:
    """Return only when it is on the disk."""
    useless = _says_nothing_of_the_present(report)
    packed = {table: _packed(table, _wanted(whose, table, rows)) for table, rows in report.rows.items()}

    def write() -> None:
        # Consent may have been withdrawn, or the resident erased, while the message was being read.
        if (fresh := sender("id", whose.device, locking=True)) is None:
            return
        fault = report.fault
        changes: dict[str, Any] = {"memory": memory} if memory and fresh.health in consent.IN_FORCE else {}
        for table, parcel in packed.items():
            if fresh.standing != Resident.Standing.ACTIVE:
                fault = "left"
            elif getattr(fresh, consent.NEEDED[table]) not in consent.IN_FORCE:
                fault = "consent"
            elif parcel:
                Parcel(
                    person_id=fresh.person, table=table, device_id=fresh.device, received=report.now, **parcel
                ).save()
        for time in report.alarms[-MOST_ALARMS:]:
            _raise_sos(fresh, time, report.now, live=report.alive)
        changes |= {"heard": Coalesce("heard", report.now) if useless else report.now} if report.alive else {}
        changes |= {"battery": report.battery} if report.battery is not None else {}
        changes |= {"unusable": F("unusable") + 1, "fault": fault} if fault else {}
        if changes:
            Device.objects.filter(pk=fresh.device).update(**changes)
        if also:
            also()

    shared_commit(write)


def _says_nothing_of_the_present(report: Report) -> bool:
    """A device that sends only faults, or whose clock is days behind, watches nobody and is as good as silent."""
    newest = max((row["time"] for rows in report.rows.values() for row in rows), default=None)
    return not report.alarms and (bool(report.fault) if newest is None else report.now - _time(newest) > BACKLOG)


def _time(micros: int) -> datetime:
    return EPOCH + micros * MICROSECOND


def _wanted(whose: Sender, table: str, rows: list[Row]) -> list[Row]:
    since = whose.location_since
    if table == "fixes" and since and any(_time(row["time"]) < since for row in rows):
        unwatched = consent.was_unwatched(whose.person)
        return [row for row in rows if not unwatched(_time(row["time"]))]
    return rows


def _packed(table: str, rows: list[Row]) -> dict[str, Any]:
    if not rows:
        return {}
    lines, times = [_line(row) + "\n" for row in rows], [row["time"] for row in rows]
    lines = lines if table == "motion" else list(dict.fromkeys(lines))  # a band at rest rightly repeats itself
    return {"first": _time(min(times)), "last": _time(max(times)), "count": len(lines), "rows": "".join(lines)}


def _raise_sos(whose: Sender, time: datetime | None, now: datetime, *, live: bool) -> None:
    """Whatever the device's clock says, it is treated as pressed now, and only its repeats are dropped."""
    key = f"sos:{whose.device}:{(time or now.replace(second=0, microsecond=0)).timestamp()}"
    if earlier := Alert.objects.filter(key=key).first():
        # A phone that lies still may give each SOS the time of its last fix.
        if not live or earlier.state == Alert.State.OPEN or now - earlier.created < RETRIED_FOR:
            return
        Alert.objects.filter(pk=earlier.pk).update(key=None)
        time = None
    start = time if time and time <= now + SKEW else now
    reason = encoded(phrase("reason.sos", time=f"{timezone.localtime(start):%m-%d %H:%M:%S}"))
    times = {"start": start, "end": start, "raised_at": max(now, start)}
    states.admit(Alert(person_id=whose.person, kind="sos", key=key, score=1, reason=reason, **times), now)


def hub_went(whose: Sender, *, up: bool, now: datetime) -> None:
    """Inside a transaction."""
    down = Outage.objects.filter(person=whose.person, cause=Outage.Cause.HUB, end=None)
    if up:
        down.update(end=now)
    elif not down.exists():
        Outage.objects.create(person_id=whose.person, cause=Outage.Cause.HUB, start=now)
