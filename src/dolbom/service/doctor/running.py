"""The worker, the broker, the devices and the nightly work."""

import time
from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count, QuerySet
from django.utils import timezone
from paho.mqtt.reasoncodes import ReasonCode

from dolbom.brief.devices import SILENCE
from dolbom.service import health
from dolbom.service.config import config
from dolbom.service.doctor.checks import Check, fault, ok, on_the_clock, warning
from dolbom.service.ingest import mqtt
from dolbom.service.models import Device, Job, Pulse, Resident, Watch
from dolbom.words import phrase

BEHIND, MISSED, BROKER_WAIT_S = timedelta(minutes=10), timedelta(days=2), 3


def devices_in_use() -> QuerySet[Device]:
    return Device.objects.filter(revoked=None, person__standing=Resident.Standing.ACTIVE)


def checks() -> Iterator[Check]:
    stale, devices = health.now().stale, devices_in_use()
    if "server" in stale:  # which is no fault until a device depends on it
        relied_on = devices.exists() and Pulse.objects.filter(name="server").exists()
        yield (fault if relied_on else warning)("doctor.stopped")
    elif "detector" in stale:
        yield fault("doctor.detector_stopped")
    elif (waited := health.backlog()) > BEHIND:
        yield fault("doctor.backlog", minutes=waited // timedelta(minutes=1))
    else:
        yield ok("doctor.working")
    if count := Watch.objects.filter(person__standing=Resident.Standing.ACTIVE).exclude(problem="").count():
        yield fault("doctor.unjudged", count=count)
    if config().mqtt_url:
        yield _broker(running="server" not in stale) if "broker" in stale else ok("doctor.broker")
    elif count := devices.exclude(topic=None).count():
        yield warning("doctor.no_broker", count=count)
    if "network" in stale:
        yield fault("doctor.network_cut")
    if count := devices.filter(heard__lt=timezone.now() - SILENCE).count():
        yield warning("doctor.silent", count=count)
    if count := devices.filter(heard=None).count():
        yield warning("doctor.never_heard", count=count)
    for why, count in devices.exclude(fault="").values_list("fault").annotate(Count("id")).order_by("fault"):
        yield warning("doctor.unusable", count=count, why=phrase(f"fault.{why}"))
    yield from _night()


def _broker(*, running: bool) -> Check:
    """Under another id than the listener's, whose queue it would otherwise take."""
    answers: list[ReasonCode] = []
    try:
        client = mqtt.client("doctor")
        client.on_connect = lambda client, data, flags, reason, properties: answers.append(reason)
        client.reconnect()
        deadline = time.monotonic() + BROKER_WAIT_S
        while not answers and time.monotonic() < deadline and not client.loop(0.1):
            pass
        client.disconnect()
    except (OSError, ValueError) as error:
        return fault("doctor.broker_down", why=type(error).__name__)
    if not answers:
        return fault("doctor.broker_down", why=TimeoutError.__name__)
    if answers[0].is_failure:
        return fault("doctor.broker_refuses", why=str(answers[0]))
    return fault("doctor.broker_unheard") if running else ok("doctor.broker")


def _night() -> Iterator[Check]:
    """A job's own problems may quote a resident's row, so they are not shown."""
    last = Job.objects.filter(kind="night", state__in=(Job.State.DONE, Job.State.FAILED)).order_by("id").last()
    since = timezone.now() - MISSED
    if last and last.state == Job.State.FAILED:
        yield fault("doctor.night_failed", at=on_the_clock(last.created))
    elif last and last.created > since:
        yield ok("doctor.night", at=on_the_clock(last.created))
    elif last or Resident.objects.filter(added__lt=timezone.localdate(since)).exists():
        yield warning("doctor.night_missed")
