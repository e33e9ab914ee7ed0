"""`/ingest/<secret>`. A known device gets 200 for anything that sending again would not mend."""

import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.db import DataError, Error, close_old_connections
from django.http import HttpRequest, HttpResponse

from dolbom.service import clock
from dolbom.service.ingest import alarms, intake, rates, spool, wire
from dolbom.service.ingest.spool import Posted
from dolbom.service.journal import log, where
from dolbom.service.models.fields import digest

PREFIX = "/ingest/"
ALARM_PATIENCE_S = 2  # for the database, after which an alarm is spooled and its device is answered
View = Callable[[HttpRequest], HttpResponse]
# A request's own thread could not stop waiting for a locked database.
_alarm_writers = ThreadPoolExecutor(4, "alarm writer")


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
    if int(request.META.get("CONTENT_LENGTH") or 0) > settings.MESSAGE_BYTES:
        return 413
    message = Posted(uuid.uuid4().hex, digest(secret), request.META.get("QUERY_STRING", ""), request.body, clock.now())
    if not wire.may_hold_alarm(message.body, message.query):
        return _store(message)
    attempt = _alarm_writers.submit(_store_in_own_thread, message)
    try:
        return attempt.result(ALARM_PATIENCE_S)
    except (TimeoutError, Error, OSError) as error:
        attempt.cancel()
        log.error("An alarm could not be stored yet, and waits in the spool: %s", where(error))
        return 200 if spool.keep(message) else 503


def _store_in_own_thread(message: Posted) -> int:
    close_old_connections()
    return _store(message)


def store_spooled() -> None:
    """The attempt that was given up may have got through after all, so each of these may be a repeat."""

    def store(message: Posted) -> None:
        try:
            _store(message, may_be_repeat=True)
        except DataError:  # waiting would not mend it
            log.exception("A spooled message was dropped")

    spool.drain(store)


def _store(message: Posted, *, may_be_repeat: bool = False) -> int:
    """Returns the status to answer with."""
    if (whose := intake.sender("digest", message.digest)) is None:
        return 404
    allowed = may_be_repeat or rates.allow_posted(whose.device, len(message.body))
    busy = 503 if b'"_type"' in message.body else 429  # OwnTracks on iOS discards what gets a 4xx
    if not (allowed or wire.may_hold_alarm(message.body, message.query)):
        return busy
    report = wire.parse(message.body, message.query, message.received)
    report.delivery = alarms.Delivery(message.id, may_be_repeat)
    if not (allowed or report.alarms or report.sensor_messages):
        return busy
    if report.alarms and not rates.ALARMS.spend(whose.device):
        # No limit refuses an alarm, but a flood of them adds nothing to an alert that is still open.
        report.alarms = [alarm for alarm in report.alarms if not alarms.is_open(whose.device, alarm)]
        if not (allowed or report.alarms):
            return 200
    if whose.kind == "home" and not (report.rows or report.fault or report.alarms or report.sensor_messages):
        report.add("heartbeats", {})
    intake.accept(whose, [report])
    return 200
