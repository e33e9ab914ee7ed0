"""Mending what is stored after the server's time has been corrected, so that nothing waits for a wrong moment."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, QuerySet, Value
from django.db.models.functions import Least
from django.utils import timezone

from dolbom.service.alerts.states import UNRESOLVED
from dolbom.service.config import config
from dolbom.service.models import (
    Alert,
    Change,
    Consent,
    Device,
    EarlyRows,
    Job,
    Message,
    Notice,
    Outage,
    Parcel,
    Pulse,
    Resident,
    Sensor,
    Watch,
)
from dolbom.service.watching.schedule import AHEAD
from dolbom.service.writes import in_turns, writing


def after_step_back(now: datetime) -> None:
    """Whatever was stamped with a time that has not yet come gets the present instead."""
    next_step = now + timedelta(minutes=config().step_minutes)
    with writing():
        _clamp(Alert.objects.all(), next_step, "due")
        _clamp(Alert.objects.filter(state__in=UNRESOLVED), now, "start", "end", "raised_at", "created", "located_at")
        _clamp(Change.objects.filter(alert__state__in=UNRESOLVED), now, "at")
        _clamp(Message.objects.all(), now, "due", "tried", "created")
        _clamp(Notice.objects.all(), now, "opened", "closed")
        _clamp(Device.objects.all(), now, "added", "heard", "test_until")
        _clamp(Sensor.objects.all(), now, "heard", "pressed", "battery_low_since", "offline_since")
        _clamp(Parcel.objects.filter(judged=False), now, "received")
        _clamp(Pulse.objects.all(), now, "at")
        _clamp(Outage.objects.all(), now, "start")
        _clamp(Outage.objects.exclude(cause=Outage.Cause.AWAY), now, "end")
        # A decision that is dated ahead would outrank every later one, even a withdrawal.
        _clamp(Consent.objects.all(), now, "at")
        _clamp(Consent.objects.all(), timezone.localdate(now), "date")
        _clamp(Resident.objects.all(), now, "location_since")
        Job.objects.filter(created__gt=now).update(key=None)  # or that night's work would pass for done
        _clamp(Job.objects.all(), now, "created", "seen")
        _judge_again(now)


def _clamp(rows: QuerySet[Any], latest: object, *fields: str) -> None:
    for field in fields:
        rows.filter(**{f"{field}__gt": latest}).update(**{field: latest})


def _judge_again(now: datetime) -> None:
    _clamp(Watch.objects.all(), now, "last", "arrived", "moved", "due")
    Watch.objects.filter(until__gt=now).update(until=Least("last", Value(now)), due=now, profile=None)
    Watch.objects.filter(overdue__gt=now + timedelta(days=1)).update(overdue=None)
    Watch.objects.update(turn=F("turn") + 1)  # a verdict that is under way went by the old time


def release_early_rows(now: datetime) -> None:
    """Rows that only seemed to be from the future join their logs."""

    def release(keys: list[int]) -> None:
        held = EarlyRows.objects.filter(pk__in=keys)
        fields = held.values("person_id", "table", "device_id", "first", "last", "count", "rows")
        Parcel.objects.bulk_create(Parcel(received=now, **it) for it in fields)
        held.delete()

    in_turns(list(EarlyRows.objects.filter(last__lt=now + AHEAD).order_by("id").values_list("pk", flat=True)), release)
