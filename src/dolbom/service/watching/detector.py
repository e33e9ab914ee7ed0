"""Choosing the logs that are due, judging them, and storing the verdicts. A crash at any point loses nothing."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import accumulate, chain, zip_longest
from typing import NamedTuple

import polars as pl
from django.db import Error
from django.db.models import Count, F, Q, Sum

from dolbom.service import clock, logbook
from dolbom.service.journal import log, where
from dolbom.service.lots import lots
from dolbom.service.models import Alert, Device, Parcel, Resident, Volume, Watch
from dolbom.service.registry import consent
from dolbom.service.watching import findings, triage
from dolbom.service.watching.engines import ENGINES, Case
from dolbom.service.watching.schedule import BACKLOG, SKEW
from dolbom.service.writes import writing
from dolbom.tables import InputError, collecting_notes, encoded
from dolbom.words import phrase

PEOPLE_AT_ONCE, STORED_AT_ONCE, PARCELS_TO_SEAL = 50, 10, 100
ROWS_AT_ONCE = 300_000
CRASHES, RETRY = 4, timedelta(minutes=1)


class Arrival(NamedTuple):
    pk: int
    first: datetime
    last: datetime
    received: datetime
    device: int | None
    complete_until: datetime | None


@dataclass
class Task:
    """A watch as it was read, with its new parcels."""

    watch: Watch
    arrivals: list[Arrival]
    case: Case
    live: bool
    until: datetime | None
    found: list[findings.Finding] = field(default_factory=list)
    problem: str = ""


def turn(table: str, now: datetime | None = None) -> int:
    """Judge some of the logs that have waited longest, and say how many."""
    now = now or clock.now()
    tasks = _tasks(table, now)
    if not tasks:
        return 0
    # If the process died on these before, each is tried alone, to find the one that kills it. That one comes last.
    together = defaultdict(list)
    for task in sorted(tasks, key=lambda it: (bool(it.watch.problem), it.watch.attempts)):
        if task.watch.attempts >= CRASHES:
            task.problem = encoded(phrase("bad.ours", where="crash"))
        else:
            together[task.until, task.watch.pk if task.watch.attempts or task.watch.problem else 0].append(task)
    _store(table, [it for it in tasks if it.problem], now)
    for some in together.values():
        with writing():
            Watch.objects.filter(pk__in=[it.watch.pk for it in some]).update(attempts=F("attempts") + 1)
        _judge(table, some)
        for few in lots(some, STORED_AT_ONCE):
            _store(table, few, now)
    _seal(table, [it.case.person for it in tasks])
    return len(tasks)


def _tasks(table: str, now: datetime) -> list[Task]:
    new = Parcel.objects.filter(table__in=ENGINES[table].logs, judged=False)
    oldest = [
        row
        for name in ENGINES[table].logs
        for row in new.filter(table=name).order_by("id").values_list("received", "person")[: 20 * PEOPLE_AT_ONCE]
    ]
    due = Watch.objects.filter(table=table, due__lte=now).order_by("due").values_list("due", "person")
    waiting = list(dict.fromkeys(person for _, person in sorted([*oldest, *due[:PEOPLE_AT_ONCE]])))
    people = _affordable(table, waiting[:PEOPLE_AT_ONCE])
    if table == "fixes" and len(people) < len(waiting):
        # They take every other place, so that however many are out, the rest are still judged.
        mixed = dict.fromkeys(filter(None, chain(*zip_longest(waiting, triage.maybe_out()))))
        people = _affordable(table, list(mixed)[:PEOPLE_AT_ONCE])
    if not people:
        return []
    watches = Watch.objects.filter(table=table, person__in=people).select_related("person")
    if len(known := list(watches)) < len(people):
        with writing():
            still = new.filter(person__in=people).values_list("person", flat=True).distinct()
            Watch.objects.bulk_create([Watch(person_id=it, table=table) for it in still], ignore_conflicts=True)
        known = list(watches.all())
    arrivals = defaultdict(list)
    for person, *arrival in new.filter(person__in=people).values_list("person", *Arrival._fields):
        arrivals[person].append(Arrival(*arrival))
    return [_task(it, arrivals[it.person_id], now) for it in known if it.last or arrivals[it.person_id]]


def _affordable(table: str, people: list[str]) -> list[str]:
    """The first of them, as far as their rows fit in memory together."""
    if not people:
        return people
    # A home with a profile is read from its last volume on, and any other log from its start at most.
    resumed = Watch.objects.filter(table=table, person__in=people, profile__isnull=False).values_list("person")
    whole = Volume.objects.filter(table=table, person__in=people).exclude(person__in=resumed)
    sizes = Counter({person: logbook.FULL // 4 for (person,) in resumed})
    for rows in (whole, Parcel.objects.filter(table__in=ENGINES[table].logs, person__in=people)):
        sizes.update(dict(rows.values_list("person").annotate(Sum("count"))))
    totals = accumulate(sizes[person] for person in people)
    return people[: max(sum(total <= ROWS_AT_ONCE for total in totals), 1)]


def _task(watch: Watch, arrivals: list[Arrival], now: datetime) -> Task:
    for arrival in sorted(arrivals):
        if arrival.device or arrival.complete_until:
            watch.complete_until = arrival.complete_until
        # An event from a clock that is ahead would make a silence of the hours until then.
        newest = min(arrival.last, arrival.received) if watch.table == "events" else arrival.last
        # The device is back on time, so its row from the future was a stray. It is judged when its time comes.
        if arrival.device and watch.last and newest <= arrival.received + SKEW < watch.last:
            watch.last, newest = None, arrival.received
        if watch.last is None or newest > watch.last:
            watch.last = newest
            if arrival.device:
                watch.arrived, watch.device_id = arrival.received, arrival.device
    last = watch.last or now
    since = min(filter(None, [watch.until, *(it.first for it in arrivals)]), default=last)
    heeded = watch.person.standing == Resident.Standing.ACTIVE and consent.allows(watch.person, watch.table)
    live = bool(heeded and watch.arrived and watch.arrived - clock.doubt() - last < BACKLOG)
    # A device that is emptying its queue has not yet told all, and a file tells nothing of the time after its end.
    settled = now - (watch.arrived or now) >= ENGINES[watch.table].settling
    complete = (live and settled and last <= now) or (watch.table == "motion" and (settled or not live))
    case = Case(watch.person_id, since, last, _profile(watch), usual=watch.usual_activity)
    case.has_reported = live and (bool(arrivals) or watch.overdue is None)
    if live and watch.arrived and clock.doubt():  # our clock may be ahead, so the device's own measures the silence
        now = min(now, last + (now - watch.arrived))
    until = now if complete else None
    # A home's heartbeats may have been imported before its events, and then go on after what is complete.
    if not (live or until) and watch.complete_until and (watch.table == "events" or watch.complete_until > last):
        until = watch.complete_until
    return Task(watch, arrivals, case, live, until)


def _profile(watch: Watch) -> bytes | None:
    return bytes(watch.profile) if watch.profile else None


def _judge(table: str, tasks: list[Task]) -> None:
    """One resident's bad data costs only their own findings."""
    try:
        with collecting_notes():
            found = ENGINES[table].judge([it.case for it in tasks], tasks[0].until)
    except Error:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        if len(tasks) > 1:
            for task in tasks:
                task.case.profile = _profile(task.watch)
                _judge(table, [task])
        elif isinstance(error, InputError):
            tasks[0].problem = encoded(error.problems[0].what)
        else:
            log.exception("A log of %s could not be judged", table)
            tasks[0].problem = encoded(phrase("bad.ours", where=where(error)))
        return
    by_person = {it.case.person: it for it in tasks}
    for finding in found.with_columns(pl.selectors.datetime().dt.convert_time_zone("UTC")).iter_rows(named=True):
        by_person[finding["person"]].found.append(finding)


def _store(table: str, tasks: list[Task], now: datetime) -> None:
    if not tasks:
        return
    with writing():
        stored, judged = defaultdict(list), []
        oldest = min(it.case.since for it in tasks) - 2 * findings.FOLLOWED
        theirs = Alert.objects.filter(table=table, key=None, person__in=[it.case.person for it in tasks])
        for alert in theirs.filter(Q(end__gte=oldest) | Q(ongoing=True)):
            stored[alert.person_id].append(alert)
        devices = Device.objects.filter(pk__in=[it.watch.device_id or 0 for it in tasks], revoked=None)
        in_use = set(devices.values_list("pk", flat=True))
        for task in tasks:
            watch, case, until = task.watch, task.case, task.until or task.case.last
            state: dict[str, object] = {
                "last": case.last,
                "arrived": None,
                "device": None,
                "attempts": 0,
                "problem": task.problem,
                "complete_until": watch.complete_until,
                "moved": watch.moved if task.problem else case.moved,
            }
            state |= {"arrived": watch.arrived, "device": watch.device_id} if watch.device_id in in_use else {}
            state |= (
                {"until": case.since, "due": now + RETRY} if task.problem else {"until": until, "due": _due(task, now)}
            )
            if case.silence and not task.problem:
                state["overdue"] = datetime.fromtimestamp(case.silence.overdue, UTC)
                state |= {"overdue_weight": case.silence.weight, "usual_activity": case.usual}
            if task.problem or case.profile != watch.profile:
                state["profile"] = None if task.problem else case.profile
            if Watch.objects.filter(pk=watch.pk, turn=watch.turn).update(turn=watch.turn + 1, **state):
                judged += [it.pk for it in task.arrivals]
                if not task.problem:
                    findings.reconcile(case, table, task.found, stored[case.person], until, now)
        for ids in lots(judged):
            Parcel.objects.filter(pk__in=ids).update(judged=True)


def _due(task: Task, now: datetime) -> datetime | None:
    engine, last = ENGINES[task.watch.table], task.case.last
    if not task.live or (task.until and task.until > last + engine.patience):
        return None
    if task.until:
        return min(now + engine.every, last + engine.patience + engine.settling)
    # Judged to its last row, it has nothing more to say until silence could matter.
    return max((task.watch.arrived or now) + engine.settling, last + engine.every)


def _seal(table: str, people: list[str]) -> None:
    logs = {"table__in": ENGINES[table].logs, "person__in": people}
    loose = Parcel.objects.filter(**logs, judged=True).values_list("table", "person")
    thin = Volume.objects.filter(**logs, count__lt=logbook.FULL // 2).values_list("table", "person")
    untidy = {
        *(it[:2] for it in loose.annotate(Count("id"), Sum("count")) if it[2] >= PARCELS_TO_SEAL or it[3] > 2_000),
        *(it[:2] for it in thin.annotate(Count("id")) if it[2] > 3),
    }
    for name, person in untidy:
        logbook.seal(name, person)
