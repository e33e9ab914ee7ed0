"""One viewer's list for today: the alerts as they stand now, and then the latest brief."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import DurationField, Exists, ExpressionWrapper, IntegerField, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce

from dolbom.kinds import KINDS, ORDER, SNOOZABLE
from dolbom.service import clock
from dolbom.service.access import ADMIN, CARERS, NURSE, OFFICER, Viewer
from dolbom.service.alerts.states import UNRESOLVED
from dolbom.service.config import config
from dolbom.service.models import Alert, Brief, Contact, Item, Resident, Snooze
from dolbom.service.registry.residents import stays_away
from dolbom.tables import encoded
from dolbom.words import phrase

FOR_OFFICERS = [kind.name for kind in KINDS.values() if kind.for_officers]
NEED_THEM_HOME = [kind.name for kind in KINDS.values() if kind.needs_them_home]


def action_for(alert: Alert) -> str:
    return encoded(phrase(alert.handling.action))


def latest_brief() -> Brief | None:
    return Brief.objects.filter(ready=True).order_by("id").last()


def _snoozed() -> QuerySet[Snooze]:
    return Snooze.objects.filter(person=OuterRef("person"), kind=OuterRef("kind"), until__gt=clock.today())


def alerts(viewer: Viewer) -> list[Alert]:
    """Those not yet resolved: unanswered before answered, and the most urgent first. A snooze hides no open one."""
    if viewer.role not in CARERS:
        return []
    unresolved = viewer.alerts().filter(state__in=UNRESOLVED)
    shown = unresolved.exclude(Exists(_snoozed()), state=Alert.State.ACKNOWLEDGED, kind__in=SNOOZABLE)

    def order(alert: Alert) -> tuple[Any, ...]:
        newest = -alert.raised_at.timestamp()  # a file may bring yesterday's fall after this minute's SOS
        return alert.urgency, alert.state != Alert.State.OPEN, ORDER[alert.kind], newest, -alert.pk

    return sorted(shown.select_related("person").defer("person__answers"), key=order)


def items(viewer: Viewer) -> QuerySet[Item]:
    """Without what has been snoozed, declined or done, is about someone who has left, or needs them at home."""
    viewer.require(ADMIN, NURSE, OFFICER)
    brief = latest_brief()
    if brief is None:
        return Item.objects.none()
    rows = Item.objects.filter(Q(person=None) | Q(person__standing=Resident.Standing.ACTIVE), brief=brief)
    if viewer.role == OFFICER:
        rows = rows.filter(Q(person=None) | Q(person__in=viewer.named()), kind__in=FOR_OFFICERS)
    elif viewer.role == NURSE:
        rows = rows.filter(person__in=viewer.residents())
    declined = Snooze.objects.filter(person=OuterRef("person"), programme=OuterRef("programme"), until=None)
    # A visit may be written down days after it was made.
    every = Coalesce("person__visit_days", config().visit_days, output_field=IntegerField()) * Value(timedelta(1))
    next_day = clock.midnight(brief.on + timedelta(1))
    visits = Contact.objects.filter(person=OuterRef("person"), kind=Contact.Kind.VISIT)
    visited = visits.filter(at__gte=Value(next_day) - ExpressionWrapper(every, DurationField()))
    return (
        rows.filter(Q(alert=None) | Q(alert__verdict=Alert.Verdict.PAST), ~Exists(_snoozed()), ~Exists(declined))
        .filter(~Q(kind="visit_due") | ~Exists(visited))
        .exclude(kind__in=NEED_THEM_HOME, person__in=stays_away().values("person"))
        .select_related("person")
        .defer("person__answers")
        .order_by("rank")
    )


@dataclass(frozen=True)
class Line:
    """An alert or an item. `reason` and `action` are phrases as JSON."""

    kind: str
    urgency: str
    reason: str
    action: str
    person: Resident | None
    alert: Alert | None = None
    item: Item | None = None


def lines(found: Iterable[Alert | Item]) -> list[Line]:
    return [
        Line(it.kind, it.urgency.name.lower(), it.reason, action_for(it), it.person, alert=it)
        if isinstance(it, Alert)
        else Line(it.kind, it.urgency, it.reason, it.action, it.person, item=it)
        for it in found
    ]
