"""When we could not have heard a resident, so that their silence is not held against them."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Exists, Max, OuterRef, Q
from django.utils import timezone

from dolbom.service.config import config
from dolbom.service.models import Device, Outage, Pulse, Watch
from dolbom.service.writes import writing

Cause = Outage.Cause
Span = tuple[datetime, datetime]
NOTICED = timedelta(minutes=5)  # the engine's own tick
# So many devices never all fall silent for so long, unless the way to us is cut.
CROWD, ALL_SILENT = 20, timedelta(minutes=30)


def beat(name: str, now: datetime) -> None:
    """A sign of life. For the server and the broker, the time since the last one was an outage if it was long."""
    with writing():
        last = Pulse.objects.select_for_update().filter(name=name).first()
        if last and name in (Cause.SERVER, Cause.BROKER) and now - last.at > NOTICED:
            Outage.objects.create(cause=name, start=last.at, end=now, confirmed=name != Cause.SERVER)
        Pulse(name, now).put()


def said(moment: datetime) -> str:
    """As reasons give times."""
    return f"{timezone.localtime(moment):%m-%d %H:%M}"


def time_heard(outages: list[Span], start: datetime, end: datetime) -> timedelta:
    """How much of the time from `start` to `end` lay in none of the outages."""
    heard, reached = timedelta(0), start
    for began, ended in sorted([*outages, (end, end)]):
        heard += max(min(began, end) - reached, timedelta(0))
        reached = max(reached, ended)
    return heard


def check_network(now: datetime) -> None:
    newest = Device.objects.aggregate(newest=Max("heard"))["newest"]
    if (
        newest
        and now - newest > ALL_SILENT
        and Device.objects.filter(heard__gt=newest - 4 * ALL_SILENT).count() >= CROWD
    ):
        with writing():
            if not Outage.objects.filter(cause=Cause.NETWORK, start=newest).update(end=now + NOTICED):
                Outage.objects.create(cause=Cause.NETWORK, start=newest, end=now + NOTICED)


def of(people: Collection[str], now: datetime, *, leaving_out: Collection[str] = ()) -> dict[str, list[Span]]:
    """Each person's, with those that are still going on, but for those whose cause is one of `leaving_out`."""
    stored = Outage.objects.filter(Q(person=None) | Q(person__in=people))
    # Phones that fall silent together say nothing of their owners' homes.
    reporting = Watch.objects.filter(table="events", person=OuterRef("person"), device=OuterRef("device"))
    stored = stored.filter(~Q(cause=Cause.MASS) | Q(device=None) | Exists(reporting)).exclude(cause__in=leaving_out)
    spans: list[tuple[str | None, str, datetime, datetime | None]]
    spans = list(stored.values_list("person", "cause", "start", "end"))
    # A machine that has just woken may judge before it has recorded its sleep.
    watched = [Cause.SERVER, *[Cause.BROKER] * bool(config().mqtt_url)]
    spans += [(None, it.name, it.at, None) for it in Pulse.objects.filter(name__in=watched, at__lt=now - NOTICED)]
    by_broker = set(Device.objects.filter(person__in=people, topic__isnull=False).values_list("person", flat=True))
    return {
        person: [
            (start, end or now)
            for whose, cause, start, end in spans
            if whose in (None, person) and (cause != Cause.BROKER or person in by_broker)
        ]
        for person in people
    }
