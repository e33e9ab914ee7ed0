"""One resident's day on a map, and their actogram. Both are for `analysis.ask`, whose caller checks the viewer."""

from datetime import date, datetime, time, timedelta
from typing import Any

import polars as pl
from django.utils import timezone

from dolbom.home.routine.profile import SLOTS
from dolbom.report.home import actograms
from dolbom.report.tracks import drawings
from dolbom.service import clock, logbook
from dolbom.service.models import Alert
from dolbom.service.registry import records
from dolbom.service.watching.engines import of_homes
from dolbom.tables import FINDINGS
from dolbom.words import language


def moments(first: date, last: date) -> tuple[datetime, datetime]:
    """The first and the last of these days."""
    return clock.midnight(first), timezone.make_aware(datetime.combine(last, time.max))


def track(person: str, day: date) -> dict[str, Any] | None:
    since, until = moments(day, day)
    fixes = logbook.read("fixes", [person], since, until).remove(lat=0, lon=0)
    if fixes.is_empty():
        return None
    zones, found = records.stored("zones", [person]), _findings(person, "fixes", end__gte=since, start__lte=until)
    fixes = records.without_blank_columns(fixes, "fixes")
    (drawn,) = drawings(fixes, [person], zones if len(zones) else None, found, language())["people"]
    return {"drawn": drawn, "count": len(fixes), "first": fixes["time"][0], "last": fixes["time"][-1]}


def actogram(person: str, days: int) -> dict[str, Any] | None:
    """The last `days` of their log. All of it is judged, so that the scores are the detector's."""
    events, given = of_homes({person: None}, clock.now())
    if events.is_empty():
        return None
    first = events["time"][-1].date() - timedelta(days - 1)
    found = _findings(person, "events", end__gte=moments(first, first)[0])
    drawn = actograms(events, [person], found, language(), **given)
    if not drawn["people"]:
        return None
    (home,), day = drawn["people"], (first - date(1970, 1, 1)).days
    home["slots"] = [it for it in home["slots"] if it[0] >= day * SLOTS]
    home["days"] = [it for it in home["days"] if it[0] >= day]
    return {"drawn": home, "kinds": drawn["kinds"], "drift": home["days"][-1][-1] if home["days"] else None}


def _findings(person: str, table: str, **when: datetime) -> pl.DataFrame:
    found = Alert.objects.filter(person=person, table=table, withdrawn=False, **when).order_by("start")
    return records.frame_of(found.values_list(*FINDINGS.by_name), FINDINGS.schema("UTC"))
