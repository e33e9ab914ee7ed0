"""Channels: whom each one reaches, and sending through it. Solapi carries Korean texts, and Apprise all else.

A channel is a URL. With `{phone}`, `{phone_international}` or `{email}` in it, it reaches each person at their own
address. With none of them, it is shared, like a team's chat room.

The two transports are imported where they are used, because their libraries are slow to load.
"""

import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from dolbom.service.alerts import phones
from dolbom.service.alerts.errors import Passing as Passing
from dolbom.service.alerts.errors import Permanent as Permanent
from dolbom.service.alerts.phones import phone_number as phone_number
from dolbom.service.config import config
from dolbom.service.models import Channel, Guardian, Message, User

SOLAPI = "solapi://"
EMAIL = r"[\w.+'-]+@[\w-]+(\.[\w-]+)*"

DEADLINE_S = 15.0  # the longest that the outbox waits for one call of `send` or `is_delivered`
CONNECT_TIMEOUT_S = 4.0  # long enough for a lost packet to be sent again, and the same as Apprise's
READ_TIMEOUT_S = 10.0  # nearly all the rest, since a message whose answer we do not wait for is sent twice

# `{phone}`, with any + or 82 that a URL has before it to make an international number by hand.
PHONE_WITH_PREFIX = re.compile(r"(?:\+|%2[Bb])?(?:82)?\{phone\}")


def needs(channel: Channel) -> str | None:
    return _address_kind(channel.url)


def _address_kind(url: str) -> str | None:
    if url.startswith(SOLAPI) or "{phone}" in url or "{phone_international}" in url:
        return "phone"
    return "email" if "{email}" in url else None


def described(channel: Channel) -> dict[str, Any]:
    """All that may be shown. Of the URL, that is its scheme."""
    service = found[1] if (found := re.match(r"(\w{1,20})://", channel.url)) else ""
    facts = {"id": channel.pk, "name": channel.name, "enabled": channel.enabled}
    return facts | {"service": service, "needs": needs(channel)}


def address(channel: Channel, person: Guardian | User | None) -> str | None:
    """Where the channel reaches them, if it does. A shared one reaches nobody in particular, at a blank address."""
    needed = needs(channel)
    if person is None or needed is None:
        return "" if person is None and needed is None else None
    return phone_number(person.phone) if needed == "phone" else _email(person.email)


def _email(text: str) -> str | None:
    return text.strip() if re.fullmatch(EMAIL, text.strip()) else None


def letter(channel: Channel, person: Guardian | User | None, address: str, **facts: Any) -> Message:
    """A message that is ready to be saved and sent."""
    whose = {"guardian" if isinstance(person, Guardian) else "user": person}
    name = channel.name if person is None else person.name or (str(person) if isinstance(person, User) else address)
    return Message(channel=channel, address=address, recipient=name, due=facts["created"], **whose, **facts)


def is_valid(url: str) -> bool:
    if url.startswith(SOLAPI):
        from dolbom.service.alerts import solapi

        return solapi.parse_url(url) is not None
    example = "01012345678" if _address_kind(url) == "phone" else "name@example.org"
    return _plugin(url, example) is not None


def prepare(url: str) -> None:
    """Load the channel's library, which the first SOS should not have to wait for."""
    is_valid(url)


def send(url: str, address: str, title: str, text: str, *, now: datetime | None = None) -> str | None:
    """Make one attempt to send, and raise `Passing` or `Permanent` if it fails.

    Returns a receipt for `is_delivered`, or None if the service took the message and reports nothing further.
    `now` is the true time, for signing the request when the computer's clock is wrong.
    """
    if config().demo:
        raise Permanent("demo")
    if url.startswith(SOLAPI):
        return _send_by_solapi(url, address, text, now or datetime.now(UTC))
    _send_by_apprise(url, address, title, text)
    return None


def is_delivered(url: str, receipt: str, *, now: datetime | None = None) -> bool:
    """Whether the message has arrived. False means not known yet, which includes failing to ask.

    Raises `Passing` or `Permanent` only when the service reports that the message itself failed.
    """
    from dolbom.service.alerts import solapi

    account = solapi.parse_url(url)
    if account is None or config().demo:
        return False
    timeout_s = (CONNECT_TIMEOUT_S, READ_TIMEOUT_S)
    return solapi.is_delivered(account, receipt, now=now or datetime.now(UTC), timeout_s=timeout_s)


def _send_by_solapi(url: str, phone: str, text: str, now: datetime) -> str | None:
    from dolbom.service.alerts import solapi

    account = solapi.parse_url(url)
    if account is None:
        raise Permanent("url")
    return solapi.send(account, phone, text, now=now, timeout_s=(CONNECT_TIMEOUT_S, READ_TIMEOUT_S))


def _send_by_apprise(url: str, address: str, title: str, text: str) -> None:
    from dolbom.service.alerts import apprise_transport

    plugin = _plugin(url, address)
    if plugin is None:
        raise Permanent("url")
    if _address_kind(url) and apprise_transport.has_no_recipient(plugin):
        raise Permanent("address")
    apprise_transport.send(plugin, title, text, read_timeout_s=READ_TIMEOUT_S)


def _plugin(url: str, address: str) -> Any:
    """Apprise's plugin for the URL with the address filled in, or None if it has none."""
    from dolbom.service.alerts import apprise_transport

    international = phones.international(address)
    if apprise_transport.needs_e164(url):
        url = PHONE_WITH_PREFIX.sub(quote(f"+{international}", safe=""), url)
    url = url.replace("{phone_international}", quote(international, safe=""))
    url = re.sub(r"\{(phone|email)\}", quote(address, safe=""), url)
    return apprise_transport.instantiate(url)
