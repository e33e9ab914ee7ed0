"""One resident at a glance. What needs an engine comes afterwards, as fragments."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import F, Prefetch, Value
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from dolbom.service import analysis, clock, logbook
from dolbom.service.access import CARERS, Viewer
from dolbom.service.console import maps
from dolbom.service.console.forms import Day, Form, Moment, attempt, choices, form_for, get_or_post
from dolbom.service.console.residents import tabs
from dolbom.service.models import Change, Contact, Resident
from dolbom.service.registry import residents
from dolbom.service.web import page
from dolbom.tables import InputError, collecting_notes

PER_PAGE, SPANS = 15, ("14", "28", "91", "366")


class Entry(Form):
    family = "timeline"
    kind = forms.ChoiceField(choices=choices("contacted", Contact.Kind.values))
    at = Moment(required=False)
    note = forms.CharField(max_length=4000, required=False, widget=forms.Textarea({"rows": 2}))


class Dated(Form):
    family = "map"
    day = Day()


def _timeline(resident: Resident, number: str | None) -> dict[str, Any]:
    alerts, contacts = resident.alerts.filter(withdrawn=False), resident.contacts.all()
    found, logged = (
        rows.annotate(moment=F(time), found=Value(rows is alerts)).values_list("found", "pk", "moment")
        for rows, time in ((alerts, "raised_at"), (contacts, "at"))
    )
    shown = Paginator(found.union(logged, all=True).order_by("-moment", "-pk"), PER_PAGE).get_page(number)
    noted = Prefetch("changes", Change.objects.exclude(note="").exclude(what="escalated").order_by("id"))
    rows: dict[bool, dict[int, Any]] = {
        True: alerts.prefetch_related(noted).in_bulk([pk for is_finding, pk, _ in shown if is_finding]),
        False: contacts.in_bulk([pk for is_finding, pk, _ in shown if not is_finding]),
    }
    return {"page": shown, "entries": [(kind, rows[kind][pk], at) for kind, pk, at in shown if pk in rows[kind]]}


@get_or_post
@page(*CARERS)
def resident(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    found, form = viewer.resident(person), form_for(request, "log", Entry)
    if form.is_valid():
        with attempt(request, form):
            residents.log_contact(viewer, person, **form.cleaned_data)
            return tabs.saved(request, found, "overview")
    facts = {table: logbook.span(table, found.pk) for table in ("fixes", "events")}
    guardians = found.guardians.order_by("id")
    timeline = _timeline(found, request.GET.get("page"))
    return tabs.show(request, viewer, found, "overview", form=form, guardians=guardians, **facts, **timeline)


def _fragment(
    request: HttpRequest, viewer: Viewer, person: str, name: str, work: Callable[[], object], **facts: object
) -> HttpResponse:
    facts["resident"] = viewer.resident(person)
    viewer.log("view", [person], name)
    try:
        with collecting_notes():  # they speak of files
            facts["found"] = work()
    except InputError as error:
        facts["problems"] = [it.in_words() for it in error.problems]
    return render(request, f"console/residents/{name}.html", facts)


@require_safe
@page(*CARERS)
def track(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    span = logbook.span("fixes", viewer.resident(person).pk)
    form = Dated({"day": clock.today()} | request.GET.dict())

    def work() -> object:
        return form.is_valid() and analysis.ask("pictures.track", person, form.cleaned_data["day"])

    latest = span and timezone.localdate(span[1]).isoformat()
    return _fragment(request, viewer, person, "track", work, form=form, latest=latest, ground=cache(maps.ground))


@require_safe
@page(*CARERS)
def actogram(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    days = asked if (asked := request.GET.get("days", "")) in SPANS else SPANS[0]

    def work() -> object:
        return analysis.ask("pictures.actogram", person, int(days))

    return _fragment(request, viewer, person, "actogram", work, days=days, spans=SPANS)


@require_safe
@page(*CARERS)
def risk(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    return _fragment(request, viewer, person, "risk", lambda: analysis.ask("outbreak.of_person", person))
