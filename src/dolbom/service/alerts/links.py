"""The link in a message, which is signed and expires."""

import re
from datetime import timedelta

from django.core import signing
from django.utils.crypto import constant_time_compare

from dolbom.service import clock
from dolbom.service.access import CARERS, NotFound, Viewer
from dolbom.service.alerts import states
from dolbom.service.models import Message, Resident
from dolbom.service.writes import writing

LINK_LASTS = timedelta(hours=24)


def _token(message: Message) -> str:
    """The key is signed too: after a restore, the same id may be given to another resident's message."""
    return signing.Signer(salt=f"alert link {message.key}", sep=".").sign(str(message.pk))


def path(message: Message) -> str:
    return f"/a/{_token(message)}"


def opened(token: str) -> Message:
    """The message that a link came in, while it lasts and its recipient is still someone to tell."""
    if not re.fullmatch(r"[0-9]{1,18}\.[\w-]+", token, re.ASCII):
        raise NotFound
    pk = int(token.partition(".")[0])
    recent = Message.objects.filter(pk=pk, alert__isnull=False, created__gt=clock.now() - LINK_LASTS)
    message = recent.select_related("alert__person__carer", "guardian", "user").first()
    if message is None or not constant_time_compare(token, _token(message)):
        raise NotFound
    if not is_still_recipient(message):
        raise NotFound
    return message


def is_still_recipient(message: Message) -> bool:
    """Whether it is for a guardian of someone who is alive, or for a member of staff who still cares for residents."""
    if message.guardian:
        return message.guardian.person.standing != Resident.Standing.DIED
    return bool(message.user and message.user.is_active and message.user.role in CARERS)


def holder(message: Message, address: str) -> Viewer:
    """For the audit log. It has no role, so it may do nothing else."""
    return Viewer(message.user.username if message.user else f"@guardian {message.guardian_id}", "", address)


def acknowledge(message: Message, address: str) -> None:
    if message.alert:
        with writing():
            states.take(message.alert, message.recipient)
            holder(message, address).log("acknowledge", [message.alert.person_id], message.alert_id)
