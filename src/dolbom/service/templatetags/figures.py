"""Numbers and charts for templates."""

import json

from django import template

from dolbom.report.numbers import FORMATS

register = template.Library()
for name, written in FORMATS.items():
    register.filter(name, written)


@register.filter
def as_json(value: object) -> str:
    """For a data attribute. It is escaped like any other value."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
