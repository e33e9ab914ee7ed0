"""What a message says. It has no diagnosis and no position, only a link that is signed and expires."""

import re
from datetime import timedelta

from django.core import signing
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from dolbom.service.access import CARERS, NotFound, Viewer
from dolbom.service.alerts import states
from dolbom.service.config import config
from dolbom.service.models import Message
from dolbom.service.writes import writing
from dolbom.words import phrase, say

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
    recent = Message.objects.filter(pk=pk, alert__isnull=False, created__gt=timezone.now() - LINK_LASTS)
    message = recent.select_related("alert__person__carer", "guardian", "user").first()
    if message is None or not constant_time_compare(token, _token(message)):
        raise NotFound
    if not (message.guardian or (message.user and message.user.is_active and message.user.role in CARERS)):
        raise NotFound
    return message


def holder(message: Message, address: str) -> Viewer:
    """For the audit log. It has no role, so it may do nothing else."""
    return Viewer(message.user.username if message.user else f"@guardian {message.guardian_id}", "", address)


def acknowledge(message: Message, address: str) -> None:
    if message.alert:
        with writing():
            states.take(message.alert, message.recipient)
            holder(message, address).log("acknowledge", [message.alert.person_id], message.alert_id)


def wording(message: Message) -> tuple[str, str]:
    """A title and a text."""
    lang, alert = config().lang, message.alert
    title = say(phrase("message.title", centre=config().centre or phrase("message.centre")), lang)
    if alert is None:
        return title, f"[{title}] {say(phrase('message.test'), lang)}"
    personal = message.guardian_id or message.user_id
    name = alert.person.name if personal else None
    who = phrase("message.named", name=_masked(name)) if name else phrase("message.someone")
    if personal and config().connected:
        then = phrase("message.link", link=config().url.rstrip("/") + path(message))
    else:
        then = phrase("message.call" if message.guardian_id else "message.console")
    key = "message.soon" if message.urgency == 2 else "message.now"
    when = f"{timezone.localtime(alert.raised_at):%m-%d %H:%M}"
    return title, f"[{title}] {say(phrase(key, who=who, when=when, then=then), lang)}"


def _masked(name: str) -> str:
    """Enough for their own people to know them by, as in 김*자."""
    return name[0] + "*" + name[-1] * (len(name) > 2)
