"""Entering a case, and one person's statuses and visits."""

from typing import Any
from urllib.parse import quote

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from dolbom.risk import DISEASES
from dolbom.risk.rooms import TYPES
from dolbom.service import clock
from dolbom.service.access import NotFound, Viewer
from dolbom.service.console.forms import Day, Form, attempt, choices, done, get_or_post, posted, row_number, typed
from dolbom.service.infection import cases, looking
from dolbom.service.web import page
from dolbom.words import phrase, say

STAYS = 3


def suggesting(what: str) -> forms.TextInput:
    """It fills the page's datalist of that name as the user types."""
    asking = {"hx-get": f"/risk/suggest/{what}", "hx-trigger": "focus once, input changed delay:200ms"}
    own = {"hx-target": f"#{what}", "hx-swap": "innerHTML", "hx-select": "option", "hx-sync": "this:replace"}
    return forms.TextInput({"list": what, "autocomplete": "off", **asking, **own})


def _clock() -> forms.TimeInput:
    return forms.TimeInput({"type": "time"}, "%H:%M")


def _types() -> list[tuple[str, str]]:
    """A new place's type is stored as the user reads it, which is a name that the engine knows."""
    return [("", ""), *((it := say(phrase(f"place_type.{name or 'other'}")), it) for name in TYPES)]


class Status(Form):
    family = "case"
    disease = forms.ChoiceField(choices=choices("disease", DISEASES))
    status = forms.ChoiceField(choices=choices("case_status", ("infected", "contact", "recovered", "immune", "clear")))
    status_date = Day()
    reported = Day(required=False)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # A disease that a file left blank, or that we do not know, must not turn into the first of the list.
        if (disease := self.initial.get("disease")) not in DISEASES:
            field: Any = self.fields["disease"]
            field.choices = [(disease or "", disease or ""), *field.choices]


class Case(Status):
    name = forms.CharField(max_length=100)
    phone = forms.CharField(required=False, max_length=50, widget=forms.TelInput())
    person = forms.CharField(required=False, max_length=100)
    age = forms.IntegerField(required=False, min_value=0, max_value=125)
    region = forms.CharField(required=False, max_length=100)
    address = forms.CharField(required=False, max_length=300)
    field_order = ("name", "phone", "person", "age", "region", "address")


class Stay(Form):
    family = "case"
    place = forms.CharField(max_length=300, widget=suggesting("places"))
    day = Day(required=False)
    start = forms.TimeField(required=False, widget=_clock())
    end = forms.TimeField(required=False, widget=_clock())
    type = forms.ChoiceField(required=False, choices=_types)


Stays = forms.formset_factory(Stay, extra=STAYS, max_num=STAYS, absolute_max=STAYS)


def _page_of(person: str) -> HttpResponse:
    return HttpResponseRedirect(f"/risk/case/{quote(person, safe='')}")


@get_or_post
@page(*looking.ROLES)
def enter(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    disease = request.GET.get("disease")
    initial = {"disease": disease if disease in DISEASES else None, "reported": clock.today()}
    form, stays = Case(request.POST or None, initial=initial), Stays(request.POST or None)
    if form.is_valid() and stays.is_valid():
        with attempt(request, form):
            who = dict(form.cleaned_data)
            status = {name: who.pop(name) for name in cases.STATUS}
            person = cases.enter(viewer, who, status, [cases.Stay(**it) for it in stays.cleaned_data if it])
            done(request, "ui.saved")
            return _page_of(person)
    return render(request, "console/risk/enter.html", {"form": form, "stays": stays})


@get_or_post
@page(*looking.ROLES)
def case(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    """The button that was pressed is `<what to do>:<record>`."""
    past, (do, _, record) = cases.history(viewer, person), request.POST.get("do", "").partition(":")
    number = row_number(record) if record else None

    def bound(kind: type[Form], action: str, initial: dict[str, Any]) -> Form:
        return kind(posted(request, action), initial=initial, prefix=action)

    usual = {"disease": next((it["disease"] for it in reversed(past.statuses)), None), "reported": clock.today()}
    statuses = [(it, bound(Status, f"status:{it['record']}", it)) for it in past.statuses]
    fresh, stay = bound(Status, "status", usual), bound(Stay, "visit", {})
    form = next((it for it in (fresh, stay, *(form for _, form in statuses)) if it.is_bound), None)
    if request.method == "POST" and (form is None or form.is_valid()):
        with attempt(request, form):
            if form is stay:
                cases.add_visits(viewer, person, [cases.Stay(**stay.cleaned_data)])
            elif form:
                cases.set_status(viewer, person, number, form.cleaned_data)
            elif do == "no-status" and number is not None:
                cases.set_status(viewer, person, number, None)
            elif do == "no-visit" and number is not None:
                cases.remove_visit(viewer, person, number)
            else:
                raise NotFound
            done(request, "ui.saved")
            still = viewer.named().filter(pk=person).exists()
            return _page_of(person) if still else HttpResponseRedirect("/risk/cases")
    shown = {"resident": past.resident, "statuses": statuses, "visits": past.visits, "fresh": fresh, "stay": stay}
    return render(request, "console/risk/case.html", shown)


@require_safe
@page(*looking.ROLES)
def suggest(request: HttpRequest, viewer: Viewer, what: str) -> HttpResponse:
    text = typed(request, request.headers.get("HX-Trigger-Name", "q"))
    if what == "people":
        labels = [looking.label(it.pk, it.name) for it in looking.people_like(viewer, text)]
    else:
        labels = looking.places_like(viewer, text)
    return render(request, "console/risk/suggestions.html", {"labels": labels})


urlpatterns = [
    path("risk/case", enter),
    path("risk/case/<path:person>", case),
    *(path(f"risk/suggest/{what}", suggest, {"what": what}) for what in ("people", "places")),
]
