"""An alert is opened, acknowledged and resolved. Each change is a row."""

import threading
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from dolbom.kinds import KINDS, Priority
from dolbom.service import clock
from dolbom.service.access import WORKER, Viewer, one
from dolbom.service.config import config
from dolbom.service.models import Alert, Change, Message, Outage, Resident, Watch
from dolbom.service.watching.schedule import BACKLOG, review
from dolbom.service.writes import writing
from dolbom.tables import pick

State, Verdict = Alert.State, Alert.Verdict
FRESH = timedelta(hours=12)  # what ended before this wakes nobody
UNRESOLVED = (State.OPEN, State.ACKNOWLEDGED)
UNASKED = (Verdict.PAST, Verdict.AWAY, Verdict.TEST)
# Set when there may be something to send. Other processes' alerts are found by polling.
news = threading.Event()


def priority(alert: Alert, now: datetime) -> Priority:
    """Its kind's, unless it has been over for so long that it can wait for the morning."""
    declared = KINDS[alert.kind].priority
    return Priority.ROUTINE if declared is None or _age(alert, now) > FRESH else declared


def _age(alert: Alert, now: datetime) -> timedelta:
    """How long ago it ended. What a device has just sent gets the benefit of any doubt about the server's clock."""
    age, doubt = now - max(alert.end, alert.raised_at), clock.doubt()
    if doubt and Watch.objects.filter(person=alert.person_id, table=alert.table, arrived__gte=now - FRESH).exists():
        return age - doubt
    return age


def in_daytime(moment: datetime) -> datetime:
    """That moment, or else the morning after it."""
    local = timezone.localtime(moment)
    if config().morning_hour <= local.hour < config().evening_hour:
        return moment
    morning = local.replace(hour=config().morning_hour, minute=0, second=0, microsecond=0)
    return morning if local < morning else morning + timedelta(days=1)


def _excuse(alert: Alert, now: datetime) -> str:
    """Why nobody need be told, if so."""
    latest = max(alert.end, alert.raised_at)
    if _age(alert, now) > BACKLOG:
        return Verdict.PAST
    if KINDS[alert.kind].priority == Priority.EMERGENCY:
        return ""
    away = Outage.objects.filter(person=alert.person_id, cause=Outage.Cause.AWAY, start__lte=latest, end__gte=latest)
    left = Resident.objects.filter(pk=alert.person_id).exclude(standing=Resident.Standing.ACTIVE)
    return Verdict.AWAY if away.exists() or left.exists() else ""


def admit(alert: Alert, now: datetime, *, is_test: bool = False) -> None:
    """Store a new finding, inside a transaction. One that is stored already begins again from the first step."""
    excuse = Verdict.TEST if is_test else _excuse(alert, now)
    if alert.pk and excuse:
        return
    alert.created, alert.verdict, alert.step = now, excuse, 0
    alert.state = State.RESOLVED if excuse else State.OPEN
    alert.priority = priority(alert, now)
    if excuse:
        alert.due = None
    else:
        alert.due = in_daytime(now) if alert.priority == Priority.ROUTINE else now
    alert.save()
    Change.objects.create(alert=alert, at=now, what=alert.state)
    if alert.ongoing is False:
        mark_over(alert)
    transaction.on_commit(news.set)


def take(alert: Alert, by: str, note: str = "") -> bool:
    """Acknowledge, inside a transaction. False if somebody already has."""
    taken = Alert.objects.filter(pk=alert.pk, state=State.OPEN).update(state=State.ACKNOWLEDGED, due=None)
    if taken:
        _changed(alert, State.ACKNOWLEDGED, by, note)
    return bool(taken)


def close(alert: Alert, verdict: str, by: str, note: str = "") -> None:
    """Resolve, inside a transaction. A verdict can be corrected by giving another."""
    if (
        Alert.objects.filter(pk=alert.pk)
        .exclude(verdict=verdict)
        .update(state=State.RESOLVED, verdict=verdict, due=None)
    ):
        _changed(alert, State.RESOLVED, by, note)
    elif note:
        Change.objects.create(alert=alert, what=State.RESOLVED, by=by, note=note)


def mark_over(alert: Alert) -> None:
    """They are back, moving or heard again. Inside a transaction. Only a device's trouble needs nobody to close it."""
    Alert.objects.filter(pk=alert.pk).update(ongoing=False)
    alert.refresh_from_db()
    if alert.handling.closes_itself and alert.state in UNRESOLVED:
        close(alert, Verdict.ENDED, WORKER.name)


def _changed(alert: Alert, what: str, by: str, note: str) -> None:
    Change.objects.create(alert=alert, what=what, by=by, note=note)
    alert.messages.filter(state=Message.State.WAITING).update(state=Message.State.CANCELLED, due=None)
    alert.refresh_from_db()


def acknowledge(viewer: Viewer, alert: int, note: str = "") -> Alert:
    found = one(viewer.alerts(), alert)
    with writing():
        take(found, viewer.label, note)
        viewer.log("acknowledge", [found.person_id], found.pk)
    return found


def resolve(viewer: Viewer, alert: int, verdict: str, note: str = "") -> Alert:
    """A home's profile is learnt again with that day as ordinary, if the verdict is false."""
    found = one(viewer.alerts(), alert)
    pick(dict.fromkeys((Verdict.REAL.value, Verdict.FALSE.value)), verdict, "verdict")
    with writing():
        if found.table == "events" and Verdict.FALSE in (verdict, found.verdict):
            review("false_alerts", {found.person_id})
        close(found, verdict, viewer.label, note)
        viewer.log("resolve", [found.person_id], f"{found.pk}: {verdict}")
    return found
