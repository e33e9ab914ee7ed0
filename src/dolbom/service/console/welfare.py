"""Welfare: the gaps to work through, a survey that gives programmes, the catalogue, and a sheet to print."""

import json
from datetime import timedelta
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST, require_safe

from dolbom.report.welfare_sheets import Offer, sheet_markup
from dolbom.service import analysis, attention, clock
from dolbom.service.access import CARERS, NotFound, Viewer
from dolbom.service.console.forms import Form, attempt, choices, done, get_or_post, onward
from dolbom.service.models import Record
from dolbom.service.models.fields import digest
from dolbom.service.offering import Asked
from dolbom.service.registry import records, residents
from dolbom.service.web import page
from dolbom.welfare.catalogue.audience import STAGES
from dolbom.words import language, phrase, say

ROWS, LATER = 20, timedelta(days=30)


def programme_names() -> dict[str, str]:
    listed = records.json_rows(Record.objects.filter(table="programmes"))
    return {row["programme"]: row.get("name") or row["programme"] for row in json.loads(f"[{','.join(listed)}]")}


def _lines(reason: str) -> dict[str, Any]:
    """A reason begins with the programme's name, which a page shows as a heading."""
    lacks, *lines = filter(None, json.loads(reason)["parts"])
    return {"name": lacks["programme"], "lines": lines}


@require_safe
@page(*CARERS)
def gaps(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    rows, chosen = attention.items(viewer).filter(kind="welfare_gap"), request.GET.get("programme", "")
    counts = list(rows.order_by().values_list("programme").annotate(count=Count("id")).order_by("-count")[:200])
    names = programme_names()
    shown = Paginator(rows.filter(programme=chosen) if chosen in dict(counts) else rows, ROWS)
    shown_page = shown.get_page(request.GET.get("page"))
    viewer.log("view", (it.person_id for it in shown_page), "welfare")
    facts = {
        "page": shown_page,
        "gaps": [(it, _lines(it.reason)) for it in shown_page],
        "programmes": [(code, names.get(code, code), count) for code, count in counts],
        "chosen": chosen,
        "listed": bool(names),
    }
    return render(request, "console/welfare/gaps.html", {"tab": "gaps", **facts})


@require_POST
@page(*CARERS)
def answer(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """What came of an offer."""
    person, programme, doing = (request.POST.get(name, "") for name in ("person", "programme", "do"))
    if doing not in ("enrolled", "declined", "later"):
        raise NotFound
    with attempt(request):
        if doing == "enrolled":
            residents.enrol(viewer, person, programme)
        elif doing == "declined":
            residents.decline(viewer, person, programme)
        else:
            residents.snooze(viewer, person, "welfare_gap", clock.today() + LATER)
        done(request, f"offer.{doing}_done", name=str(viewer.resident(person)))
    return onward(request.POST.get("back", ""), "/welfare")


class Survey(Form):
    """A blank says that the question was not asked, which is not a no.

    A field is named after its column, since a new brief may change the questions while the form is being filled in.
    """

    def __init__(self, data: Any, asked: list[Asked]) -> None:
        self.asked = {f"q{digest(it.column)[:12]}": it for it in asked}
        super().__init__(data, initial={name: it.answer for name, it in self.asked.items()})
        for name, (question, _, given) in self.asked.items():
            label = question.name if isinstance(question.name, str) else say(question.name).capitalize()
            worded = question.kind == "yes_no" or question.column == "sex"
            field: forms.Field
            if question.choices and question.column != "region":
                offered = {it: say(phrase(f"answer.{it}")) if worded else it for it in question.choices}
                options = {"": say(phrase("offer.not_asked")), **offered}
                field = forms.ChoiceField(choices=[*options.items(), *[(given, given)] * (given not in options)])
            elif question.numeric:
                field = forms.DecimalField(max_digits=15)
            else:
                field = forms.CharField(max_length=100)
            field.label, field.required = label, False
            self.fields[name] = field

    def field_for(self, column: str) -> str | None:
        return next((name for name, it in self.asked.items() if it.column == column), None)

    def answers(self, names: Any) -> dict[str, str]:
        given = ((self.asked[name].column, self.cleaned_data[name]) for name in names if name in self.data)
        return {column: "" if value is None else str(value) for column, value in given}


@get_or_post
@page(*CARERS)
def survey(request: HttpRequest, viewer: Viewer, person: str | None = None) -> HttpResponse:
    """A resident's answers are saved. A visitor's are not."""
    resident, form, offers = viewer.resident(person) if person else None, None, None
    with attempt(request):
        if (asked := analysis.ask("offering.survey", person)) is not None:
            form = Survey(request.POST if request.method == "POST" else None, asked)
    if form:
        with attempt(request, form):
            if person and form.is_valid():
                residents.save(viewer, person, form.answers(form.changed_data))
                done(request, "ui.saved")
                return redirect(request.get_full_path())
            if person or form.is_valid():
                offers = analysis.ask("offering.offers", person, None if person else form.answers(form.fields))
    if offers and request.POST.get("do") == "sheet":
        return _sheet(request, offers, None)
    if person:
        viewer.log("view", [person], "welfare")
    facts = {"resident": resident, "form": form, **_offered(offers), "back": request.get_full_path()}
    return render(request, "console/welfare/survey.html", {"tab": "survey", **facts})


def _offered(offers: Any) -> dict[str, Any]:
    rows = list(zip(offers.programmes, offers.sheet.offers, strict=True)) if offers else []
    return {"offers": offers, "rows": [(code, _share(score, offer), offer) for (code, score), offer in rows]}


def _share(score: float | None, offer: Offer) -> int | None:
    """Not beside a reason that gives a share of its own."""
    return round(100 * score) if score and all(it["key"] != "reason.offer_uptake" for it in offer.lines) else None


@require_safe
@page(*CARERS)
def of_person(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    resident, offers = viewer.resident(person), None
    with attempt(request):
        offers = analysis.ask("offering.offers", person)
    viewer.log("view", [person], "welfare")
    return render(request, "console/welfare/of_person.html", {"resident": resident, **_offered(offers)})


@require_safe
@page(*CARERS)
def sheet(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    resident = viewer.resident(person)
    with attempt(request):
        if offers := analysis.ask("offering.offers", person):
            viewer.log("export", [person], "welfare")
            return _sheet(request, offers, resident)
    return redirect("/welfare")


def _sheet(request: HttpRequest, offers: Any, resident: object) -> HttpResponse:
    markup = sheet_markup(offers.sheet, clock.today(), language(), named=resident is not None)
    return render(request, "console/welfare/sheet.html", {"sheet": mark_safe(markup), "resident": resident})


class Search(Form):
    family = "offer"
    q = forms.CharField(max_length=200, required=False, widget=forms.SearchInput({"autofocus": True}))
    region = forms.CharField(max_length=100, required=False)
    stage = forms.ChoiceField(
        required=False, choices=lambda: [("", say(phrase("ui.all"))), *choices("stage", STAGES)()]
    )


@require_safe
@page(*CARERS)
def search(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form, like, found = Search(request.GET), request.GET.get("like", ""), None
    count = Record.objects.filter(table="programmes").count()
    if count and form.is_valid() and (form.cleaned_data["q"] or like):
        with attempt(request, form):
            given = form.cleaned_data
            found = analysis.ask("offering.search", given["q"], like, given["region"], given["stage"])
    return render(
        request, "console/welfare/search.html", {"tab": "search", "form": form, "found": found, "count": count}
    )


urlpatterns = [
    path("welfare", gaps),
    path("welfare/answer", answer),
    path("welfare/search", search),
    path("welfare/survey", survey),
    path("welfare/survey/<path:person>", survey),
    path("welfare/of/<path:person>", of_person),
    path("welfare/sheet/<path:person>", sheet),
]
