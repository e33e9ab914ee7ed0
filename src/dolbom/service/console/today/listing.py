"""The list, what keeps it current, and the pages behind it."""

from collections import Counter
from datetime import timedelta
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dolbom.kinds import KINDS
from dolbom.service import attention, health, rounds
from dolbom.service.access import ADMIN, CARERS, NURSE, OFFICER, Viewer, one
from dolbom.service.alerts import notices, whereabouts
from dolbom.service.console import lookout, maps
from dolbom.service.console.today.papers import Build, filters, months, state_of_brief
from dolbom.service.console.welfare import programme_names
from dolbom.service.models import Alert, Notice, Resident
from dolbom.service.templatetags.console import when
from dolbom.service.watching import mass_outages
from dolbom.service.web import page
from dolbom.words import phrase, say

A_PAGE, URGENCIES = 25, ("now", "today", "week")
NAMED = 5  # in a warning above the list
BEHIND = timedelta(seconds=20)


def _list(request: HttpRequest, viewer: Viewer, *, again: bool) -> dict[str, Any]:
    found, chosen = rounds.entries(viewer), filters(request)
    groups = rounds.grouped(viewer, found, **chosen | {"urgency": ""})
    counts = Counter(group[0].urgency for group in groups)
    selected = [group for group in groups if chosen["urgency"] in ("", group[0].urgency)]
    shown = Paginator(selected, A_PAGE).get_page(request.GET.get("page"))
    present = {it.kind for it in found} | {chosen["kind"]}
    to_collect = rounds.with_devices_to_collect(viewer)
    rounds.log_seen(viewer, "today", (it.pk for it in to_collect[:NAMED]), again=again)
    return state_of_brief(viewer) | {
        "notices": notices.recent(viewer).filter(Q(kind=Notice.Kind.MASS_OUTAGE) | Q(closed__isnull=False))[:NAMED],
        "to_collect": to_collect[:NAMED],
        "more_to_collect": len(to_collect[NAMED:]),
        "page": shown,
        "cards": rounds.cards(viewer, list(shown), again=again),
        "chosen": chosen,
        "version": rounds.news([it.row for it in found if isinstance(it.row, Alert)]).version,
        "anything": bool(found),
        "total": len(groups),
        "counts": [(it, counts[it]) for it in URGENCIES],
        "kinds": [it for it in KINDS if it in present],
        "troubles": dict(rounds.troubles(viewer)),
        "behind": viewer.role in CARERS and health.backlog() > BEHIND,
        "nobody": not (viewer.residents() if viewer.role == NURSE else Resident.objects).exists(),
    }


@require_safe
@page(ADMIN, NURSE, OFFICER)
def today(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    facts = _list(request, viewer, again=False) | {"build": Build(), "months": months()}
    return render(request, "console/today/today.html", facts)


@require_safe
@page(ADMIN, NURSE, OFFICER, polled=True)
def refreshed(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return render(request, "console/today/list.html", _list(request, viewer, again=True))


@require_safe
@page(ADMIN, NURSE, OFFICER, polled=True)
def news(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    found, text = rounds.news(attention.alerts(viewer)), ""
    if lead := found.lead:
        text = say(
            phrase("today.news", count=found.unanswered, kind=phrase(f"kind.{lead.kind}"), at=when(lead.raised_at))
        )
    response = JsonResponse({"count": found.unanswered, "urgent": found.urgent, "text": text, "version": found.version})
    lookout.post(response, viewer)
    return response


@require_safe
@page(*CARERS)
def history(request: HttpRequest, viewer: Viewer, alert: int) -> HttpResponse:
    row, changes, deliveries = rounds.history(viewer, alert)
    facts: dict[str, Any] = {"row": row, "changes": changes, "deliveries": deliveries, "alone": True}
    if row.line.alert and (where := whereabouts.latest(row.line.alert)):
        facts |= {"where": where, "drawn": whereabouts.drawing(row.line.alert, where), "ground": maps.ground()}
    return render(request, "console/today/alert.html", facts)


@require_safe
@page(*CARERS)
def outage(request: HttpRequest, viewer: Viewer, notice: int) -> HttpResponse:
    found = one(Notice.objects.filter(kind=Notice.Kind.MASS_OUTAGE), notice)
    shown = Paginator(mass_outages.affected(viewer, found), 4 * A_PAGE).get_page(request.GET.get("page"))
    viewer.log("today", [it.person_id for it in shown], "outage")
    return render(request, "console/today/notice.html", {"notice": found, "page": shown})


@require_safe
@page(*CARERS)
def put_off(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    shown = Paginator(rounds.put_off(viewer), 2 * A_PAGE).get_page(request.GET.get("page"))
    viewer.log("today", [it.person_id for it in shown], "snoozes")
    names = programme_names()
    listed = [(it, names.get(it.programme, it.programme)) for it in shown]
    return render(request, "console/today/put_off.html", {"page": shown, "listed": listed})


@require_safe
@page(*CARERS)
def unjudged(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    shown = Paginator(rounds.unjudged(viewer), 2 * A_PAGE).get_page(request.GET.get("page"))
    viewer.log("today", [it.person_id for it in shown], "unjudged")
    return render(request, "console/today/unjudged.html", {"page": shown})
