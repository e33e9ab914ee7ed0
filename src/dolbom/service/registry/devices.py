"""Giving a resident a device, and taking it back."""

import re
import secrets
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from dolbom.brief.silence import SILENCE
from dolbom.service import clock
from dolbom.service.access import Viewer, one
from dolbom.service.models import Alert, Device, Outage, Resident, Sensor, Watch
from dolbom.service.models.fields import digest
from dolbom.service.registry import consent
from dolbom.service.writes import writing
from dolbom.tables import pick, refuse
from dolbom.words import phrase

LOGS = {"any": tuple(consent.NEEDED), "phone": ("fixes",), "home": ("events", "heartbeats"), "band": ("motion",)}
TOPIC = r"[^/+#$\s\x00-\x1f\ud800-\udfff]+(/[^/+#\x00-\x1f\ud800-\udfff]+){0,5}"
TEST_PRESS_AWAITED = timedelta(minutes=2)  # short, since a real call in that time would pass for the test


class Paired(NamedTuple):
    """The `path` to post to is known only now."""

    device: Device
    path: str


def add(
    viewer: Viewer, person: str, *, kind: str = "any", name: str = "", topic: str | None = None, agreed: str = ""
) -> Paired:
    """`agreed` says who consented and on what basis. It is needed unless consent is on record."""
    resident, logs = viewer.resident(person), pick(LOGS, kind, "kind")
    if topic is not None and (len(topic) > 200 or not re.fullmatch(TOPIC, topic)):
        refuse(phrase("bad.topic"), "topic")
    secret, needed = secrets.token_urlsafe(24), sorted({consent.NEEDED[table] for table in logs})
    with writing():
        if topic and Device.objects.filter(Q(topic__in=above(topic)) | Q(topic__startswith=f"{topic}/")).exists():
            refuse(phrase("bad.taken", value=topic), "topic")
        for each in needed:
            if agreed.strip():
                consent.record(viewer, resident.pk, each, "given", basis=agreed)
            elif getattr(resident, each) not in consent.IN_FORCE:
                refuse(phrase("bad.device_consent", kind=phrase(f"consent.{each}")), "--consent")
        device = Device.objects.create(person=resident, kind=kind, name=name, topic=topic, digest=digest(secret))
        viewer.log("add_device", [resident.pk], device.pk)
    return Paired(device, f"/ingest/{secret}")


def in_use() -> QuerySet[Device]:
    return Device.objects.filter(revoked=None, person__standing=Resident.Standing.ACTIVE)


def with_since() -> QuerySet[Any]:
    """Those that are connected, each with the time `since` which it has not been heard."""
    return Device.objects.filter(revoked=None).annotate(since=Coalesce("heard", "added"))


def is_silent(now: datetime) -> Q:
    """A condition on `with_since`."""
    return Q(since__lte=now - SILENCE)


def silent(now: datetime) -> QuerySet[Any]:
    return with_since().filter(is_silent(now), person__standing=Resident.Standing.ACTIVE)


def sensors(viewer: Viewer, device: int) -> QuerySet[Sensor]:
    found = one(viewer.theirs(Device.objects.all()), device)
    viewer.log("view", [found.person_id], "devices")
    return found.sensors.order_by("name")


def mark_sos(viewer: Viewer, sensor: int, marked: bool) -> Sensor:
    """Say that any press of this Zigbee button is an SOS, or take that back."""
    found = one(viewer.theirs(Sensor.objects.select_related("device"), "device__person"), sensor)
    with writing():
        Sensor.objects.filter(pk=found.pk).update(marked_sos=marked)
        viewer.log("mark_sos" if marked else "unmark_sos", [found.device.person_id], f"{found.device_id}/{found.pk}")
    found.refresh_from_db()
    return found


def expect_test_press(viewer: Viewer, device: int) -> Device:
    """The device's next SOS, if it comes soon, is shown as a test and alerts nobody."""
    found = one(viewer.theirs(Device.objects.filter(revoked=None)), device)
    found.test_until = clock.now() + TEST_PRESS_AWAITED
    with writing():
        found.save(update_fields=["test_until"])
        viewer.log("test_sos", [found.person_id], found.pk)
    return found


class TestPress(NamedTuple):
    """How the device's latest test stands."""

    awaited: bool
    missed: bool  # the time ran out a moment ago
    arrived: datetime | None  # if it did so a moment ago
    last: datetime | None  # the last that ever arrived
    sensor: str  # the Zigbee button from which that came
    other_buttons: list[Sensor]  # pressed during the test, and not known as SOS buttons


def test_press(device: Device) -> TestPress:
    now, until = clock.now(), device.test_until
    tests = device.alerts.filter(verdict=Alert.Verdict.TEST).order_by("created")
    last, sensor = tests.values_list("created", "sensor").last() or (None, "")
    if until is None or now - until > TEST_PRESS_AWAITED:
        return TestPress(False, False, last if last and now - last < TEST_PRESS_AWAITED else None, last, sensor, [])
    pressed = device.sensors.filter(pressed__gte=until - TEST_PRESS_AWAITED, marked_sos=False).exclude(role="sos")
    return TestPress(now < until, now >= until, None, last, sensor, list(pressed.order_by("name")))


def above(topic: str) -> list[str]:
    """The topic, and each one that it lies under."""
    parts = topic.split("/")[:12]
    return ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]


def revoke(viewer: Viewer, device: int) -> None:
    found, now = one(viewer.theirs(Device.objects.all()), device), clock.now()
    with writing():
        Device.objects.filter(pk=found.pk, revoked=None).update(revoked=now, topic=None)
        Watch.objects.filter(device=found).update(arrived=None)
        Outage.objects.filter(device=found, cause=Outage.Cause.HUB, end=None).update(end=now)
        viewer.log("revoke_device", [found.person_id], found.pk)
