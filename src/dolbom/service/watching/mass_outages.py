"""Many devices that fall silent together are one event. Staff get one notice, and no guardian is texted.

An outage shows in hubs that the broker reports offline, in homes whose rows are overdue by the rule of `home detect`,
or in devices of any kind that all stopped at about the same time a day ago.
"""

from bisect import bisect_right
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from itertools import compress
from typing import NamedTuple

from django.db.models import Case, Exists, F, Max, OuterRef, Q, QuerySet, When

from dolbom.brief.silence import SILENCE
from dolbom.home import outages as rule
from dolbom.service.access import Viewer
from dolbom.service.alerts import notices
from dolbom.service.models import Alert, Device, Notice, Outage
from dolbom.service.registry import devices
from dolbom.service.watching import outages, overdue
from dolbom.service.writes import writing

Cause = Outage.Cause
TOGETHER = timedelta(hours=2)  # devices report at different moments, so their last messages are spread over this
HUB_OFFLINE = timedelta(minutes=5)  # longer than a restart takes
# So many devices make a crowd. In a large centre a few are switched off in any two hours.
FEWEST = 3
USUALLY = 5
SHARE = 0.01
STRAGGLERS = 0.1  # when no more than this share is still silent, each of those has a trouble of its own


class Down(NamedTuple):
    since: datetime
    device: int
    person: str


def check(now: datetime) -> None:
    in_use = devices.in_use().count()
    crowd = max(FEWEST, min(USUALLY, in_use), round(SHARE * in_use))
    _follow_overdue_homes(now)
    _end_for_those_heard(now, crowd)
    for candidates in (_offline_hubs(now), _about_to_be_silent(now)):
        down = _not_yet_counted(candidates)
        down = _join_open_notices(down, now)
        if len(together := _largest_group(down)) >= crowd:
            _begin(together, now)


def affected(viewer: Viewer, notice: Notice) -> QuerySet[Outage]:
    """The devices of residents in the viewer's care, or of all for whoever was sent the notice. Silent ones first."""
    rows = notice.outages.select_related("person", "device").defer("person__answers")
    if not notice.messages.filter(user=viewer.user).exists() and not viewer.is_on_duty():
        rows = viewer.theirs(rows)
    is_back = Case(When(device__heard__gt=F("start"), then=True), default=False)
    return rows.annotate(is_back=is_back).order_by("is_back", "person__address", "person")


def _follow_overdue_homes(now: datetime) -> None:
    """Run the rule, whose state for each outage is kept in its notice, and add or release the homes that it covers."""
    lately = Q(closed=None) | Q(closed__gt=now - timedelta(seconds=rule.RECENT_S))
    stored = Notice.objects.filter(lately, kind=Notice.Kind.MASS_OUTAGE, facts__has_key="rule")
    known = {rule.Outage(*it.facts["rule"]): it for it in stored}
    homes, silences = overdue.homes(now)
    watched = overdue.reporting_homes().filter(last__gt=now - timedelta(seconds=rule.WATCHED_S)).count()
    last_heard = (overdue.reporting_homes().aggregate(newest=Max("last"))["newest"] or now).timestamp()
    by_declared = {outage.declared: notice for outage, notice in known.items()}

    for outage in rule.update(list(known), silences, now.timestamp(), watched=watched, last_heard=last_heard):
        covered = dict(compress(homes, outage.covers(silences, now.timestamp())))
        notice = by_declared.get(outage.declared)
        if notice is None and len(_not_listened_to(covered, now)) > len(covered) / 2:
            continue
        with writing():
            notice = notice or _notice_for(datetime.fromtimestamp(outage.onset, UTC), len(covered), now)
            if outage not in known:
                notice.facts["rule"] = outage
                notice.save(update_fields=["facts"])
            if notice.closed is None:
                _cover(notice, covered, now, is_over=outage.ended is not None)


def _not_listened_to(people: Collection[str], now: datetime) -> set[str]:
    """Those who may only seem silent because the server or the broker was down, until they have had time."""
    unheard = outages.of(people, now, leaving_out=(Cause.NETWORK, Cause.HUB, Cause.MASS, Cause.AWAY))
    recently = now - timedelta(seconds=rule.RECONNECT_S)
    return {person for person, spans in unheard.items() if any(end > recently for _, end in spans)}


def _notice_for(began: datetime, count: int, now: datetime) -> Notice:
    """The open one that other signs of the same outage have led to, or else a new one."""
    for notice in Notice.objects.filter(kind=Notice.Kind.MASS_OUTAGE, closed=None):
        if "rule" not in notice.facts and abs(datetime.fromisoformat(notice.facts["began"]) - began) <= TOGETHER:
            return notice
    return _announce(began, count, now)


def _announce(began: datetime, count: int, now: datetime) -> Notice:
    facts = {"began": began.isoformat(), "since": outages.said(began), "count": count}
    return notices.announce(Notice.Kind.MASS_OUTAGE, now, **facts)


def _cover(notice: Notice, covered: dict[str, int], now: datetime, *, is_over: bool) -> None:
    """A home is excused from now on, not from its last row, so that nothing already found is taken back."""
    listed = set(notice.outages.values_list("device", flat=True))
    since = now - outages.NOTICED
    _add(notice, [Down(since, device, person) for person, device in covered.items() if device not in listed])
    if is_over:
        released = overdue.reporting_homes().exclude(person__in=covered).values("device")
        notice.outages.filter(end=None, device__in=released).update(end=now)


def _offline_hubs(now: datetime) -> list[Down]:
    offline = Outage.objects.filter(cause=Cause.HUB, end=None, device__in=devices.in_use())
    lately = offline.filter(start__range=(now - SILENCE, now - HUB_OFFLINE))
    return [Down(*row) for row in lately.values_list("start", "device", "person")]


def _about_to_be_silent(now: datetime) -> list[Down]:
    """Each would be an alert of its own within the next hours."""
    told = Alert.objects.filter(device=OuterRef("pk"), kind="device_silent", sensor="", ongoing=True)
    soon = devices.silent(now + TOGETHER).filter(~Exists(told))
    down = [Down(*row) for row in soon.values_list("since", "pk", "person")]
    excused = _not_listened_to({it.person for it in down}, now)
    return [it for it in down if it.person not in excused]


def _not_yet_counted(down: list[Down]) -> list[Down]:
    """Without the devices whose present silence is, or was, part of a mass outage."""
    unended = Outage.objects.filter(cause=Cause.MASS).exclude(device__heard__gt=F("start"))
    counted = set(unended.values_list("device", flat=True)) if down else set()
    return sorted(it for it in down if it.device not in counted)


def _largest_group(down: list[Down]) -> list[Down]:
    times = [it.since for it in down]
    spans = [(first, bisect_right(times, since + TOGETHER)) for first, since in enumerate(times)]
    first, end = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    return down[first:end]


def _join_open_notices(down: list[Down], now: datetime) -> list[Down]:
    """Add those that fell silent at about the same time to an outage that is going on, and return the rest."""
    for notice in Notice.objects.filter(kind=Notice.Kind.MASS_OUTAGE, closed=None) if down else ():
        began = datetime.fromisoformat(notice.facts["began"])
        joining = [it for it in down if began - TOGETHER <= it.since <= began + 2 * TOGETHER]
        _add(notice, joining)
        down = [it for it in down if it not in joining]
    return down


def _begin(down: list[Down], now: datetime) -> None:
    with writing():
        _add(_announce(down[len(down) // 2].since, len({it.person for it in down}), now), down)


def _add(notice: Notice, down: list[Down]) -> None:
    if not down:
        return
    heard = dict(Device.objects.filter(pk__in=[it.device for it in down]).values_list("pk", "heard"))
    with writing():
        Outage.objects.bulk_create(
            Outage(
                cause=Cause.MASS,
                notice=notice,
                person_id=it.person,
                device_id=it.device,
                start=max(it.since, heard.get(it.device) or it.since),
            )
            for it in down
        )
        notice.facts["count"] = notice.outages.values("person").distinct().count()
        notice.save(update_fields=["facts"])


def _end_for_those_heard(now: datetime, crowd: int) -> None:
    for notice in Notice.objects.filter(kind=Notice.Kind.MASS_OUTAGE, closed=None):
        silent = notice.outages.filter(end=None)
        back = silent.exclude(device__in=devices.with_since().filter(since__lte=OuterRef("start")))
        if keys := list(back.values_list("pk", flat=True)):
            with writing():
                Outage.objects.filter(pk__in=keys).update(end=now)
        if "rule" in notice.facts and rule.Outage(*notice.facts["rule"]).ended is None:
            continue
        if silent.count() <= max(min(crowd, USUALLY) - 1, STRAGGLERS * notice.outages.count()):
            with writing():
                silent.update(end=now)
                notices.close(notice, now)
