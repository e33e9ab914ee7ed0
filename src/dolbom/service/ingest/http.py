"""`/ingest/<secret>`. A known device gets 200 for anything that sending again would not mend."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from dolbom.service.ingest import intake, rates, wire
from dolbom.service.journal import log, where
from dolbom.service.models.fields import digest

PREFIX, LARGE, LARGE_AT_ONCE = "/ingest/", 20_000, 4
View = Callable[[HttpRequest], HttpResponse]
_large: Counter[int] = Counter()
_counting, _reading = threading.Lock(), threading.Lock()


def for_devices(others: View) -> View:
    """Middleware. A device has no session, language or cookie, so it is answered before those are looked at."""

    def answer(request: HttpRequest) -> HttpResponse:
        if not request.path.startswith(PREFIX):
            return others(request)
        try:
            status = _take(request, request.path.removeprefix(PREFIX).rstrip("/"))
        except (Error, OSError) as error:
            log.error("A device's message could not be stored, and it was asked to send it again: %s", where(error))
            status = 503
        headers = {"Content-Length": "2", "Cache-Control": "no-store"} | ({"Retry-After": "5"} if status > 413 else {})
        return HttpResponse(b"[]", "application/json", status, headers=headers)

    return answer


def _take(request: HttpRequest, secret: str) -> int:
    if request.method not in ("GET", "POST", "PUT"):
        return 405
    if (whose := intake.sender("digest", digest(secret))) is None:
        return 404
    if int(request.META.get("CONTENT_LENGTH") or 0) > settings.MESSAGE_BYTES:
        return 413
    body, query = request.body, request.META.get("QUERY_STRING", "")
    busy = 503 if b'"_type"' in body[:LARGE] else 429  # OwnTracks on iOS discards what gets a 4xx
    with _room_for(whose.device, len(body)) as room:
        allowed = room and rates.MESSAGES.spend(whose.device, len(body))
        if not allowed and len(body) > LARGE:
            return busy
        if len(body) > LARGE:
            with _reading:  # one at a time, so that they leave the interpreter to an SOS
                report = wire.parse(body, query, timezone.now())
        else:
            report = wire.parse(body, query, timezone.now())
        if not (rates.ALARMS.spend(whose.device) if report.alarms else allowed):
            return busy
        if whose.kind == "home" and not (report.rows or report.fault or report.alarms):
            report.add("heartbeats", {})
        intake.accept(whose, report)
    return 200


@contextmanager
def _room_for(device: int, size: int) -> Iterator[bool]:
    """Large messages take long, so they may fill only half of the threads, and one device's a quarter."""
    with _counting:
        _large[device] += size > LARGE
        room = size <= LARGE or (_large[device] <= LARGE_AT_ONCE and _large.total() <= 2 * LARGE_AT_ONCE)
    try:
        yield room
    finally:
        with _counting:
            _large[device] -= size > LARGE
