"""Judging residents' fixes from their checkpoints, which are kept in `Case.profile`."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import polars as pl
from django.db.models import F

from dolbom import tracks
from dolbom.service import clock, logbook
from dolbom.service.config import config
from dolbom.service.models import Watch
from dolbom.service.registry import records
from dolbom.service.writes import in_turns
from dolbom.tables import FINDINGS
from dolbom.tables.layout import EVERYONE
from dolbom.tracks.walker import EPOCH, MICROSECOND

if TYPE_CHECKING:
    from dolbom.service.watching.engines import Case

HISTORY_DAYS = 60  # read for someone with no checkpoint: twice what the habits remember
HISTORY_ROWS = 1_000_000  # the most of that history, to bound the memory for a phone that reports every second
LAG = timedelta(minutes=30)  # a checkpoint stays so far behind the last fix, so that late rows can be replayed
STEP = timedelta(minutes=30)  # it moves on once it can cover so much more, since each move is a larger write

Cases = Sequence["Case"]
Checkpoints = Mapping[str, tracks.Checkpoint]


def judge(cases: Cases, until: datetime | None, believed: pl.Expr) -> pl.DataFrame:
    """The findings that can have changed since each case's `since`. Only the rows that are `believed` count."""
    checkpoints = {it.person: checkpoint for it in cases if (checkpoint := _usable(it))}
    resumed = [it for it in cases if it.person in checkpoints]
    new = [it for it in cases if it.profile is None]
    outdated = [it for it in cases if it.profile is not None and it.person not in checkpoints]

    found = []
    if resumed:
        found.append(_resume(resumed, checkpoints, until, believed))
    if new:
        found.append(_from_history(new, until, believed, LAG))
    # The batch was sized on the assumption that these need no history, so their logs may not fit in memory together.
    found += [_from_history([it], until, believed, LAG) for it in outdated]
    return pl.concat(found)


def forget_before(moment: datetime) -> None:
    """Drop the checkpoints that may hold positions from before `moment`, once those fixes have been erased."""
    stored = Watch.objects.filter(table="fixes", profile__isnull=False).values_list("pk", "profile")
    old = []
    for pk, profile in stored.iterator():
        checkpoint = tracks.Checkpoint.from_bytes(bytes(profile or b""))
        if checkpoint is None or checkpoint.since < moment:
            old.append(pk)
    in_turns(old, lambda some: Watch.objects.filter(pk__in=some).update(profile=None, turn=F("turn") + 1))


def _usable(case: "Case") -> tracks.Checkpoint | None:
    """The stored checkpoint, unless rows have arrived that belong before it."""
    checkpoint = tracks.Checkpoint.from_bytes(case.profile) if case.profile else None
    return checkpoint if checkpoint and checkpoint.until < case.since else None


def _resume(cases: Cases, checkpoints: Checkpoints, until: datetime | None, believed: pl.Expr) -> pl.DataFrame:
    since = {person: checkpoint.until for person, checkpoint in checkpoints.items()}
    fixes = logbook.read_each("fixes", since).filter(believed, pl.col("time").to_physical() > _for_each_person(since))
    fixes = records.without_blank_columns(fixes, "fixes")
    zones = _zones(checkpoints)
    try:
        found = tracks.wandering(fixes, zones, until=until, checkpoints=checkpoints)
    except tracks.HistoryNeeded as needed:
        stuck = [it for it in cases if it.person in needed.people]
        others = [it for it in cases if it.person not in needed.people]
    else:
        due = [it for it in cases if since[it.person] + STEP <= _latest(it) - LAG]
        _advance(due, fixes, zones, _theirs(due, checkpoints), LAG)
        return found

    # Home may have moved at midnight. A checkpoint that lagged would be from before then, and would be refused again.
    parts = [_from_history([it], until, believed, lag=MICROSECOND) for it in stuck]
    if others:
        parts.append(_resume(others, _theirs(others, checkpoints), until, believed))
    return pl.concat(parts)


def _from_history(cases: Cases, until: datetime | None, believed: pl.Expr, lag: timedelta) -> pl.DataFrame:
    for case in cases:
        case.profile = None
    since = logbook.history_from("fixes", {it.person: it.since for it in cases}, HISTORY_DAYS, HISTORY_ROWS)
    fixes = logbook.read_each("fixes", since).filter(believed)
    if fixes.is_empty():
        return FINDINGS.schema(config().tz.key).to_frame()
    fixes = records.without_blank_columns(fixes, "fixes")
    zones = _zones(fixes["person"].unique().to_list())
    found = tracks.wandering(fixes, zones, until=until)
    _advance(cases, fixes, zones, {}, lag)
    return found


def _advance(
    cases: Cases, fixes: pl.DataFrame, zones: pl.DataFrame | None, checkpoints: Checkpoints, lag: timedelta
) -> None:
    """Leave a new checkpoint with each case, at their last fix that is at least `lag` older than their latest."""
    if not cases:
        return
    targets = {it.person: _latest(it) - lag for it in cases}
    settled = fixes.filter(pl.col("time").to_physical() <= _for_each_person(targets))
    if settled.is_empty():
        return
    if zones is not None:
        zones = zones.filter(pl.col("person").is_in([EVERYONE, *(it.person for it in cases)]))
    advanced = tracks.checkpoint(settled, zones, checkpoints=checkpoints)
    for case in cases:
        if case.person in advanced:
            case.profile = advanced[case.person].to_bytes()


def _latest(case: "Case") -> datetime:
    """The time of their last fix, or the present if the phone's clock is ahead of it."""
    return min(case.last, clock.now())


def _zones(people: Collection[str]) -> pl.DataFrame | None:
    zones = records.stored("zones", list(people))
    return zones if len(zones) else None


def _theirs(cases: Cases, checkpoints: Checkpoints) -> Checkpoints:
    return {it.person: checkpoints[it.person] for it in cases}


def _for_each_person(times: Mapping[str, datetime]) -> pl.Expr:
    """On each row, its person's time in microseconds since 1970, or null if they have none."""
    micros = {person: (time - EPOCH) // MICROSECOND for person, time in times.items()}
    return pl.col("person").replace_strict(micros, default=None, return_dtype=pl.Int64)
