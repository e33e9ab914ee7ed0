"""Ways to send: Solapi for Korean texts, and Apprise for all else.

A channel is a URL. With `{phone}` or `{email}` in it, it reaches each person at their own address. With neither, it is
shared, like a team's chat room.
"""

import re
from importlib import import_module
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from dolbom.service.config import config
from dolbom.service.models import Channel, Guardian, Message, User

SOLAPI = "solapi://"
EMAIL = r"[\w.+'-]+@[\w-]+(\.[\w-]+)*"
PASSING_AT_SOLAPI = ("UnknownError", "TooManyRequests", "InternalError", "NotEnoughBalance", "RequestTimeTooSkewed")


class Passing(Exception):
    """It may work later. The text is a short code, with no address in it."""


class Permanent(Exception):
    """It will not."""


def needs(channel: Channel) -> str | None:
    if channel.url.startswith(SOLAPI) or "{phone}" in channel.url:
        return "phone"
    return "email" if "{email}" in channel.url else None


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


def phone_number(text: str) -> str | None:
    """The digits of the first number. Excel drops a mobile number's leading zero."""
    digits = re.sub(r"[^0-9+]", "", re.split(r"[,/;~]", text)[0])
    digits = re.sub(r"^(?:\+820?|(?=1[016789][0-9]{7,8}$))", "0", digits)
    return digits if re.fullmatch(r"\+?[0-9]{8,15}", digits) else None


def _email(text: str) -> str | None:
    return text.strip() if re.fullmatch(EMAIL, text.strip()) else None


def letter(channel: Channel, person: Guardian | User | None, address: str, **facts: Any) -> Message:
    """A message that is ready to be saved and sent."""
    whose = {"guardian" if isinstance(person, Guardian) else "user": person}
    name = channel.name if person is None else person.name or (str(person) if isinstance(person, User) else address)
    return Message(channel=channel, address=address, recipient=name, due=facts["created"], **whose, **facts)


def is_valid(url: str) -> bool:
    if url.startswith(SOLAPI):
        return bool(re.fullmatch(r"solapi://[^:@/\s]+:[^@/\s]+@[0-9-]{8,15}/?", url))
    return _plugin(url, "01012345678" if "{phone}" in url else "name@example.org") is not None


def prepare(url: str) -> None:
    """Load the channel's library, which the first SOS should not have to wait for."""
    import_module("solapi") if url.startswith(SOLAPI) else is_valid(url)


def send(url: str, address: str, title: str, text: str) -> None:
    if config().demo:
        raise Permanent("demo")
    if url.startswith(SOLAPI):
        return _by_solapi(url, address, text)
    if (plugin := _plugin(url, address)) is None:
        raise Permanent("url")
    import apprise

    plugin.optional = False  # or its failure would be reported as a success
    if not apprise.Apprise(plugin).notify(text, title, body_format=apprise.NotifyFormat.TEXT):
        raise Passing("undelivered")
    return None


def _plugin(url: str, address: str) -> Any:
    import apprise

    return apprise.Apprise.instantiate(re.sub(r"\{(phone|email)\}", quote(address, safe=""), url))


def _by_solapi(url: str, address: str, text: str) -> None:
    from solapi import SolapiMessageService
    from solapi.error.MessageNotReceiveError import MessageNotReceivedError
    from solapi.model import RequestMessage

    parts = urlsplit(url)
    service = SolapiMessageService(unquote(parts.username or ""), unquote(parts.password or ""))
    service.base_url = config().solapi_url
    try:
        service.send(RequestMessage(from_=(parts.hostname or "").replace("-", ""), to=address, text=text))
    except MessageNotReceivedError as error:
        raise Permanent(f"solapi {error.failed_messages[0].status_code}") from None
    except Exception as error:
        # The SDK raises a bare Exception, with a code and a text, for each refusal.
        code = str(error.args[0])[:40] if type(error) is Exception and len(error.args) == 2 else None
        kind = Permanent if code and code not in PASSING_AT_SOLAPI else Passing
        raise kind(f"solapi {code or type(error).__name__}") from None
