"""Keeping the stored findings equal to the engine's, with one alert for each however often it is judged."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from dolbom.service.alerts import states
from dolbom.service.models import Alert, Change

Finding = dict[str, Any]
FOLLOWED = timedelta(days=7)  # after its end, as when the return from an outing is recorded
ANSWER_LASTS, GOING_ON = timedelta(hours=6), timedelta(minutes=30)
FIELDS = ("start", "end", "raised_at", "score", "reason")


def reconcile(
    person: str,
    table: str,
    found: Sequence[Finding],
    stored: list[Alert],
    since: datetime,
    until: datetime,
    now: datetime,
) -> None:
    """Inside a transaction. The log is new from `since` on, and has been judged `until` then."""
    unmatched = [it for it in found if max(it["end"], it["raised_at"]) >= since - FOLLOWED]
    # Late rows can move an episode's edges, and it is still the same episode.
    for same in (_identical, _overlapping):
        for finding in list(unmatched):
            if alert := next((it for it in stored if it.kind == finding["kind"] and same(it, finding)), None):
                stored.remove(alert)
                unmatched.remove(finding)
                _follow(alert, finding, now)
    for finding in unmatched:
        if max(finding["end"], finding["raised_at"]) >= since:
            facts = {name: finding[name] for name in FIELDS}
            states.admit(Alert(person_id=person, table=table, kind=finding["kind"], **facts), now)
    for alert in stored:
        if since < alert.raised_at <= until and not alert.withdrawn:
            # Its alert stays as it is: a person may be on the way, and a person closes it.
            Alert.objects.filter(pk=alert.pk).update(withdrawn=True)
            Change.objects.create(alert=alert, at=now, what="withdrawn")


def _identical(alert: Alert, finding: Finding) -> bool:
    return (alert.start, alert.raised_at) == (finding["start"], finding["raised_at"])


def _overlapping(alert: Alert, finding: Finding) -> bool:
    # An alert does not stand for an episode that could be known only after it was over.
    known = finding["raised_at"] <= max(alert.end, alert.raised_at)
    return bool(known and alert.start <= finding["end"] and finding["start"] <= alert.end)


def _follow(alert: Alert, finding: Finding, now: datetime) -> None:
    changes = {name: finding[name] for name in FIELDS if finding[name] != getattr(alert, name)}
    if changes or alert.withdrawn:
        went_on, level = finding["end"] > alert.end, states.urgency(alert)
        Alert.objects.filter(pk=alert.pk).update(withdrawn=False, **changes)
        if went_on:
            alert.refresh_from_db()  # somebody may have answered it just now
            # As when a phone's queue tells first of yesterday, and then that the outing is not over.
            now_urgent = alert.state == Alert.State.OPEN and states.urgency(alert) < level
            if alert.verdict in states.UNASKED or now_urgent or _outlasts_its_answer(alert, now):
                states.admit(alert, now)


def _outlasts_its_answer(alert: Alert, now: datetime) -> bool:
    """The engine raises an episode once, so one answer would cover a resident who is out or still for days.

    Somebody does know of it, so nobody is woken.
    """
    going_on = alert.kind in states.URGENT and now - alert.end < GOING_ON and not states.came_back(alert)
    if alert.state == Alert.State.OPEN or not going_on or states.in_daytime(now) > now:
        return False
    return not alert.changes.filter(what=alert.state, at__gt=alert.end - ANSWER_LASTS).exists()
