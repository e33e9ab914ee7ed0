"""A resident's guardians, and whether a message reaches them."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dolbom.service.access import CARERS, Viewer, one
from dolbom.service.alerts.setup import latest_tests, send_test
from dolbom.service.console.forms import Form, attempt, form_for, get_or_post, row_to
from dolbom.service.console.residents import tabs
from dolbom.service.models import Message, Resident
from dolbom.service.registry import residents
from dolbom.service.web import page


class GuardianForm(Form):
    family = "guardians"
    name = forms.CharField(max_length=100)
    relation = forms.CharField(max_length=100, required=False)
    phone = forms.CharField(max_length=100, required=False, widget=forms.TelInput)
    email = forms.EmailField(required=False)


def _tests(resident: Resident) -> dict[str, object]:
    return latest_tests(Message.objects.filter(guardian__person=resident))


@get_or_post
@page(*CARERS)
def guardians(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    resident, form = viewer.resident(person), form_for(request, "add", GuardianForm)
    theirs = resident.guardians.order_by("id")
    if form.is_valid():
        with attempt(request, form):
            residents.add_rows(viewer, "guardians", [{"person": resident.pk, **form.cleaned_data}])
            return tabs.saved(request, resident, "guardians")
    with attempt(request):
        if row := row_to(request, "remove"):
            residents.remove_row(viewer, "guardians", one(theirs, row).pk)
            return tabs.saved(request, resident, "guardians", "resident.removed")
        if row := row_to(request, "test"):
            send_test(viewer, guardian=one(theirs, row).pk)
            return tabs.saved(request, resident, "guardians", "guardians.testing")
    return tabs.show(request, viewer, resident, "guardians", form=form, guardians=theirs, **_tests(resident))


@require_safe
@page(*CARERS, polled=True)
def tested(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    resident = viewer.resident(person)
    viewer.log("view", [resident.pk], "guardians")
    return render(request, "console/residents/tested.html", {"resident": resident} | _tests(resident))
