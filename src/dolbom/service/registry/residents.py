"""What staff do to one resident's record."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime, timedelta

import polars as pl
from django.db.models import QuerySet
from django.utils import timezone

from dolbom.kinds import SNOOZABLE
from dolbom.service import clock
from dolbom.service.access import ADMIN, CARERS, NURSE, NotFound, Viewer, one
from dolbom.service.logbook import VOLUMES_AT_ONCE
from dolbom.service.models import Contact, Guardian, Message, Outage, Record, Resident, Snooze, Watch
from dolbom.service.registry import importing, records
from dolbom.service.registry.admission import LONGEST_ID, check_unused
from dolbom.service.registry.revisions import touch
from dolbom.service.registry.rights import writable
from dolbom.service.registry.staging import MOST_RECORDS_AT_ONCE
from dolbom.service.watching.schedule import review
from dolbom.service.writes import delete_in_turns, writing
from dolbom.tables import pick, refuse
from dolbom.words import phrase

LONGEST = timedelta(days=366)


def save(viewer: Viewer, person: str, values: Mapping[str, object], *, new: bool = False) -> Resident:
    """Set columns of `people`, or survey answers. They are read as a file's would be, and None clears one."""
    viewer.require(*CARERS)
    if not new:
        viewer.resident(person)
    elif Resident.objects.filter(pk=person.strip()).exists():
        refuse(phrase("bad.taken", value=person), "person")
    (loading,) = add_rows(viewer, "people", [{**values, "person": person}])
    if loading.rows.is_empty():
        refuse(phrase("bad.odd_id", value=person, longest=LONGEST_ID), "person")
    return viewer.resident(loading.rows["person"][0])


def add_rows(viewer: Viewer, table: str, rows: list[Mapping[str, object]]) -> list[importing.Loading]:
    """Rows from a form or the API. Those that are stored stay."""
    return importing.load(viewer, {table: as_sheet(rows)}, replace=False)


def as_sheet(rows: Sequence[Mapping[str, object]]) -> pl.DataFrame:
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[None if row.get(name) in (None, "") else _text(row[name]) for name in names] for row in rows]
    return pl.DataFrame(cells, dict.fromkeys(map(_text, names), pl.String), orient="row")


def _text(value: object) -> str:
    return str(value).encode(errors="replace").decode().replace("\0", " ")


def remove_row(viewer: Viewer, table: str, record: int) -> None:
    table = writable(viewer, table)
    rows: QuerySet[Guardian] | QuerySet[Record] = (
        Guardian.objects.all() if table == "guardians" else Record.objects.filter(table=table)
    )
    found = (rows.filter(person__in=viewer.residents()) if viewer.role == NURSE else rows).filter(pk=record).first()
    if found is None:
        raise NotFound(record)
    if isinstance(found, Record):
        check_unused(table, records.to_frame(table, Record.objects.filter(pk=record)))
    with writing():
        found.delete()
        review(table, {found.person_id})
        viewer.log("remove", [found.person_id], table)


def set_standing(viewer: Viewer, person: str, standing: str) -> None:
    """Someone who has moved away or died is no longer watched. Their record stays until it is erased.

    Their open alerts stay too, since each may need an answer all the same.
    """
    resident = viewer.resident(person)
    pick(dict.fromkeys(Resident.Standing.values), standing, "standing")
    with writing():
        Resident.objects.filter(pk=resident.pk).update(standing=standing)
        touch("people")
        if standing != Resident.Standing.ACTIVE:
            Watch.objects.filter(person=resident).update(arrived=None)
        viewer.log("standing", [resident.pk], standing)


def set_visit_days(viewer: Viewer, person: str, days: int | None) -> None:
    resident = viewer.resident(person)
    if days is not None and not 1 <= days <= 3650:
        refuse(phrase("bad.range", value=days, low=1, high=3650), "visit_days")
    with writing():
        Resident.objects.filter(pk=resident.pk).update(visit_days=days)
        viewer.log("visit_days", [resident.pk], days or "")


def away_until(viewer: Viewer, person: str, day: date | None) -> None:
    """Up to the end of that day, as in hospital, only an emergency is a new alert. None says that they are back."""
    resident, now = viewer.resident(person), clock.now()
    stays = stays_away().filter(person=resident)
    end = day and clock.midnight(_soon(day, "until") + timedelta(1))
    with writing():
        if not stays.update(end=end or now) and end:
            Outage.objects.create(person=resident, cause=Outage.Cause.AWAY, start=now, end=end)
        viewer.log("away", [resident.pk], day or "")


def stays_away() -> QuerySet[Outage]:
    """Those that have not ended."""
    return Outage.objects.filter(cause=Outage.Cause.AWAY, end__gt=clock.now())


def last_days_away(people: Collection[str]) -> dict[str, date]:
    """For those of them who are away now."""
    ends = stays_away().filter(person__in=people).order_by("end").values_list("person", "end")
    return {person: timezone.localdate(end - timedelta(seconds=1)) for person, end in ends if end}


def _soon(day: date, source: str) -> date:
    today = clock.today()
    if not today <= day <= today + LONGEST:
        refuse(phrase("bad.day_between", low=today, high=today + LONGEST), source)
    return day


def log_contact(viewer: Viewer, person: str, kind: str, note: str = "", at: datetime | None = None) -> Contact:
    resident, now = viewer.resident(person), clock.now()
    pick(dict.fromkeys(Contact.Kind.values), kind, "kind")
    if kind == Contact.Kind.NOTE and not note.strip():
        refuse(phrase("timeline.blank"), "note")
    if at and not now - 10 * LONGEST <= at <= now + timedelta(minutes=5):
        refuse(phrase("bad.day_between", low=(now - 10 * LONGEST).date(), high=clock.today()), "at")
    with writing():
        viewer.log(kind, [resident.pk])
        return Contact.objects.create(person=resident, kind=kind, note=note, at=at or now, by=viewer.label)


def snooze(viewer: Viewer, person: str, kind: str, until: date) -> Snooze:
    """Leave this kind off the day's list before `until`. A new alert is still raised and sent."""
    resident = viewer.resident(person)
    pick(dict.fromkeys(SNOOZABLE), kind, "kind")
    with writing():
        viewer.log("snooze", [resident.pk], kind)
        return Snooze.objects.create(person=resident, kind=kind, until=_soon(until, "until"), by=viewer.label)


def decline(viewer: Viewer, person: str, programme: str) -> Snooze:
    """The resident does not want this programme, so it is not listed for them again."""
    resident = viewer.resident(person)
    if not programme.strip():
        raise NotFound("programme")
    with writing():
        viewer.log("decline", [resident.pk], programme)
        facts = {"person": resident, "kind": "welfare_gap", "programme": programme, "until": None}
        return Snooze.objects.filter(**facts).first() or Snooze.objects.create(**facts, by=viewer.label)


def enrol(viewer: Viewer, person: str, programme: str) -> None:
    """They have the programme from today, so it leaves the list at once."""
    resident = viewer.resident(person)
    add_rows(viewer, "enrolments", [{"person": resident.pk, "programme": programme, "date": clock.today()}])
    with writing():
        resident.items.filter(programme=programme).delete()


def unsnooze(viewer: Viewer, snooze: int) -> None:
    found = one(viewer.theirs(Snooze.objects.all()), snooze)
    with writing():
        found.delete()
        viewer.log("unsnooze", [found.person_id], found.kind)


def erase(viewer: Viewer, person: str) -> None:
    """Everything but the audit log, which knows them by their id alone."""
    viewer.require(ADMIN)
    resident = viewer.resident(person)
    viewer.log("erase", [resident.pk])
    delete_in_turns(resident.volumes.all(), VOLUMES_AT_ONCE)  # a band's month may be a gigabyte
    delete_in_turns(resident.parcels.all())
    delete_in_turns(Record.with_staged.filter(person=resident), at_most=MOST_RECORDS_AT_ONCE)
    with writing():
        Message.objects.filter(guardian__person=resident).delete()  # a test belongs to no alert
        resident.delete()
