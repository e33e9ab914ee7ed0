"""Entering a case, and correcting one. Rows are stored as an import's would be."""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from datetime import date, datetime, time
from typing import Any, NamedTuple

import polars as pl

from dolbom.risk.diseases import known_as
from dolbom.service import clock
from dolbom.service.access import Viewer, one
from dolbom.service.infection.looking import ROLES, place_called
from dolbom.service.models import Record, Resident
from dolbom.service.night import jobs
from dolbom.service.registry import importing, records, residents
from dolbom.service.writes import writing
from dolbom.tables import refuse
from dolbom.tables.vocabulary import INFECTIONS, PLACES, VISITS
from dolbom.words import phrase

C = pl.col
OWN = 0  # in place of a record's number: the status in the person's own row
STATUS = tuple(INFECTIONS.by_name)[1:]


class Stay(NamedTuple):
    """With no `day`, they are there every day. A place that is not on record is added if it has a `type`."""

    place: str
    day: date | None = None
    start: time | None = None
    end: time | None = None
    type: str = ""


class History(NamedTuple):
    resident: Resident
    statuses: list[dict[str, Any]]
    visits: list[dict[str, Any]]


def history(viewer: Viewer, person: str) -> History:
    """What was entered or imported. Visits that were worked out from a track are not among it."""
    resident = _traced(viewer, person)
    statuses, visits = (
        table.filled(records.to_frame(table.name, resident.records.filter(table=table.name), ids=True))
        for table in (INFECTIONS, VISITS)
    )
    own = [{"record": OWN} | {it: getattr(resident, it) for it in STATUS}] if resident.status else []
    rows = [it | {"disease": it["disease"] and known_as(it["disease"])} for it in own + statuses.to_dicts()]
    rows = [it for it in rows if it["status"]]
    names = PLACES.filled(records.stored("places")).select("place", place_name="name")
    viewer.log("view", [resident.pk], "infections")
    return History(resident, rows, visits.join(names, "place", "left").sort("start", descending=True).to_dicts())


def enter(viewer: Viewer, who: Mapping[str, Any], status: Mapping[str, Any], stays: Sequence[Stay]) -> str:
    """A case, of the resident whom `who` identifies or else of a new person. Returns their id."""
    viewer.require(*ROLES)
    _check_status(status)
    tables: dict[str, list[dict[str, Any]]] = {}
    if (person := _registered(who)) is None:
        person = who.get("person") or _new_id("C")
        tables["people"] = [{**who, "person": person}]
    _store(viewer, person, tables | {"infections": [{**status, "person": person}]}, stays)
    return person


def add_visits(viewer: Viewer, person: str, stays: Sequence[Stay]) -> None:
    _store(viewer, _traced(viewer, person).pk, {}, stays)


def set_status(viewer: Viewer, person: str, record: int | None, status: Mapping[str, Any] | None) -> None:
    """Put `status` in the place of that record. With no record it is added, and with no status the record goes."""
    resident = _traced(viewer, person)
    _check_status(status or {})
    with writing():
        kept = {}
        if record == OWN:
            residents.add_rows(viewer, "people", [{"person": resident.pk, **(status or dict.fromkeys(STATUS))}])
        elif record is not None:
            own = resident.records.filter(table="infections")
            (kept,) = map(json.loads, records.json_rows(own.filter(pk=one(own, record).pk)))
            residents.remove_row(viewer, "infections", record)
        if status and record != OWN:
            residents.add_rows(viewer, "infections", [{**kept, **status, "person": resident.pk}])
    jobs.ask("brief")


def remove_visit(viewer: Viewer, person: str, record: int) -> None:
    found: Record = one(_traced(viewer, person).records.filter(table="visits"), record)
    residents.remove_row(viewer, "visits", found.pk)
    jobs.ask("brief")


def _traced(viewer: Viewer, person: str) -> Resident:
    viewer.require(*ROLES)
    return one(viewer.named(), person)


def _registered(who: Mapping[str, Any]) -> str | None:
    """An officer cannot search all residents, so one is known by their name with their id or their phone."""
    if who.get("person"):
        found = list(Resident.objects.filter(pk=who["person"]))
        if found and found[0].name not in (None, who["name"]):
            refuse(phrase("case.other_name"), "person")
    else:
        phone, namesakes = _digits(who.get("phone")), Resident.objects.filter(name=who["name"])
        found = [it for it in namesakes if phone and _digits(it.phone) == phone]
    if found[1:]:
        refuse(phrase("case.needs_id"), "person")
    if found and found[0].standing != Resident.Standing.ACTIVE:
        refuse(phrase("case.not_here"), "name")
    return found[0].pk if found else None


def _digits(phone: str | None) -> str:
    return re.sub(r"\D", "", phone or "")


def _new_id(prefix: str) -> str:
    return f"{prefix}-{clock.today():%y%m%d}-{secrets.token_hex(3).upper()}"


def _check_status(status: Mapping[str, Any]) -> None:
    for column in ("status_date", "reported"):
        _check_past(status.get(column), column)


def _check_past(day: date | None, source: str) -> None:
    if day and day > clock.today():
        refuse(phrase("case.future", day=day), source)


def _store(viewer: Viewer, person: str, tables: dict[str, list[dict[str, Any]]], stays: Sequence[Stay]) -> None:
    known = {it.place: place_called(it.place) for it in stays}
    types = {it.place: it.type for it in stays if it.type}
    ids = {name: key or _new_id("P") for name, key in known.items()}
    if unknown := [name for name, key in known.items() if not key and name not in types]:
        refuse(phrase("case.new_place", value=unknown[0]))
    fresh = [{"place": ids[name], "name": name, "type": types[name]} for name, key in known.items() if not key]
    tables = tables | {"visits": [{"person": person, "place": ids[it.place], **_times(it)} for it in stays]}
    sheets = {name: residents.as_sheet(rows) for name, rows in tables.items() if rows}
    with writing() if fresh else nullcontext():
        if fresh:  # by themselves, since one import's visits may name only its own places
            residents.add_rows(viewer, "places", list(fresh))
        importing.load(viewer, sheets, replace=False)
    jobs.ask("brief")


def _times(stay: Stay) -> dict[str, datetime | None]:
    """The engine takes midnight with no end as an unknown hour."""
    _check_past(stay.day, "")
    if (stay.start and not stay.day) or (stay.end and not (stay.start and stay.start < stay.end)):
        refuse(phrase("case.odd_times", value=stay.place))
    if not stay.day:
        return {"start": None, "end": None}
    start = datetime.combine(stay.day, stay.start or time.min)
    return {"start": start, "end": datetime.combine(stay.day, stay.end) if stay.end else None}
