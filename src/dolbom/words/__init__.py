"""Korean and English for everything a user reads.

A phrase is a key of the catalogue with its values. It is plain JSON, so it can sit in a table or a database
until someone reads it. A value may itself be a phrase, or a list of them.
"""

import locale
import os
from collections.abc import Mapping
from contextvars import ContextVar
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any, Literal

Language = Literal["ko", "en"]
Phrase = Mapping[str, Any]

chosen_language: ContextVar[Language | None] = ContextVar("chosen_language", default=None)


def language() -> Language:
    """The chosen language, or else the system's."""
    named = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    system = next(filter(None, named), None) or locale.getlocale()[0] or ""
    return chosen_language.get() or ("ko" if system.lower().startswith("ko") else "en")


def phrase(key: str, /, **values: object) -> Phrase:
    return {"key": key, **values}


@cache
def catalogue(lang: Language) -> dict[str, str]:
    import polib

    return {entry.msgid: entry.msgstr for entry in polib.pofile((files(__name__) / f"{lang}.po").read_text("utf-8"))}


def say(what: Phrase, lang: Language | None = None) -> str:
    return _Speaker(lang or language()).format_field(what, "")


class _Speaker(Formatter):
    """Adds to `str.format`: `{n:row|rows}` counts a noun, and `{parts: or }` joins a list."""

    def __init__(self, lang: Language) -> None:
        self.templates = catalogue(lang)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Mapping):
            return self.vformat(self.templates[value["key"]], (), value)
        if isinstance(value, list | tuple):
            return (format_spec or ", ").join(self.format_field(part, "") for part in value if part is not None)
        if "|" in format_spec:
            return f"{value:,.0f} {format_spec.split('|')[value != 1]}"
        return format(value, format_spec)
