"""When each reporting home's next row is overdue, which is what the rule on shared outages needs to know of it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet

from dolbom.home.detection import home_logs
from dolbom.home.silences import HISTORY_DAYS, Silences, present_silence, usual_activity
from dolbom.service import logbook
from dolbom.service.models import Parcel, Resident, Watch
from dolbom.service.registry import records

if TYPE_CHECKING:
    from dolbom.service.watching.engines import Case


def update(cases: Sequence["Case"], events: pl.DataFrame, given: dict[str, Any]) -> None:
    """Work out the `silence` after each case's last row. `events` and the `given` tables hold their last days."""
    if not cases:
        return
    tables = {name: given[name] for name in ("heartbeats", "sensors") if name in given}
    until = max(case.last for case in cases)
    _learn_usual([it for it in cases if _needs_usual(it)], tables.get("sensors"))
    logs = home_logs(events, until=until, **tables)
    for case in cases:
        case.silence = present_silence(logs[case.person], case.usual.get("rates")) if case.person in logs else None


def _day_start(case: "Case") -> datetime:
    """The usual activity is that of the week before the UTC day of their last row."""
    return case.last.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def _needs_usual(case: "Case") -> bool:
    return case.usual.get("day") != _day_start(case).timestamp() or case.since < _day_start(case)


def _learn_usual(cases: Sequence["Case"], sensors: pl.DataFrame | None) -> None:
    if not cases:
        return
    since = {it.person: _day_start(it) - timedelta(HISTORY_DAYS + 1) for it in cases}
    events = records.without_blank_columns(logbook.read_each("events", since), "events")
    logs = home_logs(events, sensors=sensors, until=max(it.last for it in cases))
    for case in cases:
        rates = usual_activity(logs[case.person], case.last.timestamp()) if case.person in logs else None
        case.usual = {"day": _day_start(case).timestamp(), "rates": rates}


def reporting_homes() -> QuerySet[Watch]:
    return Watch.objects.filter(
        table="events", device__isnull=False, device__revoked=None, person__standing=Resident.Standing.ACTIVE
    )


def homes(now: datetime) -> tuple[list[tuple[str, int]], Silences]:
    """The resident and the device of each home that is overdue, and their silences in the same order."""
    unjudged = Parcel.objects.filter(person=OuterRef("person"), table__in=("events", "heartbeats"), judged=False)
    overdue: QuerySet[Any] = reporting_homes().filter(~Exists(unjudged), overdue__lte=now)
    rows = list(overdue.values_list("person", "device", "last", "overdue", "overdue_weight"))
    silences = Silences.of((last.timestamp(), due.timestamp(), weight) for _, _, last, due, weight in rows)
    return [(person, device) for person, device, *_ in rows], silences
