"""Keeping the stored findings equal to the engine's, with one alert for each however often it is judged."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from dolbom.kinds import KINDS, Priority
from dolbom.service.alerts import states
from dolbom.service.models import Alert, Change
from dolbom.service.watching.engines import Case

Finding = dict[str, Any]
FOLLOWED = timedelta(days=7)  # after its end, as when the return from an outing is recorded
ANSWER_LASTS, GOING_ON = timedelta(hours=6), timedelta(minutes=30)
FIELDS = ("start", "end", "raised_at", "score", "reason", "ongoing", "cause")


def reconcile(
    case: Case, table: str, found: Sequence[Finding], stored: list[Alert], until: datetime, now: datetime
) -> None:
    """Inside a transaction. The log is new from `case.since` on, and has been judged `until` then."""
    oldest = min([case.since - FOLLOWED, *(it.end for it in stored if it.ongoing)])
    unmatched = [it for it in found if max(it["end"], it["raised_at"]) >= oldest]
    # Late rows can move an episode's edges, and it is still the same episode.
    for same in (_identical, _overlapping):
        for finding in list(unmatched):
            alike = (it for it in stored if (it.kind, it.cause) == (finding["kind"], finding["cause"]))
            if alert := next((it for it in alike if same(it, finding)), None):
                stored.remove(alert)
                unmatched.remove(finding)
                _follow(alert, finding, now)
    for finding in unmatched:
        if max(finding["end"], finding["raised_at"]) >= case.since:
            facts = {name: finding[name] for name in FIELDS}
            states.admit(Alert(person_id=case.person, table=table, kind=finding["kind"], **facts), now)
    for alert in stored:
        if case.since < alert.raised_at <= until and not alert.withdrawn:
            # Its alert stays open: a person may be on the way, and a person closes it.
            Alert.objects.filter(pk=alert.pk).update(withdrawn=True)
            Change.objects.create(alert=alert, at=now, what="withdrawn")
            alert.withdrawn = True
        if alert.ongoing and _has_ended(alert, case):
            states.mark_over(alert)


def _has_ended(alert: Alert, case: Case) -> bool:
    """For a home's silence that was not found again, as when it began before the profile from which judging goes on."""
    if alert.kind == "inactivity":
        return case.moved is not None and case.moved > alert.start and (alert.withdrawn or case.moved >= alert.end)
    return alert.kind == "device_silent" and (alert.withdrawn or case.last > alert.end)


def _identical(alert: Alert, finding: Finding) -> bool:
    return (alert.start, alert.raised_at) == (finding["start"], finding["raised_at"])


def _overlapping(alert: Alert, finding: Finding) -> bool:
    # An alert does not stand for an episode that could be known only after it was over.
    known = finding["raised_at"] <= max(alert.end, alert.raised_at)
    return bool(known and alert.start <= finding["end"] and finding["start"] <= alert.end)


def _follow(alert: Alert, finding: Finding, now: datetime) -> None:
    changes = {name: finding[name] for name in FIELDS if finding[name] != getattr(alert, name)}
    if not (changes or alert.withdrawn):
        return
    went_on = finding["end"] > alert.end
    Alert.objects.filter(pk=alert.pk).update(withdrawn=False, **changes)
    alert.refresh_from_db()  # somebody may have answered it just now
    if went_on:
        # As when a phone's queue tells first of yesterday, and then that the outing is not over.
        now_urgent = alert.state == Alert.State.OPEN and states.priority(alert, now) < alert.priority
        unanswered = alert.verdict in states.UNASKED or (alert.verdict == Alert.Verdict.ENDED and alert.ongoing)
        if unanswered or now_urgent or _outlasts_its_answer(alert, now):
            states.admit(alert, now)
    if alert.ongoing is False:
        states.mark_over(alert)


def _outlasts_its_answer(alert: Alert, now: datetime) -> bool:
    """The engine raises an episode once, so one answer would cover a resident who is out or still for days.

    Somebody does know of it, so nobody is woken.
    """
    is_urgent = KINDS[alert.kind].priority != Priority.ROUTINE
    going_on = is_urgent and alert.ongoing is not False and now - alert.end < GOING_ON
    if alert.state == Alert.State.OPEN or not going_on or states.in_daytime(now) > now:
        return False
    return not alert.changes.filter(what=alert.state, at__gt=alert.end - ANSWER_LASTS).exists()
