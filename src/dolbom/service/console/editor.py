"""The track editor."""

from contextlib import suppress
from datetime import timedelta
from itertools import zip_longest
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_safe

from dolbom.service import editing, logbook
from dolbom.service.access import ADMIN, NotFound, Viewer
from dolbom.service.config import config
from dolbom.service.console import maps
from dolbom.service.console.forms import Day, Form, attempt, choices, get_or_post
from dolbom.service.console.residents.listing import found
from dolbom.service.downloads import download
from dolbom.service.ingest.report import EPOCH, MICROSECOND
from dolbom.service.models import Parcel, Volume
from dolbom.service.web import page
from dolbom.tracks import STEPS, Settings
from dolbom.tracks.chain import PROPOSED
from dolbom.tracks.comparison import ACTIONS

USUAL, MOST_STEPS, LOG_SHOWN = Settings(), 8, 200
METHODS = {"robust": None, "paper": PROPOSED, "none": ("time",)}
SIDES = ("south", "west", "north", "east")


class DaysForm(Form):
    family = "editor"
    person = forms.CharField(widget=forms.HiddenInput)
    first = Day()
    last = Day()


def _number(usual: float, low: float, high: float) -> forms.FloatField:
    return forms.FloatField(initial=usual, min_value=low, max_value=high)


class RecipeForm(Form):
    family = "editor"
    method = forms.ChoiceField(choices=choices("cleaner", METHODS))
    steps = forms.MultipleChoiceField(choices=[(it, it) for it in ("", *STEPS)], required=False)
    gap = _number(USUAL.gap / timedelta(minutes=1), 0.1, 1440)
    jump_m = _number(USUAL.jump_m, 1, 100_000)
    max_speed_kmh = _number(USUAL.max_speed_kmh, 1, 2000)
    min_step_m = _number(USUAL.min_step_m, 0, 1000)
    cluster_radius_m = _number(USUAL.cluster_radius_m, 1, 1000)
    cluster_fixes = forms.IntegerField(initial=USUAL.cluster_fixes, min_value=2, max_value=1000)
    window = forms.IntegerField(initial=USUAL.window, min_value=1, max_value=500)
    fill_every = _number(USUAL.fill_every.total_seconds(), 1, 3600)
    min_angle_deg = _number(USUAL.min_angle_deg, 0, 180)
    south, north = _number(-90, -90, 90), _number(90, -90, 90)
    west, east = _number(-180, -180, 180), _number(180, -180, 180)

    def recipe(self) -> editing.Recipe:
        given = dict(self.cleaned_data)
        method, steps = given.pop("method"), tuple(filter(None, given.pop("steps")[:MOST_STEPS]))
        area: Any = tuple(given.pop(side) for side in SIDES)
        given |= {"gap": timedelta(minutes=given["gap"]), "fill_every": timedelta(seconds=given["fill_every"])}
        return editing.Recipe(steps if method == "paper" else METHODS[method], Settings(area, **given))


class Change(forms.Form):
    do = forms.ChoiceField(choices=[(it, it) for it in (*ACTIONS, "undo")])
    time = forms.IntegerField(min_value=0, max_value=2**53, required=False)
    record = forms.IntegerField(min_value=0, max_value=2**53, required=False)


@require_safe
@page(ADMIN)
def editor(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if not (person := request.GET.get("person")):
        have = [Q(pk__in=it.objects.filter(table="fixes").values("person")) for it in (Parcel, Volume)]
        listed = found(request, viewer, viewer.residents().filter(have[0] | have[1]))
        return render(request, "console/editor/choose.html", listed)
    resident = viewer.resident(person)
    span = logbook.span("fixes", resident.pk)
    latest = timezone.localdate(span[1] if span else None)
    days, raw = DaysForm({"first": latest, "last": latest} | request.GET.dict()), None
    if days.is_valid():
        with attempt(request, days):
            raw = editing.raw(viewer, editing.Days(**days.cleaned_data))
    if raw is None:
        viewer.log("view", [resident.pk])
    recipe = RecipeForm()
    facts = {
        "resident": resident,
        "span": span and [timezone.localdate(it).isoformat() for it in span],
        "days": days,
        "raw": raw,
        "recipe": recipe,
        "settings": [it for it in recipe if it.name not in ("method", "steps", *SIDES)],
        "sides": [recipe[it] for it in SIDES],
        "slots": [step for _, step in zip_longest(range(MOST_STEPS), PROPOSED)],
        "steps": list(STEPS),
        "actions": ACTIONS,
        "zone": config().tz.key,
        "ground": maps.ground(),
    }
    return render(request, "console/editor/editor.html", facts)


@get_or_post
@page(ADMIN)
def result(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    given = (request.POST or request.GET).copy()
    days, recipe, change, shown = DaysForm(given), RecipeForm(given), Change(request.POST), {}
    if days.is_valid() & recipe.is_valid():
        chosen = editing.Days(**days.cleaned_data)
        with attempt(request, recipe):
            if change.is_valid():
                _make(viewer, chosen.person, **change.cleaned_data)
        with attempt(request, recipe):
            shown = editing.result(viewer, chosen, recipe.recipe())
    for name in Change.base_fields:
        given.pop(name, None)
    facts = {"forms": (days, recipe), "query": given.urlencode(), "latest": shown.get("log", [])[:LOG_SHOWN]}
    removed = [(step.partition(":")[0], count) for step, count in shown.get("removed", {}).items() if count]
    return render(request, "console/editor/result.html", shown | facts | {"removed": removed})


def _make(viewer: Viewer, person: str, do: str, time: int | None, record: int | None) -> None:
    if do == "undo" and record is not None:
        with suppress(NotFound):  # undone in another window, as the result will show
            editing.undo(viewer, person, record)
    elif do != "undo" and time is not None:
        editing.act(viewer, person, do, EPOCH + time * MICROSECOND)


@require_safe
@page(ADMIN)
def gpx(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    days, recipe = DaysForm(request.GET), RecipeForm(request.GET)
    if days.is_valid() and recipe.is_valid():
        with attempt(request):
            chosen = editing.Days(**days.cleaned_data)
            return download(f"tracks-{chosen.first}-{chosen.last}.gpx", editing.gpx(viewer, chosen, recipe.recipe()))
    return redirect(f"/tracks?{request.GET.urlencode()}")


urlpatterns = [path("tracks", editor), path("tracks/result", result), path("tracks/gpx", gpx)]
