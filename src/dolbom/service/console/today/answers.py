"""One click each. On the list, only the line that was clicked changes."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from dolbom.service import clock, rounds
from dolbom.service.access import CARERS, Viewer
from dolbom.service.alerts import states
from dolbom.service.console.forms import attempt, done
from dolbom.service.models.fields import tidy
from dolbom.service.registry import residents
from dolbom.service.web import page

SNOOZE = timedelta(days=7)


def _given(request: HttpRequest, name: str) -> str:
    value = request.POST.get(name, "")
    return tidy(value).strip() if name == "note" else value.replace("\0", "")


def _part(request: HttpRequest, template: str, **facts: object) -> HttpResponse:
    if not request.headers.get("HX-Request"):
        return redirect("/today")
    return render(request, f"console/today/{template}.html", {"id": _given(request, "part"), **facts})


def _refused(request: HttpRequest) -> HttpResponse:
    """The next page says why."""
    return HttpResponse(headers={"HX-Refresh": "true"}) if request.headers.get("HX-Request") else redirect("/today")


@require_POST
@page(*CARERS)
def answer(request: HttpRequest, viewer: Viewer, alert: int) -> HttpResponse:
    doing, note = _given(request, "do"), _given(request, "note")
    with attempt(request):
        if doing == "acknowledge":
            found = states.acknowledge(viewer, alert, note)
        else:
            found = states.resolve(viewer, alert, doing, note)
        found.refresh_from_db()  # a colleague may have been quicker
        if _given(request, "alone"):
            done(request, "ui.saved")
            return redirect(f"/today/alerts/{alert}" if viewer.alerts().filter(pk=alert).exists() else "/today")
        return _part(request, "line", row=rounds.rows(viewer, [found])[0])
    return _refused(request)


@require_POST
@page(*CARERS)
def contact(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with attempt(request):
        made = residents.log_contact(viewer, _given(request, "person"), _given(request, "do"), _given(request, "note"))
        return _part(request, "contact", person=made.person, contact=made)
    return _refused(request)


@require_POST
@page(*CARERS)
def snooze(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    person = _given(request, "person")
    with attempt(request):
        if _given(request, "do") == "decline":
            made = residents.decline(viewer, person, _given(request, "programme"))
        else:
            made = residents.snooze(viewer, person, _given(request, "kind"), clock.today() + SNOOZE)
        return _part(request, "snoozed", snooze=made)
    return _refused(request)


@require_POST
@page(*CARERS)
def undo(request: HttpRequest, viewer: Viewer, snooze: int) -> HttpResponse:
    residents.unsnooze(viewer, snooze)
    if _given(request, "part"):
        return _part(request, "snoozed")
    done(request, "today.undone")
    return redirect("/today/put-off")
