"""Recording, pausing and withdrawing consent."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from dolbom.service import clock
from dolbom.service.access import CARERS, Viewer
from dolbom.service.console.forms import Day, Form, attempt, choices, form_for, get_or_post
from dolbom.service.console.residents import tabs
from dolbom.service.models import Consent
from dolbom.service.registry import consent
from dolbom.service.web import page
from dolbom.words import phrase, say

STOPS = {"pause": Consent.State.PAUSED, "withdraw": Consent.State.WITHDRAWN}


class Agreement(Form):
    family = "agreement"
    kind = forms.ChoiceField(choices=choices("agreed_to", ("health", "location", "both")))
    state = forms.ChoiceField(choices=choices("agreed", consent.IN_FORCE))
    given_by = forms.CharField(max_length=100, required=False)
    basis = forms.CharField(max_length=300)
    date = Day(initial=clock.today)


@get_or_post
@page(*CARERS)
def consents(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    resident = viewer.resident(person)
    lacking = [it for it in Consent.Kind.values if getattr(resident, it) not in consent.IN_FORCE]
    form = form_for(request, "agree", Agreement, initial={"kind": lacking[0] if lacking else None})
    if form.is_valid():
        with attempt(request, form):
            given = dict(form.cleaned_data)
            consent.record(viewer, person, on=given.pop("date"), **given)
            resident.refresh_from_db()
            if all(getattr(resident, it) == given["state"] for it in consent.KINDS[given["kind"]]):
                return tabs.saved(request, resident, "consent")
            messages.warning(request, say(phrase("agreement.superseded")))
            return redirect(tabs.address("consent", resident))
    for button in STOPS.keys() & request.POST.keys():
        with attempt(request):
            consent.record(viewer, person, request.POST.get(button, ""), STOPS[button])
            return tabs.saved(request, resident, "consent")
    kinds = [(it, getattr(resident, it), it not in lacking) for it in Consent.Kind.values]
    history = resident.consents.order_by("-date", "-id")
    return tabs.show(request, viewer, resident, "consent", form=form, kinds=kinds, history=history)
