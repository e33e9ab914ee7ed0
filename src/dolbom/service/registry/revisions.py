"""A cheap sign that tables have changed, for whatever keeps results that came from them."""

from collections.abc import Collection

from django.db.models import Count, Max

from dolbom.service import clock
from dolbom.service.models import Pulse, Record, Resident


def touch(table: str) -> None:
    """Call it in the transaction that changes rows in place. Rows that come or go are noticed without it."""
    Pulse(f"table {table}", clock.now()).put()


def revision(tables: Collection[str]) -> str:
    """Take it before reading them, so that a change meanwhile is noticed the next time."""
    touched = Pulse.objects.filter(name__in=[f"table {it}" for it in tables]).order_by("name")
    rows = Record.with_staged.filter(table__in=tables).aggregate(Count("pk"), Max("pk"))
    people = Resident.objects.count() if "people" in tables else 0
    return " ".join(map(str, [*(it.at.timestamp() for it in touched), *rows.values(), people]))
