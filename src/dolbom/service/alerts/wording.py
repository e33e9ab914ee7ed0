"""What a message says. It has no diagnosis and no position, only what sort of help is needed and a link."""

from django.utils import timezone

from dolbom.kinds import Priority
from dolbom.service.alerts import links
from dolbom.service.config import config
from dolbom.service.models import Alert, Message, Resident
from dolbom.words import Phrase, phrase, say


def title_and_text(message: Message) -> tuple[str, str]:
    lang = config().lang
    title = say(phrase("message.title", centre=config().centre or phrase("message.centre")), lang)
    if message.alert:
        body = _about_alert(message, message.alert)
    elif message.notice:
        body = phrase("message.notice", what=phrase(f"notice.{message.notice.kind}", **message.notice.facts))
    else:
        body = phrase("message.test")
    return title, f"[{title}] {say(body, lang)}"


def _about_alert(message: Message, alert: Alert) -> Phrase:
    """A shared channel, such as a chat room, gets no name and no link."""
    personal = message.guardian_id or message.user_id
    name = alert.person.name if personal else None
    who = phrase("message.named", name=_masked(name)) if name else phrase("message.someone")
    if alert.person.standing != Resident.Standing.ACTIVE:
        who = phrase("message.has_left", who=who, standing=phrase(f"standing.{alert.person.standing}"))
    if personal and config().connected:
        then = phrase("message.link", link=config().url.rstrip("/") + links.path(message))
    else:
        then = phrase("message.call" if message.guardian_id else "message.console")
    facts = {"who": who, "when": f"{timezone.localtime(alert.raised_at):%m-%d %H:%M}", "then": then}
    if alert.kind == "sos":
        return phrase("message.sos", **facts)
    if alert.kind == "device_alarm":
        return phrase("message.alarm", alarm=phrase(f"alarm.{alert.cause}"), **facts)
    return phrase("message.soon" if message.urgency == Priority.ROUTINE else "message.now", **facts)


def _masked(name: str) -> str:
    """Enough for their own people to know them by, as in 김*자."""
    last_letter = name[-1] if len(name) > 2 else ""
    return f"{name[0]}*{last_letter}"
