"""What each of a resident's pages shares."""

from datetime import date
from typing import Any
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from dolbom.service.access import Viewer
from dolbom.service.console.forms import done
from dolbom.service.models import Resident
from dolbom.service.registry import residents

TABS = ("overview", "details", "consent", "guardians", "zones", "devices")


def address(tab: str, resident: Resident) -> str:
    return f"/{'resident' if tab == 'overview' else f'residents/{tab}'}/{quote(resident.pk, safe='')}"


def away_until(resident: Resident) -> date | None:
    return residents.last_days_away([resident.pk]).get(resident.pk)


def show(request: HttpRequest, viewer: Viewer, resident: Resident, tab: str, **facts: Any) -> HttpResponse:
    viewer.log("view", [resident.pk], tab)
    tabs = [(it, address(it, resident)) for it in TABS]
    shared = {"resident": resident, "tab": tab, "tabs": tabs, "away": away_until(resident)}
    if resident.standing != Resident.Standing.ACTIVE:
        shared["has_devices_to_collect"] = resident.devices.filter(revoked=None).exists()
    return render(request, f"console/residents/{tab}.html", shared | facts)


def saved(request: HttpRequest, resident: Resident, tab: str, key: str = "ui.saved") -> HttpResponse:
    done(request, key)
    return HttpResponseRedirect(address(tab, resident))
