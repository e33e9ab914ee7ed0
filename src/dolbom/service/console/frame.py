"""What surrounds every page: the menu, the warnings, and the pages for errors."""

import sys
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from dolbom.service import clock, disk, health
from dolbom.service.access import ADMIN, ANALYST, CARERS, NURSE, OFFICER, Viewer
from dolbom.service.config import config
from dolbom.service.models import Notice, Role
from dolbom.service.web import viewer_of
from dolbom.words import language


class Entry(NamedTuple):
    name: str
    path: str
    roles: tuple[Role, ...]


MENU = (
    Entry("today", "/today", (ADMIN, NURSE, OFFICER)),
    Entry("residents", "/residents", CARERS),
    Entry("welfare", "/welfare", CARERS),
    Entry("risk", "/risk", (ADMIN, OFFICER)),
    Entry("forecast", "/forecast", (ADMIN, OFFICER, ANALYST)),
    Entry("editor", "/tracks", (ADMIN,)),
    Entry("import", "/import", (ADMIN, NURSE, OFFICER)),
    Entry("export", "/export", (ADMIN, OFFICER, ANALYST)),
    Entry("admin", "/admin", (ADMIN,)),
)


def menu(viewer: Viewer) -> list[Entry]:
    return [entry for entry in MENU if viewer.role in entry.roles]


def context(request: HttpRequest) -> dict[str, Any]:
    viewer = viewer_of(request) if hasattr(request, "user") else None
    path = request.path.replace("/resident/", "/residents/", 1)
    return {
        "viewer": viewer,
        "lang": language(),
        "centre": config().centre,
        "demo": config().demo,
        "menu": [(entry, path.startswith(entry.path)) for entry in menu(viewer)] if viewer else [],
        "stale": (lambda: health.now().stale) if viewer else [],  # asked only if the page shows it
        "troubles_now": _troubles(viewer),
    }


def _troubles(viewer: Viewer | None) -> QuerySet[Notice]:
    """The open notices that every page shows. A wrong clock also spoils the codes with which staff sign in."""
    kinds = (Notice.Kind.WRONG_CLOCK, Notice.Kind.LONG_GAP, Notice.Kind.DISK_FULL)
    if viewer is None and not clock.system_error():
        return Notice.objects.none()
    return Notice.objects.filter(closed=None, kind__in=kinds if viewer else [Notice.Kind.WRONG_CLOCK])


def problem(request: HttpRequest, what: str, status: int) -> HttpResponse:
    return render(request, "console/problem.html", {"what": what}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return HttpResponse(
        render_to_string("console/problem.html", {"what": "bad_request", "lang": language()}), status=400
    )


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, "forbidden", 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, "not_found", 404)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return problem(request, "stale_form", 403)


def locked(request: HttpRequest, *_: object) -> HttpResponse:
    return problem(request, "locked", 429)


def server_error(request: HttpRequest) -> HttpResponse:
    """It asks the database nothing, since that may be what failed."""
    error = sys.exception()
    what, status = ("disk_full", 503) if error and disk.is_full(error) else ("ours", 500)
    return HttpResponse(render_to_string("console/problem.html", {"what": what, "lang": language()}), status=status)
