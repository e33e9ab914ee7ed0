"""Words and times for templates. What they return is escaped like any other value."""

import json
from datetime import date, datetime

import segno
from django import template
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from dolbom.report.rendering import figures_kept_whole
from dolbom.service import briefs, clock
from dolbom.service.alerts.channels import phone_number
from dolbom.service.models import Notice
from dolbom.words import Phrase, catalogue, language, phrase, say

register = template.Library()


@register.simple_tag
def t(*key: str, **values: object) -> str:
    """`{% t "kind" alert.kind %}` says `kind.<its kind>`."""
    return say(phrase(".".join(key), **values))


@register.filter
def worded(what: str | Phrase | None) -> str:
    """A phrase, or its JSON as in a reason."""
    return say(json.loads(what) if isinstance(what, str) else what) if what else ""


@register.filter
def told(notice: Notice) -> str:
    what = phrase(f"notice.{notice.kind}", **notice.facts)
    if notice.closed:
        what = phrase(f"ended.{notice.kind}", start=when(notice.opened), end=when(notice.closed), **notice.facts)
    return say(what)


@register.filter
def named(name: str, family: str) -> str:
    """Its words if the family has any, and else itself."""
    return catalogue(language()).get(f"{family}.{name}", name)


@register.filter
def actor(name: str) -> str:
    """One who has no account is recorded with an @: the server, a link's holder, or a user of the terminal."""
    if not name.startswith("@"):
        return name
    kind, _, which = name[1:].partition(" ")
    if kind in ("dolbom", "guardian", "first"):
        return say(phrase(f"actor.{kind}", which=which))
    return say(phrase("actor.terminal", which=name[1:]))


@register.filter
def coded(text: str) -> str:
    """What a message sets between backticks is something to type."""
    parts = (format_html("<code>{}</code>", it) if n % 2 else it for n, it in enumerate(text.split("`")))
    return format_html_join("", "{}", ((it,) for it in parts))


@register.filter
def when(moment: datetime | None) -> str:
    """As reasons give times, with the year only if it is another."""
    if not moment:
        return ""
    local = timezone.localtime(moment)
    return f"{local:%m-%d %H:%M}" if local.year == clock.today().year else f"{local:%Y-%m-%d %H:%M}"


@register.filter
def dated(day: date) -> str:
    return say(phrase("page.date", date=day, weekday=phrase(f"weekday.{day.isoweekday()}")))


register.filter("figures", figures_kept_whole)
register.filter("years", lambda age: int(age))
register.filter("problems_for", briefs.problems)


@register.filter
def dial(phone: str | None) -> str:
    return phone_number(phone or "") or ""


@register.filter
def qr(text: str) -> str:
    """The address of an image."""
    return segno.make_qr(text, error="m").svg_data_uri(scale=4, light="white")
