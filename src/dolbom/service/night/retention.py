"""Erasing what has been kept for long enough."""

from datetime import datetime, timedelta

import polars as pl
from django.contrib.sessions.models import Session
from django.utils import timezone

from dolbom.service import logbook, timekeeping
from dolbom.service.config import config
from dolbom.service.models import (
    Alert,
    Audit,
    Device,
    EarlyRows,
    Job,
    Message,
    Notice,
    Parcel,
    Record,
    Snooze,
    Token,
    Volume,
    Watch,
)
from dolbom.service.registry import consent, records, staging
from dolbom.service.watching import tracks
from dolbom.service.writes import delete_in_turns, in_turns, writing

AUDIT_KEPT, JOBS_KEPT = timedelta(days=732), timedelta(days=14)
UNUSABLE_KEPT = timedelta(days=14)


def apply(job: Job | None = None, now: datetime | None = None) -> None:
    now = now or timekeeping.certainly_past()
    staging.settle_abandoned()
    consent.finish_erasing()
    # A day early, so that nothing outlives its limit before the next night.
    _erase_location(now - timedelta(max(config().keep_location_days - 1, 1)))
    kept = {"events": config().keep_sensor_days, "heartbeats": config().keep_sensor_days}
    for table, days in (kept | {"motion": config().keep_motion_days}).items():
        before = now - timedelta(days)
        delete_in_turns(
            Volume.objects.filter(table=table, written__lt=before, last__lt=before), logbook.VOLUMES_AT_ONCE
        )
        delete_in_turns(Parcel.objects.filter(table=table, received__lt=before, judged=True))
    delete_in_turns(Audit.objects.filter(at__lt=now - AUDIT_KEPT))
    delete_in_turns(Message.objects.filter(created__lt=now - AUDIT_KEPT))
    delete_in_turns(Notice.objects.filter(closed__lt=now - AUDIT_KEPT, outages=None))
    delete_in_turns(EarlyRows.objects.filter(received__lt=now - UNUSABLE_KEPT))
    with writing():
        Device.objects.filter(unread_at__lt=now - UNUSABLE_KEPT).update(unread_message="", unread_at=None)
    delete_in_turns(Job.objects.filter(created__lt=now - JOBS_KEPT))
    delete_in_turns(Snooze.objects.filter(until__lt=timezone.localdate(now)))
    delete_in_turns(Token.objects.filter(expires__lt=now))
    delete_in_turns(Session.objects.filter(expire_date__lt=now))


def _erase_location(before: datetime) -> None:
    holders = (model.objects.filter(table="fixes", first__lt=before) for model in (Parcel, Volume))
    for person in {person for rows in holders for person in rows.values_list("person", flat=True)}:
        logbook.seal("fixes", person, erasing_before=before)
    delete_in_turns(Alert.objects.filter(table="fixes", end__lt=before))
    with writing():
        consent.forget_positions(Alert.objects.filter(located_at__lt=before))
    delete_in_turns(Watch.objects.filter(table="fixes", last__lt=before))
    tracks.forget_before(before)
    for table, column in (("edits", "time"), (records.GPS_VISITS, "start")):
        rows = records.to_frame(table, Record.objects.filter(table=table), ids=True)
        if column in rows:
            old = rows.filter(pl.col(column) < timezone.localtime(before))["record"]
            in_turns(old.to_list(), lambda some: Record.objects.filter(pk__in=some).delete())
