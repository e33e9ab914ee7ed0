"""Telling staff, once, of a trouble that concerns the whole centre. Guardians never get these."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet

from dolbom.kinds import Priority
from dolbom.service import clock
from dolbom.service.access import CARERS, Viewer
from dolbom.service.alerts import channels, recipients
from dolbom.service.alerts.states import news
from dolbom.service.journal import log
from dolbom.service.models import Channel, Notice
from dolbom.service.writes import writing

MESSAGE_LASTS = timedelta(hours=6)
SHOWN_AFTERWARDS = timedelta(days=1)  # so that the morning's staff learn of the night's trouble


def current(kind: str) -> Notice | None:
    return Notice.objects.filter(kind=kind, closed=None).first()


def announce(kind: str, now: datetime, **facts: object) -> Notice:
    """Open a notice, and send it to whoever is on duty, the admins and the shared channels."""
    with writing():
        notice = Notice.objects.create(kind=kind, opened=now, facts=facts)
        enabled = list(Channel.objects.filter(enabled=True))
        staff = [*recipients.on_duty(enabled, now), *recipients.admins(), None]
        for channel, recipient, address in recipients.addresses(staff, enabled):
            key = f"notice:{notice.pk}:{channel.pk}:{address}"
            message = channels.letter(channel, recipient, address, key=key, notice=notice, created=now)
            message.urgency, message.category, message.expires = Priority.URGENT, kind, now + MESSAGE_LASTS
            message.save()
        transaction.on_commit(news.set)
    log.error("Staff are told of a trouble: %s", kind)
    return notice


def close(notice: Notice, now: datetime) -> None:
    with writing():
        Notice.objects.filter(pk=notice.pk).update(closed=now)


def keep_in_step(kind: str, holds: bool, now: datetime, **facts: object) -> None:
    """Have one notice of this kind open for as long as its trouble `holds`."""
    notice = current(kind)
    if holds and notice is None:
        announce(kind, now, **facts)
    elif notice and not holds:
        close(notice, now)


def recent(viewer: Viewer) -> QuerySet[Notice]:
    """Those that are open or have only just closed, the newest first."""
    if viewer.role not in CARERS:
        return Notice.objects.none()
    return Notice.objects.filter(Q(closed=None) | Q(closed__gt=clock.now() - SHOWN_AFTERWARDS)).order_by("-id")
