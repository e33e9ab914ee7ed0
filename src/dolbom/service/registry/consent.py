"""Consent to health data and to location. Without it, or a statutory basis, no such data is stored."""

from collections.abc import Callable
from datetime import date, datetime
from itertools import pairwise
from typing import Any

from django.db.models import Q, QuerySet

from dolbom.service import clock
from dolbom.service.access import Viewer
from dolbom.service.ingest.zigbee2mqtt import without_activity
from dolbom.service.logbook import VOLUMES_AT_ONCE
from dolbom.service.lots import lots
from dolbom.service.models import (
    Alert,
    Consent,
    Device,
    EarlyRows,
    Item,
    Parcel,
    Record,
    Resident,
    Sensor,
    Volume,
    Watch,
)
from dolbom.service.registry.records import GPS_VISITS
from dolbom.service.writes import delete_in_turns, writing
from dolbom.tables import pick, refuse
from dolbom.words import phrase

HEALTH, LOCATION, State = Consent.Kind.HEALTH, Consent.Kind.LOCATION, Consent.State
IN_FORCE = (State.GIVEN, State.STATUTORY)
NEEDED = {"fixes": LOCATION, "events": HEALTH, "heartbeats": HEALTH, "motion": HEALTH}
KINDS = {"health": (HEALTH,), "location": (LOCATION,), "both": (HEALTH, LOCATION)}
LOGS = {kind: [table for table, needed in NEEDED.items() if needed == kind] for kind in Consent.Kind}
# What goes with the logs.
DERIVED = {LOCATION: ("zones", "edits", GPS_VISITS), HEALTH: ("sensors", "false_alerts", "falls")}


def allows(resident: Resident, table: str) -> bool:
    return getattr(resident, NEEDED[table]) in IN_FORCE


def record(
    viewer: Viewer, person: str, kind: str, state: str, *, given_by: str = "", basis: str = "", on: date | None = None
) -> None:
    """`kind` is health, location or both. A withdrawal erases the data."""
    resident, kinds = viewer.resident(person), pick(KINDS, kind, "kind")
    pick(dict.fromkeys(State.values), state, "state")
    if state == State.PAUSED and (kind != LOCATION or resident.location not in (*IN_FORCE, State.PAUSED)):
        refuse(phrase("bad.pause"), "state")
    if state in IN_FORCE and not basis.strip():
        refuse(phrase("bad.no_basis"), "basis")
    if on and on > clock.today():
        refuse(phrase("bad.future_consent"), "date")
    facts = {"state": state, "given_by": given_by, "basis": basis, "date": on or clock.today()}
    with writing():
        store(viewer, [Consent(person=resident, kind=it, **facts) for it in kinds])
    if state == State.WITHDRAWN:
        finish_erasing()


def store(viewer: Viewer, decisions: list[Consent]) -> None:
    """Inside a transaction, after which comes `finish_erasing`.

    A decision dated before the one in force is kept, and changes nothing.
    """
    for decision in decisions:
        decision.recorded_by = viewer.label
    Consent.objects.bulk_create(decisions, batch_size=500)
    touched = {(it.person_id, it.kind) for it in decisions}
    for people in lots(sorted({person for person, _ in touched})):
        history = Consent.objects.filter(person__in=people).order_by("date", "id")
        latest = {(person, kind): state for person, kind, state in history.values_list("person", "kind", "state")}
        for kind in Consent.Kind:
            for state in State:
                theirs = [it for it in people if (it, kind) in touched and latest[it, kind] == state]
                if theirs and state != State.WITHDRAWN:
                    for rows in _still_to_erase(kind):  # a new consent must not bring it back
                        rows.filter(person__in=theirs).delete()
                if theirs:
                    since = {"location_since": clock.now()} if kind == LOCATION else {}
                    Resident.objects.filter(pk__in=theirs).update(**{kind.value: state}, **since)
                if theirs and state == State.WITHDRAWN:
                    _erase(theirs, kind)
    for what in sorted({(it.kind, it.state) for it in decisions}):
        viewer.log("consent", (it.person_id for it in decisions if (it.kind, it.state) == what), "_".join(what))


def _erase(people: list[str], kind: Consent.Kind) -> None:
    """All that could still lead to an alert, or be worked out again. The bulk of it is left to `finish_erasing`."""
    theirs = Q(person__in=people, table__in=LOGS[kind])
    unresolved = Alert.objects.exclude(state=Alert.State.RESOLVED)
    for rows in (Watch.objects.all(), Parcel.objects.all(), EarlyRows.objects.all(), unresolved):
        rows.filter(theirs).delete()
    Record.objects.filter(person__in=people, table__in=DERIVED[kind]).delete()
    Device.objects.filter(person__in=people).update(unread_message="", unread_at=None)
    if kind == LOCATION:
        forget_positions(Alert.objects.filter(person__in=people))
    else:
        for sensor in Sensor.objects.filter(device__person__in=people):
            sensor.state, sensor.heard = without_activity(sensor.state), None
            sensor.save()
    # A reason for infection may name a place that only their fixes showed.
    stale = ("device_silent", "infection_risk") if kind == LOCATION else ("device_silent",)
    Item.objects.filter(person__in=people, kind__in=stale).delete()


def forget_positions(alerts: QuerySet[Alert]) -> None:
    """Erase the positions that came with these alarms."""
    alerts.filter(located_at__isnull=False).update(lat=None, lon=None, accuracy_m=None, located_at=None)


def _still_to_erase(kind: Consent.Kind) -> tuple[QuerySet[Any], QuerySet[Any]]:
    theirs = Q(table__in=LOGS[kind], **{f"person__{kind.value}": State.WITHDRAWN})
    return Volume.objects.filter(theirs), Alert.objects.filter(theirs)


def finish_erasing() -> None:
    """The logs of those who have withdrawn, which may be gigabytes. If it is cut short, the night does the rest."""
    for kind in Consent.Kind:
        volumes, alerts = _still_to_erase(kind)
        while volumes.exists():  # one may have been sealed anew meanwhile
            delete_in_turns(volumes, VOLUMES_AT_ONCE)
        delete_in_turns(alerts)


def pauses(person: str) -> list[tuple[datetime, datetime]]:
    """The times for which location was paused or withdrawn, and then allowed again."""
    return [(start, end) for (start, state), (end, _) in pairwise(_in_force(person)) if state not in IN_FORCE]


def _in_force(person: str) -> list[tuple[datetime, str]]:
    """Each decision on location that came into force, and when. One that was entered after a later one never did."""
    found, latest = [], date.min
    for at, state, on in (
        Consent.objects.filter(person=person, kind=LOCATION).order_by("id").values_list("at", "state", "date")
    ):
        if on >= latest:
            found.append((at, state))
            latest = on
    return found


def was_unwatched(person: str) -> Callable[[datetime], bool]:
    """Whether location was paused or withdrawn at a moment. A phone keeps such fixes, and sends them later."""
    changes = _in_force(person)

    def then(moment: datetime) -> bool:
        stopped = next((state not in IN_FORCE for at, state in reversed(changes) if at <= moment), False)
        return stopped or any(state == State.WITHDRAWN and moment < at for at, state in changes)

    return then
