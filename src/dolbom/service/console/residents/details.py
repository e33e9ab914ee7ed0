"""Adding a resident, changing their record, and exporting or erasing it."""

from typing import Any

from django import forms
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from dolbom.service import clock
from dolbom.service.access import ADMIN, CARERS, Viewer
from dolbom.service.config import config
from dolbom.service.console.forms import Day, Form, attempt, carers, choices, done, form_for, get_or_post
from dolbom.service.console.residents import tabs
from dolbom.service.downloads import dossier
from dolbom.service.models import Resident
from dolbom.service.registry import residents
from dolbom.service.web import page
from dolbom.words import phrase, say


class Details(Form):
    family = "resident"
    person = forms.CharField(max_length=100)
    name = forms.CharField(max_length=100, required=False)
    phone = forms.CharField(max_length=100, required=False, widget=forms.TelInput)
    age = forms.FloatField(min_value=0, max_value=125, required=False)
    sex = forms.ChoiceField(choices=lambda: [("", "–"), *choices("sex", ("female", "male"))()], required=False)
    region = forms.CharField(max_length=100, required=False)
    address = forms.CharField(max_length=300, required=False)
    lat = forms.FloatField(min_value=-90, max_value=90, required=False)
    lon = forms.FloatField(min_value=-180, max_value=180, required=False)
    nurse = forms.ChoiceField(required=False)
    visit_days = forms.IntegerField(min_value=1, max_value=3650, required=False)

    def __init__(self, *arguments: Any, viewer: Viewer, resident: Resident | None = None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.viewer, self.resident, fields = viewer, resident, dict[str, Any](self.fields)
        fields["visit_days"].help_text = say(phrase("resident.usual_visits", days=config().visit_days))
        if resident:
            del self.fields["person"]
            nurse = resident.carer.username if resident.carer else resident.nurse
            self.initial = model_to_dict(resident) | {"nurse": nurse}
            self.initial["age"] = int(resident.age) if resident.age and resident.age.is_integer() else resident.age
        if viewer.role == ADMIN:
            named = {"": say(phrase("residents.no_nurse"))} | dict(carers())
            named.setdefault(self.initial.get("nurse") or "", self.initial.get("nurse", ""))
            fields["nurse"].choices = named
        else:
            del self.fields["nurse"]

    def save(self) -> Resident:
        changed = {name: self.cleaned_data[name] for name in self.changed_data if name not in ("person", "visit_days")}
        changed |= {name: self.cleaned_data[name] for name in ("lat", "lon") if changed.keys() & {"lat", "lon"}}
        person = self.resident.pk if self.resident else self.cleaned_data["person"]
        resident = residents.save(self.viewer, person, changed, new=not self.resident)
        if "visit_days" in self.changed_data:
            residents.set_visit_days(self.viewer, resident.pk, self.cleaned_data["visit_days"])
        return resident


class Away(Form):
    family = "resident"
    until = Day()


class Standing(Form):
    family = "resident"
    standing = forms.ChoiceField(choices=choices("standing", Resident.Standing.values))


class Erasure(Form):
    family = "resident"
    sure = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))


@get_or_post
@page(*CARERS)
def new(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = form_for(request, "save", Details, viewer=viewer)
    if form.is_valid():
        with attempt(request, form):
            return tabs.saved(request, form.save(), "overview", "resident.added")
    return render(request, "console/residents/new.html", {"form": form})


@get_or_post
@page(*CARERS)
def details(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    resident = viewer.resident(person)
    form = form_for(request, "save", Details, viewer=viewer, resident=resident)
    away = form_for(request, "away", Away, initial={"until": tabs.away_until(resident)})
    standing = form_for(request, "standing", Standing, initial={"standing": resident.standing})
    if form.is_valid():
        with attempt(request, form):
            return tabs.saved(request, form.save(), "details")
    if away.is_valid() or request.POST.get("do") == "back":
        with attempt(request, away):
            residents.away_until(viewer, person, away.cleaned_data["until"] if away.is_bound else None)
            return tabs.saved(request, resident, "details")
    if standing.is_valid():
        residents.set_standing(viewer, person, standing.cleaned_data["standing"])
        return tabs.saved(request, resident, "details")
    return tabs.show(request, viewer, resident, "details", form=form, absence=away, standing=standing)


@require_safe
@page(*CARERS)
def export(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    return dossier(viewer, person, f"{person.replace('/', '-')}-{clock.today()}.zip")


@get_or_post
@page(ADMIN)
def erase(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    resident, form = viewer.resident(person), form_for(request, "erase", Erasure)
    if form.is_valid():
        if form.cleaned_data["sure"] == resident.pk:
            residents.erase(viewer, person)
            done(request, "resident.erased")
            return redirect("/residents")
        form.add_error("sure", say(phrase("resident.not_sure", person=resident.pk)))
    return tabs.show(request, viewer, resident, "erase", form=form)
