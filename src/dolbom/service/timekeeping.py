"""Deciding what time it is, when the computer's clock may be wrong. `clock` gives out the answer.

The server's time never follows a jump by itself. It is set only when an admin says that the computer's clock is right,
when the times in devices' messages show that it is wrong, or when the jump undoes one from before the start.
"""

import threading
import time
from bisect import bisect_left, bisect_right
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from django.db.models import F, QuerySet
from django.utils import timezone

from dolbom.service import clock, clock_repair
from dolbom.service.access import ADMIN, Viewer
from dolbom.service.alerts import notices
from dolbom.service.clock import TOLERANCE
from dolbom.service.models import Audit, Device, Notice, Outage, Pulse
from dolbom.service.watching import outages
from dolbom.service.writes import writing

REVIEW_EVERY_S = 5
WITNESS_LASTS_S = 600
STEADY_AFTER_S = 10  # a device's clock is believed once it has kept pace with ours for so long, as no backlog does
NOTICED_STEP = timedelta(seconds=10)
LARGE_ERROR = timedelta(days=1)  # devices that are off by less may only have the wrong time zone
LONGEST_CLOSURE = timedelta(days=10)  # a PC with no devices may be off for the New Year or Chuseok


class Witness(NamedTuple):
    """A device's clock read `offset_s` more than the monotonic one, from `first_s` to `last_s` on that."""

    offset_s: float
    first_s: float
    last_s: float


_witnesses: dict[str, Witness] = {}  # one for each resident, so that nobody outvotes the rest
_admin_confirmed = threading.Event()


def witness(person: str, sent_at: datetime) -> None:
    """A message has just come from their device, which dated it so."""
    uptime = clock.uptime_s()
    offset, known = sent_at.timestamp() - uptime, _witnesses.get(person)
    if known and abs(offset - known.offset_s) <= min(2 + (uptime - known.first_s) / 4, TOLERANCE.total_seconds()):
        _witnesses[person] = known._replace(last_s=uptime)
    else:
        _witnesses[person] = Witness(offset, uptime, uptime)


def confirm(viewer: Viewer) -> None:
    """An admin has checked the computer's clock. The server takes its time from it."""
    viewer.require(ADMIN)
    with writing():
        unconfirmed_gaps().update(confirmed=True)
        viewer.log("confirm_clock", detail=f"{timezone.localtime():%F %R}")
    _admin_confirmed.set()


def unconfirmed_gaps() -> QuerySet[Outage]:
    """The times in which the server seems to have been off, though the clock may have jumped instead."""
    return Outage.objects.filter(person=None, confirmed=False)


def certainly_past() -> datetime:
    """A moment that has passed even if the clock has jumped ahead. Old data is erased by this time."""
    now, last_beat = min(clock.now(), timezone.now()), Pulse.objects.filter(name=Outage.Cause.SERVER).first()
    return min(now, last_beat.at + outages.NOTICED if last_beat else now) - _doubt()


def _doubt() -> timedelta:
    return sum((end - start for start, end in unconfirmed_gaps().values_list("start", "end") if end), timedelta(0))


class Keeper:
    """The server has one, and calls `tick` several times a second."""

    def __init__(self) -> None:
        _witnesses.clear()
        now = timezone.now()
        last_known = self._last_known(now)
        first_gap = unconfirmed_gaps().order_by("start").first()
        # Time cannot be earlier than one that has certainly passed, so the server goes on from where it stopped.
        self._started_behind = now + TOLERANCE < (first_gap.start if first_gap else last_known)
        self._confirmed = False  # by a device or an admin, since the server started
        self._last = last_known
        self._reviewed_s = -float("inf")
        self._was_wrong = False
        self._set_time(last_known if self._started_behind else now)
        self.tick()

    def _last_known(self, now: datetime) -> datetime:
        """When the server last ran, or before its first start when the folder was last used."""
        if beat := Pulse.objects.filter(name=Outage.Cause.SERVER).first():
            return beat.at
        entry = Audit.objects.order_by("id").last()
        last_used = entry.at if entry else now
        outages.beat(Outage.Cause.SERVER, last_used)
        return last_used

    def tick(self) -> None:
        now, is_wrong = clock.now(), bool(clock.system_error())
        if abs(now - self._last) > TOLERANCE or self._last - now > NOTICED_STEP:
            self._set_time(now)  # the computer has slept, or its clock was put back a little
        self._last = now
        is_due = clock.uptime_s() - self._reviewed_s > REVIEW_EVERY_S
        if is_due or is_wrong != self._was_wrong or _admin_confirmed.is_set():
            clock.set_anchor(clock.now(), clock.doubt())  # first, since the database may not answer
            self._review()
            self._reviewed_s, self._was_wrong = clock.uptime_s(), is_wrong

    def _review(self) -> None:
        if _admin_confirmed.is_set():
            self._set_time(timezone.now())
            self._confirm()
            _admin_confirmed.clear()
        elif timedelta(0) < -clock.system_error() <= clock.doubt() + TOLERANCE:
            self._set_time(timezone.now())  # the clock was ahead when the server started, and has been corrected
        else:
            self._consult_devices()
        now = clock.now()
        # A jump would hardly go unnoticed for as long as it was large.
        outlasted = unconfirmed_gaps().alias(expires=F("end") + (F("end") - F("start"))).filter(expires__lt=now)
        if outlasted.exists():
            with writing():
                outlasted.update(confirmed=True)
        clock.set_anchor(clock.now(), _doubt())
        _tell_staff(now)

    def _consult_devices(self) -> None:
        uptime, ours, system = clock.uptime_s(), clock.now(), timezone.now()
        recent = [it for it in list(_witnesses.values()) if uptime - it.last_s < WITNESS_LASTS_S]
        times = sorted(uptime + it.offset_s for it in recent)
        steady = sorted(uptime + it.offset_s for it in recent if it.last_s - it.first_s >= STEADY_AFTER_S)
        for_us = _agreeing(times, ours.timestamp())
        if _agreeing(times, system.timestamp()) > for_us and clock.system_error():
            self._set_time(system)
            self._confirm()
        elif for_us > len(steady) - _agreeing(steady, ours.timestamp()):
            self._confirm()
        elif steady and not (for_us or self._confirmed):
            median = steady[len(steady) // 2]
            theirs, count = datetime.fromtimestamp(median, UTC), _agreeing(steady, median)
            if count > len(steady) / 2 and self._believes(theirs, count):
                self._set_time(theirs)
                self._confirm()

    def _believes(self, theirs: datetime, devices: int) -> bool:
        """Whether so many devices' time should replace ours, which nothing has yet borne out."""
        ahead = theirs - clock.now()
        if ahead > timedelta(0):
            return self._started_behind or (ahead > LARGE_ERROR and devices > 1)
        return LARGE_ERROR < -ahead <= clock.doubt() + TOLERANCE

    def _confirm(self) -> None:
        self._confirmed = True
        if unconfirmed_gaps().exists():
            with writing():
                unconfirmed_gaps().update(confirmed=True)

    def _set_time(self, now: datetime) -> None:
        """Step the server's time, and mend what was stored by the old one."""
        step = now - self._last
        clock.set_anchor(now, clock.doubt())
        if step < -NOTICED_STEP:
            time.sleep(clock.ANCHOR_SPREADS_S)
            clock_repair.after_step_back(clock.now())
        if step < -TOLERANCE and not clock.system_error() and not notices.current(Notice.Kind.WRONG_CLOCK):
            put_back = notices.announce(Notice.Kind.WRONG_CLOCK, now, system=_said(self._last), server=_said(now))
            notices.close(put_back, now)
        outages.beat(Outage.Cause.SERVER, clock.now())  # so that no silence is counted over a step ahead
        clock_repair.release_early_rows(clock.now())
        self._last = clock.now()


def _agreeing(times: list[float], moment: float) -> int:
    margin = TOLERANCE.total_seconds()
    return bisect_right(times, moment + margin) - bisect_left(times, moment - margin)


def _tell_staff(now: datetime) -> None:
    is_wrong = bool(clock.system_error())
    notices.keep_in_step(Notice.Kind.WRONG_CLOCK, is_wrong, now, system=_said(timezone.now()), server=_said(now))
    has_devices = Device.objects.filter(revoked=None).exists()
    is_long = clock.doubt() > (LARGE_ERROR if has_devices else LONGEST_CLOSURE)
    notices.keep_in_step(Notice.Kind.LONG_GAP, is_long, now, days=clock.doubt().days, server=_said(now))


def _said(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"
