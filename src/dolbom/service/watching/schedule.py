"""When a log must be judged again although no row has come."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import F
from django.db.models.functions import Least

from dolbom.service import clock
from dolbom.service.models import Watch

# Rows that are older than this when they arrive are history: they say nothing of the present, and alert nobody.
BACKLOG = timedelta(days=3)
SKEW = timedelta(minutes=5)  # a clock may be so far ahead and still be believed
AHEAD = timedelta(days=1)  # a row that is dated further ahead is not taken
SHAPES = {"zones": "fixes", "sensors": "events", "false_alerts": "events"}


def review(table: str, people: Collection[str | None]) -> None:
    """These people's rows of `table` have changed, or with None everyone's. The past is not judged by them."""
    if table in SHAPES and people:
        watches = Watch.objects.filter(table=SHAPES[table], last__isnull=False)
        watches = watches if None in people or len(people) > 10_000 else watches.filter(person__in=people)
        watches.update(due=clock.now(), turn=F("turn") + 1, profile=None, until=Least("until", "last"))
