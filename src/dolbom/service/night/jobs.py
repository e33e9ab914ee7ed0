"""The queue of long work. A job is claimed by a conditional update, and taken up again if its process dies."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from dolbom import progress
from dolbom.service import disk
from dolbom.service.access import ADMIN, Viewer
from dolbom.service.config import config
from dolbom.service.journal import log, where
from dolbom.service.models import Job, Resident, User
from dolbom.service.writes import writing
from dolbom.tables import InputError, Problem, collecting_notes
from dolbom.words import Phrase, phrase

State = Job.State
ABANDONED, ATTEMPTS = timedelta(minutes=1), 3
# By name, since only a job's own process may import what it needs. Each step takes the job, and may return a result.
# One that fails does not stop the next.
STEPS = {
    "night": ("night.retention.apply", "night.nightly.back_up", "night.briefing.build", "infection.forecasts.work_out"),
    "forecast": ("infection.forecasts.work_out",),
    "check": ("night.dropped.check",),
    "store": ("night.dropped.store",),
    "brief": ("night.briefing.build",),
}
BRIEFING = [kind for kind, steps in STEPS.items() if "night.briefing.build" in steps]
READING_FILES = ("check", "store")


def ask(kind: str, user: User | None = None, **arguments: Any) -> Job:
    """The same wish twice is one job, as long as it has not begun."""
    with writing():
        waiting = Job.objects.filter(kind=kind, state=State.WAITING, user=user)
        same = next((job for job in waiting if job.arguments == arguments), None)
        return same or Job.objects.create(kind=kind, user=user, arguments=arguments)


def visible(viewer: Viewer) -> QuerySet[Job]:
    """Their own, or for an admin all."""
    return Job.objects.all() if viewer.role == ADMIN else Job.objects.filter(user=viewer.user)


def plan_night(now: datetime) -> None:
    """A PC that is off at night does the work when it is next on. A new server waits for its first night."""
    local = timezone.localtime(now)
    night = (local - timedelta(hours=config().night_hour)).date()
    due = local.hour == config().night_hour or Resident.objects.filter(added__lt=night).exists()
    if due and not Job.objects.filter(key=f"night {night}").exists():
        with writing():
            Job.objects.bulk_create([Job(kind="night", key=f"night {night}")], ignore_conflicts=True)


def claim(now: datetime, mine: Collection[int] = ()) -> Job | None:
    """The caller's own jobs, `mine`, are not abandoned, however long the machine has slept."""
    abandoned = Q(state=State.RUNNING, seen__lt=now - ABANDONED) & ~Q(pk__in=mine)
    free = Q(state=State.WAITING) | abandoned
    # A brief deletes the older ones, whole or not, and the slower of two would have the older data.
    briefing = Job.objects.filter(~abandoned, state=State.RUNNING, kind__in=BRIEFING)
    for job in Job.objects.filter(free, ~Q(kind__in=BRIEFING) | ~Exists(briefing)).order_by("id")[:10]:
        with writing():
            unchanged = Job.objects.filter(free, pk=job.pk, attempts=job.attempts)
            if job.attempts >= ATTEMPTS:
                unchanged.update(state=State.FAILED, problems=worded([Problem(phrase("bad.ours", where="crash"))]))
            elif unchanged.update(state=State.RUNNING, seen=now, attempts=F("attempts") + 1):
                return job
    return None


def keep_claim(job: int, now: datetime) -> None:
    _update(job, seen=now)


def fail(job: int, why: Phrase) -> None:
    _update(job, state=State.FAILED, problems=worded([Problem(why)]))


def run(pk: int) -> None:
    job, problems, result = Job.objects.get(pk=pk), [], None
    token = progress.listener.set(_listener(pk))
    for name in STEPS[job.kind]:
        try:
            with collecting_notes(), disk.refusing_when_full():
                result = import_string(f"dolbom.service.{name}")(job)
        except InputError as error:
            problems += error.problems
        except Exception as error:
            log.exception("The step %s failed", name)
            problems.append(Problem(phrase("bad.ours", where=where(error))))
    progress.listener.reset(token)
    _update(pk, state=State.FAILED if problems else State.DONE, problems=worded(problems), result=result, share=1)


def worded(problems: list[Problem]) -> list[dict[str, str]]:
    return [{"ko": it.in_words("ko"), "en": it.in_words("en")} for it in problems]


def _update(job: int, **facts: object) -> None:
    with writing():
        Job.objects.filter(pk=job).update(**facts)


def _listener(job: int) -> progress.Listener:
    """Only the outermost task is shown."""
    shown: list[Phrase] = []

    @contextmanager
    def show(what: Phrase, steps: int | None) -> Iterator[Callable[[], None]]:
        outermost, done, told = not shown, 0, 0.0

        def advance() -> None:
            nonlocal done, told
            done += 1
            if outermost and steps and time.monotonic() > told + 0.5:
                told = time.monotonic()
                _update(job, share=min(done / steps, 1))

        if outermost:
            _update(job, doing=what, share=0)
        shown.append(what)
        try:
            yield advance
        finally:
            shown.pop()

    return show
