"""Residents. An id may hold a slash, so it always comes last in a path."""

import json
from datetime import date
from typing import Annotated, Any

from django.db.models import Max, Q, QuerySet
from django.http import HttpResponse
from django.utils import timezone
from ninja import Query, Router, Status
from pydantic import AfterValidator, BeforeValidator, Field

from dolbom.service import clock, models
from dolbom.service.access import one
from dolbom.service.api.forms import (
    FILE,
    Cell,
    Day,
    Given,
    Page,
    Paging,
    Request,
    Shown,
    Text,
    Word,
    read_from,
)
from dolbom.service.downloads import dossier as dossier_file
from dolbom.service.registry import residents
from dolbom.tables import collecting_notes

router = Router(tags=["residents"])


class Resident(Shown):
    person: str
    name: str | None
    phone: str | None
    address: str | None
    nurse: str | None
    nurse_account: str | None = read_from("carer", "username")
    age: float | None
    sex: str | None
    region: str | None
    lat: float | None
    lon: float | None
    living_radius_m: float | None
    related_types: str | None
    status: str | None
    status_date: date | None
    reported: date | None
    disease: str | None
    answers: Annotated[dict[str, Any], BeforeValidator(json.loads)]
    standing: str
    visit_days: int | None
    # A stay ends at the midnight after its last day.
    away_until: Annotated[date | None, BeforeValidator(lambda end: end and timezone.localdate(end) - date.resolution)]
    added: date
    health_consent: str = Field(validation_alias="health")
    location_consent: str = Field(validation_alias="location")


class Columns(Given):
    """They are read as a file's would be. Null clears one, and those left out stay."""

    name: Text | None = None
    phone: Text | None = None
    address: Text | None = None
    nurse: Word | None = Field(None, description="A user name. Only an admin sets it.")
    age: Cell = None
    sex: Word | None = None
    region: Word | None = None
    lat: Cell = None
    lon: Cell = None
    living_radius_m: Cell = None
    related_types: Text | None = None
    status: Word | None = None
    status_date: Day | None = None
    reported: Day | None = None
    disease: Word | None = None
    answers: dict[Word, Cell] = Field({}, max_length=1000, description="Further columns, such as a survey's.")


class NewResident(Columns):
    person: Annotated[Word, AfterValidator(str.strip)]


class Search(Paging):
    q: Word = Field("", description="Part of a name or an id.")
    standing: models.Resident.Standing | None = None


class NewStanding(Given):
    standing: models.Resident.Standing


class VisitDays(Given):
    days: int | None = Field(description="Null for the centre's interval.")


class Away(Given):
    until: Day | None = Field(description="The last day away. Null says that they are back.")


def _theirs(request: Request) -> QuerySet[models.Resident]:
    away = Q(outages__cause=models.Outage.Cause.AWAY, outages__end__gt=clock.now())
    return request.auth.residents().select_related("carer").annotate(away_until=Max("outages__end", filter=away))


def _save(request: Request, person: str, given: Columns, *, new: bool) -> models.Resident:
    values = given.answers | given.model_dump(exclude_unset=True, exclude={"answers"})
    with collecting_notes():
        return resident(request, residents.save(request.auth, person, values, new=new).pk)


@router.get("/residents", response=Page[Resident])
def list_residents(request: Request, query: Query[Search]) -> object:
    rows = _theirs(request).filter(Q(name__icontains=query.q) | Q(pk__icontains=query.q))
    page = query.page(request, rows.filter(standing=query.standing) if query.standing else rows)
    request.auth.log("view", (it.pk for it in page["items"]), "residents")
    return page


@router.post("/residents", response={201: Resident})
def add_resident(request: Request, given: NewResident) -> object:
    return Status(201, _save(request, given.person, given, new=True))


@router.get("/residents/{path:person}", response=Resident)
def resident(request: Request, person: Word) -> models.Resident:
    found = one(_theirs(request), person)
    request.auth.log("view", [found.pk], "resident")
    return found


@router.patch("/residents/{path:person}", response=Resident)
def edit_resident(request: Request, person: Word, given: Columns) -> object:
    return _save(request, person, given, new=False)


@router.delete("/residents/{path:person}", response={204: None})
def erase_resident(request: Request, person: Word) -> None:
    """Everything about them but the audit log. It cannot be undone."""
    residents.erase(request.auth, person)


@router.put("/standing/{path:person}", response=Resident)
def set_standing(request: Request, person: Word, given: NewStanding) -> object:
    """Someone who has moved away or died is no longer watched or listed."""
    residents.set_standing(request.auth, person, given.standing)
    return one(_theirs(request), person)


@router.put("/visit-interval/{path:person}", response=Resident)
def set_visit_interval(request: Request, person: Word, given: VisitDays) -> object:
    residents.set_visit_days(request.auth, person, given.days)
    return one(_theirs(request), person)


@router.put("/away/{path:person}", response=Resident)
def set_away(request: Request, person: Word, given: Away) -> object:
    """While they are away, as in hospital, only an SOS or a fall is an alert."""
    residents.away_until(request.auth, person, given.until)
    return one(_theirs(request), person)


@router.get("/dossiers/{path:person}", openapi_extra=FILE)
def export_resident(request: Request, person: Word) -> HttpResponse:
    """All that is stored about them, as a ZIP of CSV files."""
    return dossier_file(request.auth, person, "dossier.zip")
