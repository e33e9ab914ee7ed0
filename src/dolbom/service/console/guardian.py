"""The page behind a message's link. The link is the only credential: it needs no account, cookie or script."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from dolbom.service.access import NotFound
from dolbom.service.alerts import links, whereabouts
from dolbom.service.console import maps
from dolbom.service.models import Alert, Message
from dolbom.service.registry import residents
from dolbom.service.web import address_of
from dolbom.words import Phrase, phrase


@csrf_exempt  # another site cannot forge the request without the link, and with it needs no forgery
@require_http_methods(["GET", "HEAD", "POST"])
def alert(request: HttpRequest, token: str) -> HttpResponse:
    try:
        response = _answer(request, links.opened(token))
    except NotFound:
        response = render(request, "console/guardian.html", status=404)
    response["Referrer-Policy"] = "no-referrer"
    return response


def _answer(request: HttpRequest, message: Message) -> HttpResponse:
    if request.method == "POST":
        links.acknowledge(message, address_of(request))
        return redirect(request.get_full_path())
    if (found := message.alert) is None:
        raise NotFound
    where, nurse = whereabouts.latest(found), found.person.carer
    seen = "view_link_location" if where else "view_link"
    links.holder(message, address_of(request)).log(seen, [found.person_id], found.pk)
    facts = {
        "alert": found,
        "what": _happened(found),
        "taken": found.changes.filter(what="acknowledged").order_by("id").last(),
        "nurse": nurse if nurse and nurse.is_active else None,
        "where": where,
        "sent_from": whereabouts.of_the_alarm(found),
        "away_until": residents.last_days_away([found.person_id]).get(found.person_id),
        "for_staff": message.user is not None,
        "guardians": found.person.guardians.order_by("id") if message.user else [],
    }
    if where:  # the centre's list of places is for its staff
        drawn = whereabouts.drawing(found, where)
        return render(request, "console/guardian.html", facts | {"drawn": drawn, "ground": maps.ground(places=False)})
    return render(request, "console/guardian.html", facts)


def _happened(alert: Alert) -> Phrase:
    """In words for the family, with no figures."""
    if alert.kind == "device_alarm":
        return phrase("happened.device_alarm", alarm=phrase(f"alarm.{alert.cause}"))
    return phrase(alert.handling.happened or f"happened.{alert.kind}")


urlpatterns = [path("a/<token>", alert)]
