"""The worker, the broker, the devices and the nightly work."""

import time
from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count
from django.utils import timezone
from paho.mqtt.reasoncodes import ReasonCode

from dolbom.kinds import Cause
from dolbom.service import clock, health
from dolbom.service.alerts.notices import SHOWN_AFTERWARDS
from dolbom.service.config import config
from dolbom.service.doctor.checks import Check, fault, ok, on_the_clock, warning
from dolbom.service.ingest import mqtt
from dolbom.service.models import Alert, Job, Notice, Pulse, Resident, Watch
from dolbom.service.registry.devices import in_use, silent
from dolbom.words import phrase

BEHIND, MISSED, BROKER_WAIT_S = timedelta(minutes=10), timedelta(days=2), 3


def checks() -> Iterator[Check]:
    stale, devices = health.now().stale, in_use()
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
    if count := silent(clock.now()).filter(heard__isnull=False).count():
        yield warning("doctor.silent", count=count)
    if count := devices.filter(heard=None).count():
        yield warning("doctor.never_heard", count=count)
    for why, count in devices.exclude(fault="").values_list("fault").annotate(Count("id")).order_by("fault"):
        yield warning("doctor.unusable", count=count, why=phrase(f"fault.{why}"))
    if count := devices.filter(at_qos_0=True).count():
        yield warning("doctor.qos_0", count=count)
    causes = (Cause.LOW_BATTERY, Cause.UNREACHABLE)
    if count := Alert.objects.filter(cause__in=causes, ongoing=True, device__in=devices).count():
        yield warning("doctor.alarms_unfit", count=count)
    yield from _notices()
    yield from _night()


def _notices() -> Iterator[Check]:
    """The clock and mass outages. The broker and the disk have checks of their own."""
    now, kinds = clock.now(), Notice.Kind
    for notice in Notice.objects.filter(closed=None, kind__in=(kinds.WRONG_CLOCK, kinds.LONG_GAP, kinds.MASS_OUTAGE)):
        level = warning if notice.kind == kinds.LONG_GAP else fault
        yield level(f"notice.{notice.kind}", **notice.facts)
    if jump := Notice.objects.filter(kind=kinds.WRONG_CLOCK, closed__gt=now - SHOWN_AFTERWARDS).order_by("id").last():
        yield warning("doctor.clock_jumped", at=on_the_clock(jump.opened))
    if beat := Pulse.objects.filter(name="server", at__gt=now + clock.TOLERANCE).first():
        yield fault("doctor.clock_behind", last=on_the_clock(beat.at), now=on_the_clock(now))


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
    since = clock.now() - MISSED
    if last and last.state == Job.State.FAILED:
        yield fault("doctor.night_failed", at=on_the_clock(last.created))
    elif last and last.created > since:
        yield ok("doctor.night", at=on_the_clock(last.created))
    elif last or Resident.objects.filter(added__lt=timezone.localdate(since)).exists():
        yield warning("doctor.night_missed")
