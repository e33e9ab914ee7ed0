"""Devices from which nothing comes. No finding is not good news then."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from dolbom.brief.devices import SILENCE
from dolbom.service.alerts import states
from dolbom.service.models import Alert, Device, Outage, Resident
from dolbom.service.registry.consent import IN_FORCE
from dolbom.service.watching import outages
from dolbom.service.writes import writing
from dolbom.tables import encoded
from dolbom.words import phrase

HUB_DOWN = timedelta(hours=1)


def check(now: datetime) -> None:
    """One finding for each silence, unless the home's own engine has told of it."""
    heeded = Q(person__health__in=IN_FORCE) & ~Q(kind="phone") | Q(
        person__location__in=IN_FORCE, kind__in=("any", "phone")
    )
    hub_down = Outage.objects.filter(cause=Outage.Cause.HUB, end=None, start__lt=now - HUB_DOWN).values("person")
    alerts = Alert.objects.filter(person=OuterRef("person")).exclude(verdict=Alert.Verdict.AWAY)
    own = alerts.filter(kind="device_silent", table="", start=OuterRef("since"))
    engines = alerts.filter(kind__in=("device_silent", "inactivity"), table="events", end__gt=OuterRef("since"))
    offline = Q(person__in=hub_down, topic__isnull=False, heard__lt=now - HUB_DOWN) & ~Q(memory={})
    silent = Device.objects.alias(since=Coalesce("heard", "added")).filter(
        heeded,
        Q(since__lt=now - SILENCE) | offline,
        ~Exists(own),
        Q(kind__in=("phone", "band")) | ~Exists(engines),
        revoked=None,
        person__standing=Resident.Standing.ACTIVE,
    )
    devices = list(silent)
    unheard = outages.of({it.person_id for it in devices}, now, ours=True)
    for device in devices:
        heard = device.heard or device.added
        # After an outage of ours, or a stay away, it has an hour to be heard from.
        if any(end > now - HUB_DOWN and start < now for start, end in unheard[device.person_id]):
            continue
        hours, last = (now - heard) // timedelta(hours=1), f"{timezone.localtime(heard):%m-%d %H:%M}"
        what = device.name or phrase(f"device.{device.kind}")
        reason = encoded(phrase("reason.silent_device", device=what, last=last, hours=hours))
        key, times = f"silent:{device.pk}:{heard.timestamp()}", {"start": heard, "end": now, "raised_at": now}
        with writing():
            alert = Alert.objects.filter(key=key).first() or Alert(person_id=device.person_id, key=key)
            if alert.pk and alert.verdict != Alert.Verdict.AWAY:  # another worker has just told of it
                continue
            vars(alert).update(kind="device_silent", score=1, reason=reason, **times)
            states.admit(alert, now)
