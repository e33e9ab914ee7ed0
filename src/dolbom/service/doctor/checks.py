"""What one check found."""

from datetime import datetime
from typing import Literal, NamedTuple

from dolbom.service.config import config
from dolbom.words import Phrase, phrase


class Check(NamedTuple):
    """A fault means that alerts or data are being lost or exposed. `what` ends with the mend, where one is needed."""

    level: Literal["ok", "warning", "fault"]
    what: Phrase


def ok(key: str, **values: object) -> Check:
    return Check("ok", phrase(key, **values))


def warning(key: str, **values: object) -> Check:
    return Check("warning", phrase(key, **values))


def fault(key: str, **values: object) -> Check:
    return Check("fault", phrase(key, **values))


def on_the_clock(moment: datetime) -> str:
    return f"{moment.astimezone(config().tz):%Y-%m-%d %H:%M}"
