"""Texts through Solapi's REST API: sending one, and asking whether it has arrived.

Solapi's SDK cannot be given a proxy, a time-out or the date to sign with, so the two requests are made here.
"""

import hashlib
import hmac
import re
import secrets
import time
import unicodedata
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import unquote

import requests

from dolbom.service.alerts import phones
from dolbom.service.alerts.errors import Passing, Permanent, http_error, network_error
from dolbom.service.config import config

URL = re.compile(r"solapi://(?P<key>[^:@/\s]+):(?P<secret>[^@/\s]+)@(?P<sender>[0-9-]{8,15})/?")

CARRIER_ENCODING = "euc_kr"  # Solapi counts bytes in it, and refuses a text with any character outside it
SMS_BYTES = 90  # the longest short message, which is the only kind that goes abroad
LMS_BYTES = 2000  # the longest long message
SHORTEST_READ_TIMEOUT_S = 1.0  # a second try gets what is left of the first one's time, but no less than this

DELIVERED = "4000"

# The other codes from 1000 to 3999 are failures: at acceptance (1xxx), inside Solapi (2xxx) or at the carrier (3xxx).
PENDING = {
    "2000",  # accepted
    "2100",  # scheduled
    "3000",  # handed to the carrier, whose report is awaited
}

# A failure that is not listed here is retried, because a lost alert is worse than a repeated one. Among those are a
# server error (1024, 2024, 3012, 3024), no balance (1030, 2230), and a phone that is off, busy, full or out of
# coverage (3040 to 3046, 3051, 3056, 3057).
PERMANENT = {
    *("1010", "1011", "1012", "1013", "1014", "1025", "1026", "1032", "1035", "2011", "3011"),  # a malformed request
    *("1027", "1028", "1029", "1031"),  # the text's characters or length
    *("1020", "2063"),  # the account is unknown or blocked
    *("1062", "2062", "3013", "3059"),  # the sender's number is unregistered, malformed or taken for forged
    *("1064", "2064", "2254", "3054", "3055"),  # stopped as spam
    *("1060", "1061", "2060", "2061", "3047"),  # the recipient is blocked, or refuses our texts
    *("1058", "3010", "3032", "3050", "3058", "3060"),  # no such subscriber, or one who cannot get the text
    *("1023", "1033", "1034"),  # images and KakaoTalk's options
    *(str(code) for code in range(1041, 1054)),  # KakaoTalk's templates and buttons
    *(str(code) for code in range(3101, 3108)),  # KakaoTalk's recipients
}

CLOCK_SKEW = "RequestTimeTooSkewed"  # the signed date is more than 15 minutes from Solapi's clock

# Refusals of a whole request that are retried whatever their HTTP status. For any other, the status decides.
RETRYABLE_ERRORS = {
    CLOCK_SKEW,
    "DuplicatedSignature",
    "InternalError",
    "NotEnoughBalance",
    "TooManyRequests",
    "UnknownError",
}


@dataclass(frozen=True)
class Account:
    key: str
    secret: str = field(repr=False)
    sender: str


@dataclass(frozen=True)
class Signer(requests.auth.AuthBase):
    """Adds the Authorization header. Given to requests as `auth`, it cannot be overridden by a .netrc file."""

    account: Account
    now: datetime

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        date = f"{self.now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        salt = secrets.token_hex(16)
        signature = hmac.new(self.account.secret.encode(), f"{date}{salt}".encode(), hashlib.sha256).hexdigest()
        fields = f"apiKey={self.account.key}, date={date}, salt={salt}, signature={signature}"
        request.headers["Authorization"] = f"HMAC-SHA256 {fields}"
        return request


def parse_url(url: str) -> Account | None:
    parts = URL.fullmatch(url)
    if parts is None:
        return None
    key = unquote(parts["key"])
    if not (key.isascii() and key.isprintable()):  # it goes into a header
        return None
    return Account(key, unquote(parts["secret"]), parts["sender"].replace("-", ""))


def send(account: Account, phone: str, text: str, *, now: datetime, timeout_s: tuple[float, float]) -> str | None:
    """Submit a text. Returns its receipt, or None if Solapi accepted it without giving an id."""
    country, number = phones.split_country(phone)
    limit = LMS_BYTES if country == phones.KOREA else SMS_BYTES
    parts = _split_text(_replace_unsupported(text), limit)
    envelope = {"from": account.sender, "to": number, "country": country, "autoTypeDetect": True}
    payload = {
        "messages": [envelope | {"text": part} for part in parts],
        "allowDuplicates": True,  # or every part after the first is refused as a repeated recipient
        "showMessageList": True,
    }
    response = _request(account, "POST", "/messages/v4/send-many/detail", now, timeout_s, json=payload)
    answer = _json_object(response)

    if refused := _messages(answer.get("failedMessageList")):
        raise _status_error(_status(refused[0]))
    if response.status_code not in range(200, 300) or answer.get("errorCode"):
        raise _request_error(response.status_code, answer.get("errorCode"))
    accepted = _messages(answer.get("messageList"))
    _raise_if_failed(accepted)

    group = _as_dict(answer.get("groupInfo")) or answer
    if _as_dict(group.get("count")).get("registeredFailed"):
        raise Passing("solapi refused")
    # A receipt is the field and the value to look the text up by. The parts of a split text share only their group.
    if len(parts) == 1 and accepted and accepted[0].get("messageId"):
        return f"messageId={accepted[0]['messageId']}"
    if group.get("groupId"):
        return f"groupId={group['groupId']}"
    if accepted or answer.get("groupInfo"):
        return None
    raise Passing("solapi unreadable")  # such as a web filter's own page, served with status 200


def is_delivered(account: Account, receipt: str, *, now: datetime, timeout_s: tuple[float, float]) -> bool:
    """Whether every part of the text has arrived. Raises only if Solapi reports that the text itself failed."""
    id_field, _, id_value = receipt.partition("=")
    try:
        response = _request(account, "GET", "/messages/v4/list", now, timeout_s, params={id_field: id_value})
    except Passing:
        return False
    listed = _messages(_json_object(response).get("messageList"))
    # If the filter were ignored, the list would hold the account's other texts too.
    parts = [message for message in listed if message.get(id_field, id_value) == id_value]
    _raise_if_failed(parts)
    return bool(parts) and all(_status(part) == DELIVERED for part in parts)


def _request(
    account: Account, method: str, path: str, now: datetime, timeout_s: tuple[float, float], **content: Any
) -> requests.Response:
    """Make a signed request. If its date is refused, repeat it once with the date of Solapi's own answer."""
    url = config().solapi_url.rstrip("/") + path
    connect_s, read_s = timeout_s

    def attempt(date: datetime, read_s: float) -> requests.Response:
        signer = Signer(account, date)
        try:
            return requests.request(
                method, url, auth=signer, timeout=(connect_s, read_s), allow_redirects=False, **content
            )
        except OSError as error:
            raise network_error(error) from None

    started = time.monotonic()
    response = attempt(now, read_s)
    if _json_object(response).get("errorCode") != CLOCK_SKEW:
        return response
    try:
        solapi_now = parsedate_to_datetime(response.headers.get("Date", ""))
    except ValueError:
        return response
    remaining_s = read_s - (time.monotonic() - started)
    return attempt(solapi_now, max(remaining_s, SHORTEST_READ_TIMEOUT_S))


def _json_object(response: requests.Response) -> dict[str, Any]:
    try:
        return _as_dict(response.json())
    except ValueError:
        return {}


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _messages(value: object) -> list[dict[str, Any]]:
    """The messages in an answer. Sending gives them as a list, and listing as an object keyed by their ids."""
    if isinstance(value, dict):
        return [{"messageId": key} | _as_dict(message) for key, message in value.items()]
    if isinstance(value, list):
        return [_as_dict(message) for message in value]
    return []


def _status(message: dict[str, Any]) -> str:
    """A message's four-digit status code, or an empty string if it has none."""
    status = str(message.get("statusCode"))
    return status if re.fullmatch(r"[0-9]{4}", status) else ""


def _raise_if_failed(messages: list[dict[str, Any]]) -> None:
    for message in messages:
        status = _status(message)
        if status.startswith(("1", "2", "3")) and status not in PENDING:
            raise _status_error(status)


def _status_error(status: str) -> Passing | Permanent:
    code = f"solapi {status or 'refused'}"
    return Permanent(code) if status in PERMANENT else Passing(code)


def _request_error(http_status: int, error_code: object) -> Passing | Permanent:
    # Only a plain word is repeated, since anything else might quote the request.
    if not (isinstance(error_code, str) and re.fullmatch(r"[A-Za-z]{1,40}", error_code)):
        return http_error(http_status)
    code = f"solapi {error_code}"
    return Passing(code) if error_code in RETRYABLE_ERRORS else http_error(http_status, code)


def _replace_unsupported(text: str) -> str:
    """Put ? for each character that carriers lack, so that a rare letter in a name does not stop the alert."""
    composed = unicodedata.normalize("NFC", text)
    return "".join(character if _is_supported(character) else "?" for character in composed)


def _is_supported(character: str) -> bool:
    # Python spells a syllable that EUC-KR lacks, such as 똠, in eight bytes, which carriers do not read.
    size = len(character.encode(CARRIER_ENCODING, errors="ignore"))
    return size in (1, 2) and (character.isprintable() or character == "\n")


def _split_text(text: str, limit_bytes: int) -> list[str]:
    """Parts that each fit in one message. Cuts are at spaces where possible, which keeps a link whole."""
    parts = []
    while len(text.encode(CARRIER_ENCODING)) > limit_bytes:
        fitting = text.encode(CARRIER_ENCODING)[:limit_bytes].decode(CARRIER_ENCODING, errors="ignore")
        last_space = text.rfind(" ", 1, len(fitting) + 1)
        cut = last_space if last_space > 0 else len(fitting)
        parts.append(text[:cut])
        text = text[cut:].lstrip(" ")
    if text:
        parts.append(text)
    return parts
