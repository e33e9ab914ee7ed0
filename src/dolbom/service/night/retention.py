"""Erasing what has been kept for long enough."""

from datetime import datetime, timedelta
from typing import Any

import polars as pl
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from dolbom.service import logbook
from dolbom.service.config import config
from dolbom.service.lots import lots
from dolbom.service.models import Alert, Audit, Job, Message, Parcel, Record, Snooze, Token, Volume, Watch
from dolbom.service.registry import records
from dolbom.service.writes import writing

AUDIT_KEPT, JOBS_KEPT = timedelta(days=732), timedelta(days=14)


def apply(job: Job | None = None, now: datetime | None = None) -> None:
    now = now or timezone.now()
    # A day early, so that nothing outlives its limit before the next night.
    _erase_location(now - timedelta(max(config().keep_location_days - 1, 1)))
    kept = {"events": config().keep_sensor_days, "heartbeats": config().keep_sensor_days}
    for table, days in (kept | {"motion": config().keep_motion_days}).items():
        before = now - timedelta(days)
        _delete(Volume.objects.filter(table=table, written__lt=before, last__lt=before), 10)
        _delete(Parcel.objects.filter(table=table, received__lt=before, judged=True))
    _delete(Audit.objects.filter(at__lt=now - AUDIT_KEPT))
    _delete(Message.objects.filter(created__lt=now - AUDIT_KEPT))
    _delete(Job.objects.filter(created__lt=now - JOBS_KEPT))
    _delete(Snooze.objects.filter(until__lt=timezone.localdate(now)))
    _delete(Token.objects.filter(expires__lt=now))
    _delete(Session.objects.filter(expire_date__lt=now))


def _erase_location(before: datetime) -> None:
    holders = (model.objects.filter(table="fixes", first__lt=before) for model in (Parcel, Volume))
    for person in {person for rows in holders for person in rows.values_list("person", flat=True)}:
        logbook.seal("fixes", person, erasing_before=before)
    _delete(Alert.objects.filter(table="fixes", end__lt=before))
    _delete(Watch.objects.filter(table="fixes", last__lt=before))
    for table, column in (("edits", "time"), (records.GPS_VISITS, "start")):
        rows = records.to_frame(table, Record.objects.filter(table=table), ids=True)
        if column in rows:
            old = rows.filter(pl.col(column) < timezone.localtime(before))["record"]
            for some in lots(old.to_list()):
                _delete(Record.objects.filter(pk__in=some))


def _delete(rows: QuerySet[Any], at_once: int = 200) -> None:
    """In short writes, between which an SOS gets its turn."""
    for keys in lots(list(rows.values_list("pk", flat=True)), at_once):
        with writing():
            rows.model._default_manager.filter(pk__in=keys).delete()
