"""The day's round: the attention list by person, with what makes it incomplete."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import Max, Q, QuerySet, prefetch_related_objects

from dolbom.kinds import FINDING_KINDS, SNOOZABLE, Urgency
from dolbom.service import attention, clock
from dolbom.service.access import CARERS, Viewer, one
from dolbom.service.alerts import delivery, whereabouts
from dolbom.service.models import (
    Alert,
    Audit,
    Change,
    Contact,
    Device,
    Guardian,
    Item,
    Message,
    Resident,
    Snooze,
    Watch,
)
from dolbom.service.models.fields import digest
from dolbom.service.registry import records, residents
from dolbom.tables.vocabulary import PLACES

Subject = tuple[str | None, str | None, str | None]  # a person, a place or a region
LOGGED_FOR = timedelta(hours=1)


class Entry(NamedTuple):
    """Enough of a line to rank, filter and count it. `row` is an alert, or an item's number."""

    subject: Subject
    kind: str
    urgency: str
    row: Alert | int


@dataclass
class Row:
    """A line, and what has become of it. `mine` says that its resident is in the viewer's care."""

    line: attention.Line
    mine: bool
    taken: Change | None = None
    unreachable: bool = False
    undelivered: list[str] = field(default_factory=list)
    phone: str | None = None  # a place's
    guardians: list[Guardian] = field(default_factory=list)
    away_until: date | None = None
    position: whereabouts.Whereabouts | None = None  # that came with an alarm

    @property
    def id(self) -> str:
        """It outlasts a new brief."""
        if self.line.item is None:
            return f"alert-{self.line.alert and self.line.alert.pk}"
        item = self.line.item
        return f"item-{digest(repr((item.person_id, item.place, item.region, item.kind, item.reason)))[:12]}"

    @property
    def snoozable(self) -> bool:
        unanswered = self.line.alert and self.line.alert.state == Alert.State.OPEN
        return self.mine and self.line.kind in SNOOZABLE and not unanswered


@dataclass
class Card:
    subject: Subject
    rows: list[Row]
    contact: Contact | None

    @property
    def id(self) -> str:
        return digest(repr(self.subject))[:12]

    @property
    def newest_open(self) -> int:
        return max((it.line.alert.pk for it in self.rows if it.line.alert and it.line.alert.state == "open"), default=0)


def entries(viewer: Viewer) -> list[Entry]:
    """The most urgent first, and within an urgency the alerts."""
    found = [Entry((it.person_id, None, None), it.kind, it.urgency.name.lower(), it) for it in attention.alerts(viewer)]
    listed = attention.items(viewer).values_list("pk", "person", "place", "region", "kind", "urgency")
    found += [
        Entry((person, None, None) if person else (None, place, region), kind, urgency, pk)
        for pk, person, place, region, kind, urgency in listed
    ]
    order = {level.name.lower(): level.value for level in Urgency}
    return sorted(found, key=lambda it: order[it.urgency])


def grouped(viewer: Viewer, found: list[Entry], *, urgency: str = "", kind: str = "", q: str = "") -> list[list[Entry]]:
    """Those whom the filters select, each with all of their lines: one call settles them together."""
    groups: dict[Subject, list[Entry]] = defaultdict(list)
    for entry in found:
        groups[entry.subject].append(entry)
    chosen = [
        group
        for group in groups.values()
        if urgency in ("", group[0].urgency) and (not kind or any(it.kind == kind for it in group))
    ]
    if not q:
        return chosen
    match = Q(name__icontains=q) | Q(pk__icontains=q) | Q(address__icontains=q) | Q(region__icontains=q)
    match |= Q(nurse__icontains=q) | Q(carer__name__icontains=q)
    people = set(Resident.objects.filter(match).values_list("pk", flat=True))
    others = attention.items(viewer).filter(Q(name__icontains=q) | Q(region__icontains=q), person=None)
    named = set(others.values_list("person", "place", "region"))
    return [it for it in chosen if it[0].subject[0] in people or it[0].subject in named]


def cards(viewer: Viewer, groups: Sequence[list[Entry]], *, action: str = "today", again: bool = False) -> list[Card]:
    """The viewer is logged as having seen them. A page that refreshes itself, `again`, logs only who is new to it."""
    shown = [entry.row for group in groups for entry in group]
    items = Item.objects.select_related("person").defer("person__answers")
    stored = items.in_bulk([it for it in shown if isinstance(it, int)])  # a new brief may have taken some away
    found = [[stored.get(it.row) if isinstance(it.row, int) else it.row for it in group] for group in groups]
    people = [person for group in groups if (person := group[0].subject[0])]
    made = iter(rows(viewer, [it for group in found for it in group if it]))
    contacts = last_contacts(viewer, people)
    log_seen(viewer, action, people, again=again)
    return [
        Card(group[0].subject, [next(made) for it in own if it], contacts.get(group[0].subject[0] or ""))
        for group, own in zip(groups, found, strict=True)
        if any(own)
    ]


def log_seen(viewer: Viewer, action: str, people: Iterable[str], *, again: bool) -> None:
    if (shown := set(people)) and (unseen := shown - (_logged(viewer, action) if again else set())):
        viewer.log(action, sorted(unseen))


def _logged(viewer: Viewer, action: str) -> set[str]:
    lately = Audit.objects.filter(at__gt=clock.now() - LOGGED_FOR, who=viewer.name, address=viewer.address)
    return {it for people in lately.filter(action=action).values_list("people", flat=True) for it in people.split("\n")}


def rows(viewer: Viewer, found: Sequence[Alert | Item]) -> list[Row]:
    mine: set[str] = set()
    if viewer.role in CARERS:
        mine = set(viewer.residents().filter(pk__in={it.person_id for it in found}).values_list("pk", flat=True))
    made = [Row(line, bool(line.person and line.person.pk in mine)) for line in attention.lines(found)]
    prefetch_related_objects([it.line.person for it in made if it.line.person], "carer")
    alerts = {it.line.alert.pk: it for it in made if it.line.alert}
    told = Change.objects.filter(alert__in=alerts, what__in=("open", "acknowledged", "unreachable", "escalated"))
    latest = told.values("alert", "what").annotate(last=Max("pk")).values("last")
    for change in Change.objects.filter(pk__in=latest).order_by("pk"):
        if change.what in ("open", "acknowledged"):  # it may have been opened again since
            alerts[change.alert_id].taken = None if change.what == "open" else change
        else:
            alerts[change.alert_id].unreachable = change.what == "unreachable"
    for alert, recipient in sorted(delivery.unreached(list(alerts))):
        alerts[alert].undelivered.append(recipient)
    if viewer.role in CARERS:
        _add_what_a_responder_needs(made)
    if places := [(it, it.line.item.place) for it in made if it.line.item and it.line.item.place]:
        phones = dict(PLACES.filled(records.stored("places")).select("place", "phone").rows())
        for row, place in places:
            row.phone = phones.get(place)
    return made


def _add_what_a_responder_needs(made: list[Row]) -> None:
    """Also for a nurse on duty, who is shown another's resident only with an alert that was sent to them."""
    about_people = [(it, it.line.person.pk) for it in made if it.line.person]
    away = residents.last_days_away({person for _, person in about_people})
    with_findings = {person for it, person in about_people if it.line.kind in FINDING_KINDS}
    guardians = defaultdict(list)
    for guardian in Guardian.objects.filter(person__in=with_findings).order_by("id"):
        guardians[guardian.person_id].append(guardian)
    for row, person in about_people:
        row.guardians, row.away_until = guardians[person], away.get(person)
        row.position = whereabouts.of_the_alarm(row.line.alert) if row.line.alert else None


def without_the_away(groups: list[list[Entry]]) -> list[list[Entry]]:
    """For the round of calls and visits. Someone who is away stays on it only for an alert."""
    away = set(residents.stays_away().values_list("person", flat=True))
    return [it for it in groups if it[0].subject[0] not in away or any(isinstance(entry.row, Alert) for entry in it)]


def with_devices_to_collect(viewer: Viewer) -> list[Resident]:
    """Their residents who have died or moved away, and whose devices are still connected."""
    if viewer.role not in CARERS:
        return []
    connected = Device.objects.filter(revoked=None).exclude(person__standing=Resident.Standing.ACTIVE)
    return list(viewer.residents().filter(pk__in=connected.values("person")).only("name").order_by("name", "pk"))


def last_contacts(viewer: Viewer, people: Iterable[str]) -> dict[str, Contact]:
    """Each one's call or visit that was logged last."""
    if viewer.role not in CARERS:
        return {}
    theirs = viewer.theirs(Contact.objects.filter(person__in=people).exclude(kind=Contact.Kind.NOTE))
    last = theirs.values("person").annotate(last=Max("pk")).values("last")
    return {it.person_id: it for it in Contact.objects.filter(pk__in=last)}


class News(NamedTuple):
    """It names nobody. `version` changes with any of the alerts, and each minute for all else."""

    unanswered: int
    urgent: bool
    lead: Alert | None
    version: str


def news(alerts: list[Alert]) -> News:
    """`lead` is the newest of the most urgent unanswered alerts."""
    unanswered = [it for it in alerts if it.state == Alert.State.OPEN]
    lead = min(unanswered, key=lambda it: (it.urgency, -it.raised_at.timestamp()), default=None)
    standing = sorted((it.pk, it.state, it.withdrawn, it.step) for it in alerts)
    version = digest(f"{standing} {clock.now():%F %R}")[:12]
    return News(len(unanswered), bool(lead and lead.urgency == Urgency.NOW), lead, version)


def troubles(viewer: Viewer) -> Counter[str]:
    """How many of their unanswered alerts have not reached a recipient, and how many logs cannot be judged."""
    if viewer.role not in CARERS:
        return Counter()
    unreached = delivery.unreached(viewer.alerts().filter(state=Alert.State.OPEN))
    return +Counter(undelivered=len({alert for alert, _ in unreached}), unjudged=_unjudged(viewer).count())


def _unjudged(viewer: Viewer) -> QuerySet[Watch]:
    return viewer.theirs(Watch.objects.filter(person__standing=Resident.Standing.ACTIVE).exclude(problem=""))


def unjudged(viewer: Viewer) -> QuerySet[Watch]:
    viewer.require(*CARERS)
    return _unjudged(viewer).select_related("person").defer("profile", "person__answers").order_by("person", "table")


def put_off(viewer: Viewer) -> QuerySet[Snooze]:
    """Snoozes in force and declined programmes, the latest first."""
    viewer.require(*CARERS)
    in_force = viewer.theirs(Snooze.objects.filter(Q(until=None) | Q(until__gt=clock.today())))
    return in_force.select_related("person").defer("person__answers").order_by("-pk")


def history(viewer: Viewer, alert: int) -> tuple[Row, QuerySet[Change], QuerySet[Message]]:
    found = one(viewer.alerts().select_related("person"), alert)
    viewer.log("view_alert", [found.person_id], found.pk)
    messages = found.messages.select_related("channel").order_by("-pk")
    return rows(viewer, [found])[0], found.changes.order_by("-pk"), messages
