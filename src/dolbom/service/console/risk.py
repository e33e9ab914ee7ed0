"""The outbreak: an officer's daily view, the lists, and the paper's scenarios, each on a tab."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from dolbom.report import risk_maps
from dolbom.report.risk_what_if import AIR_CHANGES_PER_H
from dolbom.risk import DISEASES
from dolbom.service import clock
from dolbom.service.access import Viewer
from dolbom.service.console import cases
from dolbom.service.console.forms import Day, Form, attempt, choices, typed
from dolbom.service.console.maps import ground
from dolbom.service.downloads import download
from dolbom.service.infection import looking
from dolbom.service.infection.figures import PER_PAGE
from dolbom.service.web import page
from dolbom.words import say


class AsOf(Form):
    family = "outbreak"
    on = Day(required=False)
    disease = forms.ChoiceField(required=False, choices=choices("disease", DISEASES))

    def clean_on(self) -> Any:
        day, today = self.cleaned_data["on"], clock.today()
        return min(day or today, today)


class Options(Form):
    """What one tab takes. A field that is left out has its initial value."""

    family = "outbreak"

    def options(self, viewer: Viewer) -> dict[str, Any]:
        return self.cleaned_data


class Listed(Options):
    page = forms.IntegerField(initial=1)


class OfType(Options):
    type = forms.CharField(required=False, strip=False)


class Facilities(Listed, OfType):
    pass


class Weights(Options):
    isr = forms.IntegerField(initial=70, min_value=0, max_value=100)
    k = forms.IntegerField(initial=5, min_value=2, max_value=10)


class Measures(Options):
    place = forms.CharField(required=False, strip=False)
    air_changes = forms.IntegerField(initial=AIR_CHANGES_PER_H, min_value=1, max_value=60)


class Visit(Options):
    person = forms.CharField(required=False, max_length=300, widget=cases.suggesting("people"))
    place = forms.CharField(required=False, max_length=300, widget=cases.suggesting("places"))

    def options(self, viewer: Viewer) -> dict[str, Any]:
        person, place = self.cleaned_data["person"], self.cleaned_data["place"]
        if not (person and place):
            return {}
        return {"person": looking.person_called(viewer, person), "place": looking.known_place(place)}


DAILY = {"overview": Options, "cases": Listed, "contacts": Listed, "measures": Measures}
SCENARIOS = {"facilities": Facilities, "districts": Options, "types": OfType, "weights": Weights, "visit": Visit}
TABS = DAILY | SCENARIOS


@require_safe
@page(*looking.ROLES)
def tab(request: HttpRequest, viewer: Viewer, name: str) -> HttpResponse:
    defaults = {key: field.initial for key, field in TABS[name].base_fields.items()}
    day, form = AsOf(request.GET), TABS[name](defaults | request.GET.dict())
    it: dict[str, Any] = {}
    if day.is_valid() and form.is_valid():
        with attempt(request, form):
            it = looking.figures(viewer, name, **day.cleaned_data, **form.options(viewer))
    on = day.cleaned_data.get("on")
    kept = {key: request.GET[key] for key in day.fields if key in day.cleaned_data and request.GET.get(key)}
    shown = {
        "tab": name,
        "it": it,
        "on": on,
        "form": form,
        "day": day if day.errors else AsOf(initial={"on": on, "disease": it.get("disease") or kept.get("disease")}),
        "kept": kept,
        "query": urlencode(kept),
        "groups": (("daily", DAILY), ("scenarios", SCENARIOS)),
        "page": Paginator(range(it.get("count", 0)), PER_PAGE).get_page(form.data.get("page")),
    }
    if it.get("dots") or it.get("pies"):
        shown |= {"ground": ground(places=False), "words": risk_maps.words(say)}
    if name == "cases" and (text := typed(request, "q")):
        shown |= {"q": text, "found": looking.people_like(viewer, text)}
    return render(request, f"console/risk/{name}.html", shown)


@require_safe
@page(*looking.ROLES)
def call_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if (day := AsOf(request.GET)).is_valid():
        with attempt(request):
            return download(f"contacts-{day.cleaned_data['on']}.xlsx", looking.call_list(viewer, **day.cleaned_data))
    return HttpResponseRedirect(f"/risk/contacts?{request.GET.urlencode()}")


urlpatterns = [
    path("risk", tab, {"name": "overview"}),
    *(path(f"risk/{name}", tab, {"name": name}) for name in list(TABS)[1:]),
    path("risk/contacts.xlsx", call_list),
    *cases.urlpatterns,
]
