"""Storing what a device reported, as far as the resident's consent goes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, Literal, NamedTuple, cast

from django.db import connection
from django.db.models import F
from django.db.models.functions import Coalesce

from dolbom.service import clock, timekeeping
from dolbom.service.alerts.states import FRESH
from dolbom.service.ingest import alarms, hubs, rates
from dolbom.service.ingest.report import EPOCH, MICROSECOND, Report, Row
from dolbom.service.models import Device, EarlyRows, Parcel, Resident
from dolbom.service.registry import consent, devices
from dolbom.service.watching.schedule import BACKLOG
from dolbom.service.writes import shared_commit

_line = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
MOST_ALARMS = 20  # of one message


class Sender(NamedTuple):
    """A device, and what its resident allows. It is one query of a few columns, as every message needs it twice."""

    device: int
    person: str
    kind: str
    topic: str | None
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
            "SELECT d.id, r.person, d.kind, d.topic, r.standing, r.health, r.location, r.location_since "
            "FROM service_device d JOIN service_resident r ON r.person = d.person_id "
            f"WHERE d.revoked IS NULL AND d.{column} IN ({', '.join(['%s'] * len(values))}) {lock}",
            cast(Any, values),
        )
        found = next(map(Sender._make, cursor.fetchall()), None)
    if found and (since := found.location_since) and not since.tzinfo:  # SQLite keeps no zone
        return found._replace(location_since=since.replace(tzinfo=UTC))
    return found


def accept(whose: Sender, reports: Sequence[Report]) -> None:
    """Store one device's reports. Return only when they are on the disk."""
    parcels = [parcel for report in reports for parcel in _packed(whose, report)]
    early = [rows for report in reports for rows in _packed(whose, report, early=True)]

    home_rows = 0

    def write() -> None:
        nonlocal home_rows
        # Consent may have been withdrawn, or the resident erased, while the message was being read.
        if (fresh := sender("id", whose.device, locking=True)) is None:
            return
        from_sensors = _interpret_sensors(fresh, reports)
        rows = parcels + [parcel for report in from_sensors for parcel in _packed(fresh, report)]
        held = early + [it for report in from_sensors for it in _packed(fresh, report, early=True)]
        Parcel.objects.bulk_create(Parcel(**it) for it in rows if not _refusal(fresh, it["table"]))
        EarlyRows.objects.bulk_create(EarlyRows(**it) for it in held if not _refusal(fresh, it["table"]))
        home_rows = sum(it["count"] for it in rows if it["table"] in ("events", "heartbeats"))
        for report in (*reports, *from_sensors):
            _raise_alarms(fresh, report)
        _update_device(fresh, [*reports, *from_sensors])

    shared_commit(write)
    rates.HOME_ROWS.spend(whose.device, home_rows, on_credit=True)
    for report in reports:
        if report.alive and report.sent_at:
            timekeeping.witness(whose.person, report.sent_at)


def _refusal(whose: Sender, table: str) -> str:
    """Why rows of this table may not be stored, if so."""
    if whose.standing != Resident.Standing.ACTIVE:
        return "left"
    return "" if getattr(whose, consent.NEEDED[table]) in consent.IN_FORCE else "consent"


def _interpret_sensors(whose: Sender, reports: Sequence[Report]) -> list[Report]:
    """New reports, with the rows and alarms that Zigbee messages turn out to hold, given each sensor's last state."""
    sensors = hubs.Sensors(whose.device, has_consent=not _refusal(whose, "events"))
    interpreted = [sensors.interpret(it) for it in reports if it.sensor_messages or it.availability or it.roles]
    sensors.save()
    # Only a change matters, and most batches say the same throughout.
    for is_up, same in groupby((it for it in reports if it.hub_is_up is not None), lambda it: it.hub_is_up):
        hubs.record_hub_state(whose.device, whose.person, is_up=bool(is_up), now=next(same).now)
    return interpreted


def _raise_alarms(whose: Sender, report: Report) -> None:
    """An alarm needs no consent, but the position that came with it does."""
    for alarm in report.alarms[-MOST_ALARMS:]:
        if report.retained and alarm.time and report.now - alarm.time > FRESH:  # the broker keeps the last for ever
            continue
        position = alarm.position
        if position and (whose.location not in consent.IN_FORCE or _was_unwatched(whose, position.located_at)):
            alarm = replace(alarm, position=None)
        alarms.raise_alert(whose.device, whose.person, alarm, report.delivery, report.now)


def _update_device(whose: Sender, reports: Sequence[Report]) -> None:
    changes: dict[str, Any] = {}
    unusable = 0
    for report in reports:
        if report.alive and _tells_of_the_present(report):
            changes["heard"] = report.now
        elif report.alive:
            changes.setdefault("heard", Coalesce("heard", report.now))
        if report.battery is not None:
            changes["battery"] = report.battery
        if report.at_qos_0 is not None:
            changes["at_qos_0"] = report.at_qos_0
        if fault := next(filter(None, (_refusal(whose, table) for table in report.rows)), report.fault):
            unusable += 1
            changes |= {"fault": fault, "unusable": F("unusable") + unusable}
        # It may hold anything that the device measures, so it needs the same consent.
        if report.fault == "form" and not any(_refusal(whose, table) for table in devices.LOGS[whose.kind]):
            changes |= {"unread_message": report.excerpt, "unread_at": report.now}
    if changes:
        Device.objects.filter(pk=whose.device).update(**changes)


def _tells_of_the_present(report: Report) -> bool:
    """A device that sends only faults, or whose clock is days behind, watches nobody and is as good as silent."""
    if report.alarms:
        return True
    if not any(report.rows.values()):
        return not (report.fault or report.sensor_messages)
    newest = max(row["time"] for rows in report.rows.values() for row in rows)
    return report.now - clock.doubt() - _time(newest) <= BACKLOG


def _time(micros: int) -> datetime:
    return EPOCH + micros * MICROSECOND


def _was_unwatched(whose: Sender, moment: datetime) -> bool:
    return bool(whose.location_since and moment < whose.location_since and consent.was_unwatched(whose.person)(moment))


def _wanted(whose: Sender, table: str, rows: list[Row]) -> list[Row]:
    since = whose.location_since
    if table == "fixes" and since and any(_time(row["time"]) < since for row in rows):
        unwatched = consent.was_unwatched(whose.person)
        return [row for row in rows if not unwatched(_time(row["time"]))]
    return rows


def _packed(whose: Sender, report: Report, *, early: bool = False) -> Iterator[dict[str, Any]]:
    """The fields of a parcel for each table of which the report has rows."""
    for table, given in (report.early_rows if early else report.rows).items():
        if rows := _wanted(whose, table, given):
            lines, times = [_line(row) + "\n" for row in rows], [row["time"] for row in rows]
            if table != "motion":  # a band at rest rightly repeats itself
                lines = list(dict.fromkeys(lines))
            source = {"person_id": whose.person, "table": table, "device_id": whose.device, "received": report.now}
            span = {"first": _time(min(times)), "last": _time(max(times))}
            yield source | span | {"count": len(lines), "rows": "".join(lines)}
