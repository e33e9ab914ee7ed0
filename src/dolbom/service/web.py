"""What every request from a person goes through: language, headers, and who they are."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, cast
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.utils import translation
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRedirect

from dolbom.service import clock, health
from dolbom.service.access import Viewer
from dolbom.service.config import config, is_loopback
from dolbom.service.models import Role, User
from dolbom.words import Language, chosen_language

P = ParamSpec("P")
POLICY = "default-src 'self'; img-src 'self' data:{}; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
REFRESHED = "refreshed"


def for_people(view: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware."""

    def answer(request: HttpRequest) -> HttpResponse:
        asked = request.GET.get("lang") or request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME)
        lang = cast(Language, asked if asked in dict(settings.LANGUAGES) else config().lang)
        request.LANGUAGE_CODE, token = lang, chosen_language.set(lang)
        try:
            with translation.override(lang):
                response = view(request)
        finally:
            chosen_language.reset(token)
        if request.GET.get("lang") == lang and not request.path.startswith("/api/"):
            response.set_cookie(
                settings.LANGUAGE_COOKIE_NAME, lang, 365 * 86400, secure=config().connected, samesite="Lax"
            )
        tiles = urlsplit(config().tiles)
        for name, value in (
            ("Content-Security-Policy", POLICY.format(f" {tiles.scheme}://{tiles.netloc}" if tiles.netloc else "")),
            ("Cache-Control", "no-store"),
            ("X-Robots-Tag", "none"),
        ):
            response.headers.setdefault(name, value)
        return response

    return answer


def address_of(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


def needs_second_factor(request: HttpRequest) -> bool:
    """Behind a proxy, everyone may seem to be at this machine."""
    return config().connected or not is_loopback(address_of(request))


def viewer_of(request: HttpRequest) -> Viewer | None:
    """Whoever is signed in as fully as their place requires."""
    user: Any = request.user
    if not isinstance(user, User) or (needs_second_factor(request) and not request.user.is_verified()):  # type: ignore[union-attr]
        return None
    return Viewer.of(user, address_of(request))


def page(
    *roles: Role, polled: bool = False
) -> Callable[[Callable[Concatenate[HttpRequest, Viewer, P], HttpResponseBase]], Callable[..., HttpResponseBase]]:
    """A view for these roles, which is given the viewer. One that the browser `polled` is no sign of anybody there."""

    def guard(view: Callable[Concatenate[HttpRequest, Viewer, P], HttpResponseBase]) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def guarded(request: HttpRequest, /, *arguments: P.args, **named: P.kwargs) -> HttpResponseBase:
            if (viewer := viewer_of(request)) is None:
                if request.headers.get("HX-Request"):
                    return HttpResponseClientRedirect("/sign-in")
                return HttpResponseRedirect(f"/sign-in?{urlencode({'next': request.get_full_path()})}")
            viewer.require(*roles)
            if not polled and request.session.get(REFRESHED) != (minute := int(clock.now().timestamp() // 60)):
                request.session[REFRESHED] = minute  # saving the session moves its expiry
            return view(request, viewer, *arguments, **named)

        return guarded

    return guard


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        working = health.now().healthy
    except Error:
        working = False
    return HttpResponse("ok" if working else "down", "text/plain", 200 if working else 503)
