"""Giving a resident a device, and taking it back."""

import re
import secrets
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from dolbom.service.access import Viewer, one
from dolbom.service.models import Device, Outage, Watch
from dolbom.service.models.fields import digest
from dolbom.service.registry import consent
from dolbom.service.writes import writing
from dolbom.tables import pick, refuse
from dolbom.words import phrase

LOGS = {"any": tuple(consent.NEEDED), "phone": ("fixes",), "home": ("events", "heartbeats"), "band": ("motion",)}
TOPIC = r"[^/+#$\s\x00-\x1f\ud800-\udfff]+(/[^/+#\x00-\x1f\ud800-\udfff]+){0,5}"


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


def above(topic: str) -> list[str]:
    """The topic, and each one that it lies under."""
    parts = topic.split("/")[:12]
    return ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]


def revoke(viewer: Viewer, device: int) -> None:
    found, now = one(viewer.theirs(Device.objects.all()), device), timezone.now()
    with writing():
        Device.objects.filter(pk=found.pk, revoked=None).update(revoked=now, topic=None)
        Watch.objects.filter(device=found).update(arrived=None)
        Outage.objects.filter(person=found.person_id, cause=Outage.Cause.HUB, end=None).update(end=now)
        viewer.log("revoke_device", [found.person_id], found.pk)
