"""What each engine is given: the rows that it needs, and no more. These are the functions that the commands call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import polars as pl
from django.utils import timezone

from dolbom import home
from dolbom.brief import silence
from dolbom.brief.falls import LEAD_IN
from dolbom.home.activity import movements
from dolbom.home.silences import Silence
from dolbom.service import clock, logbook
from dolbom.service.config import config
from dolbom.service.lots import lots
from dolbom.service.models import Alert, Watch
from dolbom.service.registry import records
from dolbom.service.watching import outages, overdue, tracks
from dolbom.service.watching.schedule import SKEW
from dolbom.tables import FINDINGS, collecting_notes
from dolbom.tables.limits import LIMITS
from dolbom.tracks.outings import SILENCE

C = pl.col
DAY = timedelta(days=1)
HOMES_AT_ONCE = 20


@dataclass
class Case:
    """One person's log, which has changed or grown from `since` on and has its `last` row then.

    The engine may leave a newer `profile`, and for a home when it last `moved`. If a device `has_reported`, it also
    leaves the `silence` after the home's last row, and its `usual` activity.
    """

    person: str
    since: datetime
    last: datetime
    profile: bytes | None = None
    moved: datetime | None = None
    has_reported: bool = False
    silence: Silence | None = None
    usual: dict[str, Any] = field(default_factory=dict)


def _so_far(cases: Sequence[Case]) -> pl.Expr:
    """Not a stray row from the future, which would pass for a return. Rows that have only just come may stay."""
    ends = {it.person: (max(it.last, clock.now()) + SKEW).timestamp() for it in cases}
    return C("time").dt.epoch("s") <= C("person").replace_strict(ends, return_dtype=pl.Float64)


def _from_fixes(cases: Sequence[Case], until: datetime | None) -> pl.DataFrame:
    return tracks.judge(cases, until, _so_far(cases))


def _from_motion(cases: Sequence[Case], until: datetime | None) -> pl.DataFrame:
    """While samples still come, an impact in the last seconds waits for the rest."""
    found = [_nothing()]
    for case in cases:
        motion = logbook.read("motion", [case.person], case.since - 2 * LEAD_IN).filter(_so_far([case]))
        if len(motion) > 1:
            falls = home.falls(motion, until=None if until else case.last)
            found.append(falls.filter(C("start") >= timezone.localtime(case.since - LEAD_IN)))
    return pl.concat(found)


def _from_events(cases: Sequence[Case], until: datetime | None) -> pl.DataFrame:
    """A profile stands a day or two back, so that late rows seldom make the whole log be read again."""
    events, profiles, given = _resumed(cases, until or clock.now())
    stood = {person: _moment(profile.until) for person, profile in profiles.items()}
    found = home.detect(events, profiles=profiles, until=until, **given)
    _note_movement(cases, events, profiles)
    overdue.update([it for it in cases if it.has_reported], events, given)

    moving_to: dict[datetime, list[Case]] = {}
    for case in cases:
        midnight = clock.midnight(timezone.localdate(until or case.last) - DAY)
        if case.person not in stood or stood[case.person] < midnight:
            moving_to.setdefault(midnight, []).append(case)
    for midnight, some in moving_to.items():
        people = [it.person for it in some]
        known, theirs = {it: profiles[it] for it in people if it in profiles}, C("person").is_in(people)
        own = given | ({"heartbeats": given["heartbeats"].filter(theirs)} if "heartbeats" in given else {})
        learnt = home.learn(events.filter(theirs), profiles=known, until=midnight, **own)
        for case in some:
            case.profile = learnt[case.person].to_bytes() if case.person in learnt else None
    return found


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, config().tz)


def _resumed(cases: Sequence[Case], until: datetime) -> tuple[pl.DataFrame, dict[str, home.Profile], dict[str, Any]]:
    """The events that follow each home's profile, the profiles, and the other options with which they are judged."""
    profiles = {it.person: profile for it in cases if (profile := _usable(it))}
    since: dict[str, datetime | None] = {it.person: None for it in cases}
    since |= {person: _moment(profile.until) - DAY for person, profile in profiles.items()}
    events, given = of_homes(since, until)
    return events, profiles, given


def _note_movement(cases: Sequence[Case], events: pl.DataFrame, profiles: dict[str, home.Profile]) -> None:
    moved = {person: _moment(seconds) for person, it in profiles.items() if (seconds := it.home["moved"][0])}
    moved |= dict(movements(events).group_by("person").agg(C("time").max()).rows())
    for case in cases:
        case.moved = moved.get(case.person)


def who_went_out(people: Sequence[str], now: datetime) -> list[str]:
    """Those whose last movement at home was through an exit."""
    gone: list[str] = []
    for some in lots(list(people), HOMES_AT_ONCE):
        stored = Watch.objects.filter(table="events", person__in=some).values_list("person", "profile")
        cases = [Case(person, now, now, bytes(profile) if profile else None) for person, profile in stored]
        with collecting_notes():
            events, profiles, given = _resumed(cases, now)
            gone += silence.who_went_out(events, profiles=profiles, **given)
    return gone


def of_homes(since: dict[str, datetime | None], until: datetime) -> tuple[pl.DataFrame, dict[str, Any]]:
    """Each home's events from its own moment on, and the options with which they are judged."""
    events, heartbeats = _judgeable(since, until)
    tables = {
        "heartbeats": heartbeats,
        "sensors": records.stored("sensors", list(since)),
        "false_alerts": false_alerts(list(since)),
    }
    given: dict[str, Any] = {name: rows for name, rows in tables.items() if len(rows)}
    given |= {"false_alerts_per_month": config().false_alerts_per_month, "outages": outages.of(since, clock.now())}
    given["shared_outages"] = False  # these are only some of the homes, and shared outages are among those stored
    return events, given


def _judgeable(since: dict[str, datetime | None], until: datetime) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Events and heartbeats. Where a faulty hub has made up more sensors than the engine takes, the busiest stay."""
    logs = {
        name: logbook.read_each(name, since).filter(C("time") <= timezone.localtime(until))
        for name in ("events", "heartbeats")
    }
    named = pl.concat(rows["person", "sensor"] for rows in logs.values())
    if named["sensor"].n_unique() > LIMITS["sensors"]:
        uses = named.drop_nulls().group_by("person", "sensor").len().sort("sensor")
        strays = uses.filter(C("len").rank("ordinal", descending=True).over("person") > LIMITS["sensors"])
        logs = {name: rows.join(strays, ["person", "sensor"], how="anti") for name, rows in logs.items()}
    events, heartbeats = (records.without_blank_columns(rows, name) for name, rows in logs.items())
    return events, heartbeats


def _usable(case: Case) -> home.Profile | None:
    profile = home.Profile.from_bytes(case.profile) if case.profile else None
    return profile if profile and profile.until < case.since.timestamp() else None


def false_alerts(people: Sequence[str]) -> pl.DataFrame:
    """The days that a file or a verdict marked."""
    marked = Alert.objects.filter(person__in=people, table="events", verdict=Alert.Verdict.FALSE, withdrawn=False)
    times = marked.exclude(kind="device_silent").values_list("person", "raised_at", "end")
    days = {
        (person, timezone.localdate(it)) for person, raised, end in times for it in (raised, min(end, raised + DAY))
    }
    listed = records.stored("false_alerts", people)["person", "date"]
    return pl.concat([listed, pl.DataFrame(sorted(days), listed.schema, orient="row")]).unique(maintain_order=True)


def _nothing() -> pl.DataFrame:
    return FINDINGS.schema(config().tz.key).to_frame()


class Engine(NamedTuple):
    """It judges `logs`. Once no row has come for `settling`, the data is taken to be complete up to the present.

    Silence then matters for `patience` after the last row, and is looked at `every` so often.
    """

    judge: Callable[[Sequence[Case], datetime | None], pl.DataFrame]
    logs: tuple[str, ...]
    settling: timedelta
    patience: timedelta
    every: timedelta


ENGINES = {
    "motion": Engine(_from_motion, ("motion",), timedelta(seconds=90), timedelta(0), timedelta(0)),
    "fixes": Engine(_from_fixes, ("fixes",), timedelta(seconds=10), SILENCE, SILENCE),
    "events": Engine(_from_events, ("events", "heartbeats"), timedelta(seconds=10), 3650 * DAY, timedelta(minutes=5)),
}
