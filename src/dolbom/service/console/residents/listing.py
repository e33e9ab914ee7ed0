"""The list of residents."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dolbom.service import clock
from dolbom.service.access import ADMIN, CARERS, Viewer
from dolbom.service.console.forms import Form, carers, choices
from dolbom.service.models import Alert, Contact, Device, Outage, Resident
from dolbom.service.registry import consent, search
from dolbom.service.web import page
from dolbom.words import phrase, say

PER_PAGE = 30
UNRESOLVED = Alert.objects.filter(state__in=(Alert.State.OPEN, Alert.State.ACKNOWLEDGED))


def _filters() -> dict[str, Q]:
    active = Q(standing=Resident.Standing.ACTIVE)
    away = Outage.objects.filter(cause=Outage.Cause.AWAY, end__gt=clock.now())
    return {
        "active": active,
        "alerted": active & Q(pk__in=UNRESOLVED.values("person")),
        "away": active & Q(pk__in=away.values("person")),
        "equipped": active & Q(pk__in=Device.objects.filter(revoked=None).values("person")),
        "unguarded": active & Q(guardians=None),
        "unconsented": active & ~Q(health__in=consent.IN_FORCE) & ~Q(location__in=consent.IN_FORCE),
        "left": ~active,
        "all": Q(),
    }


class Filters(Form):
    family = "residents"
    q = forms.CharField(required=False, widget=forms.SearchInput({"autocomplete": "off"}))
    show = forms.ChoiceField(required=False, choices=choices("showing", _filters()))
    region = forms.ChoiceField(required=False)
    nurse = forms.ChoiceField(required=False)

    def __init__(self, request: HttpRequest, viewer: Viewer) -> None:
        super().__init__(request.GET)
        everything, fields = ("", say(phrase("ui.all"))), dict[str, Any](self.fields)
        regions = viewer.residents().exclude(region=None).values_list("region", "region").distinct()
        fields["region"].choices = [everything, *sorted(regions)]
        if viewer.role == ADMIN:
            fields["nurse"].choices = [everything, ("*", say(phrase("residents.no_nurse"))), *carers()]
        else:
            del self.fields["nurse"]

    def applied(self, rows: QuerySet[Resident]) -> QuerySet[Resident]:
        self.is_valid()
        region, nurse = self.cleaned_data.get("region"), self.cleaned_data.get("nurse")
        rows = rows.filter(_filters()[self.cleaned_data.get("show") or "active"], Q(region=region) if region else Q())
        return rows.filter(Q(carer=None) if nurse == "*" else Q(carer__username=nurse)) if nurse else rows


def found(request: HttpRequest, viewer: Viewer, among: QuerySet[Resident]) -> dict[str, Any]:
    """The `page` of those whom the request's `q` finds, and its `rows`."""
    shown = Paginator(search.matching(among, request.GET.get("q", "")), PER_PAGE).get_page(request.GET.get("page"))
    met = Contact.objects.filter(person=OuterRef("pk")).exclude(kind=Contact.Kind.NOTE).order_by("-at").values("at")
    rows = Resident.objects.select_related("carer").annotate(met=Subquery(met[:1])).in_bulk(list(shown))
    viewer.log("view", rows, "people")
    return {"page": shown, "rows": [rows[it] for it in shown if it in rows]}


@require_safe
@page(*CARERS)
def residents(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    filters = Filters(request, viewer)
    listed = found(request, viewer, filters.applied(viewer.residents()))
    alerted = set(UNRESOLVED.filter(person__in=listed["rows"]).values_list("person", flat=True))
    facts = {"filters": filters, "alerted": alerted, "anyone": viewer.residents().exists()}
    return render(request, "console/residents/list.html", listed | facts)
