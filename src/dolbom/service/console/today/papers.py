"""Building the brief, printing the round, and the month's totals."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from dolbom.risk.diseases import DISEASES
from dolbom.service import briefs, clock, monthly, rounds
from dolbom.service.access import ADMIN, CARERS, NURSE, OFFICER, Viewer
from dolbom.service.console.forms import Day, Form, attempt, choices, typed
from dolbom.service.downloads import download
from dolbom.service.models import Job
from dolbom.service.web import page
from dolbom.tables import to_bytes
from dolbom.words import phrase, say

MOST_PRINTED = 300


class Build(Form):
    family = "today"
    on = Day(required=False)
    disease = forms.ChoiceField(
        required=False, choices=lambda: [("", say(phrase("today.any_disease"))), *choices("disease", DISEASES)()]
    )


def filters(request: HttpRequest) -> dict[str, str]:
    return {name: typed(request, name) for name in ("urgency", "kind", "q")}


def months() -> list[str]:
    """This one, and those of the two years before it."""
    firsts = [clock.today().replace(day=1)]
    while len(firsts) <= 24:
        firsts.append((firsts[-1] - timedelta(1)).replace(day=1))
    return [f"{it:%Y-%m}" for it in firsts]


def state_of_brief(viewer: Viewer) -> dict[str, Any]:
    """What the list may lack, which the screen and the sheet both say."""
    brief = briefs.latest(viewer)
    sections = [
        it | {"missing": [phrase(f"table.{name}") for name in it["missing"]]}
        for it in (brief.sections if brief else [])
    ]
    # One that left a brief has done its part, whatever else it failed at.
    since = Q(created__gt=brief.built) if brief else Q()
    job = Job.objects.filter(since, kind__in=("brief", "night")).order_by("id").last()
    unchecked = [phrase(f"section.{it['name']}") for it in sections if it["missing"]]
    return {"brief": brief, "sections": sections, "unchecked": unchecked, "job": job, "day": clock.today()}


@require_POST
@page(ADMIN, OFFICER)
def build(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = Build(request.POST)
    if form.is_valid():
        with attempt(request, form):
            briefs.order(viewer, "brief", form.cleaned_data["on"], [form.cleaned_data["disease"]])
    for name, errors in form.errors.items():
        messages.error(request, f"{form[name].label}: {errors[0]}")
    return redirect("/today")


@require_safe
@page(ADMIN, NURSE, OFFICER)
def round_(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    groups = rounds.without_the_away(rounds.grouped(viewer, rounds.entries(viewer), **filters(request)))
    facts = state_of_brief(viewer) | {
        "cards": rounds.cards(viewer, groups[:MOST_PRINTED], action="print_round"),
        "unlisted": max(len(groups) - MOST_PRINTED, 0),
        "anything": True,  # even an empty sheet says that there is no brief
        "now": clock.now(),
    }
    return render(request, "console/today/round.html", facts)


@require_safe
@page(*CARERS)
def totals(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    month = request.GET.get("month", months()[0])
    if month not in months():
        raise BadRequest
    name = f"{say(phrase('totals.file'))}-{month}.xlsx"
    return download(name, to_bytes(monthly.totals(viewer, date.fromisoformat(f"{month}-01")), Path(name)))
