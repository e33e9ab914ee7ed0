"""Which account is a resident's nurse, who covers for whom, and who is on duty."""

from collections import Counter
from datetime import date, datetime, timedelta

from django.db.models import QuerySet

from dolbom.service import clock
from dolbom.service.access import ADMIN, CARERS, Viewer, active_carers, one
from dolbom.service.models import Cover, Duty, Resident, User
from dolbom.service.writes import writing
from dolbom.tables import refuse
from dolbom.words import phrase

LONGEST = timedelta(days=3660)


def accounts_by_name() -> dict[str | None, int]:
    """A file's `nurse` is a user name, or else a name that only one carer has."""
    carers = list(active_carers().values_list("pk", "username", "name"))
    shared = Counter(name for *_, name in carers)
    named: dict[str | None, int] = {name: pk for pk, _, name in carers if name and shared[name] == 1}
    return named | {username: pk for pk, username, _ in carers}


def unattended() -> QuerySet[Resident]:
    """Those with no nurse who can sign in and see them."""
    return Resident.objects.exclude(carer__in=active_carers())


def link_nurses() -> None:
    """Residents may have been imported before their nurse had an account, or had the one that is now in use."""
    waiting = set(unattended().values_list("nurse", flat=True))
    for name, pk in accounts_by_name().items():
        if name in waiting:
            unattended().filter(nurse=name).update(carer=pk)


def _carer(username: str) -> User:
    found = active_carers().filter(username=username.lower()).first()
    return found or refuse(phrase("bad.no_carer", value=username))


def _in_order(span: timedelta) -> None:
    if not timedelta(0) <= span <= LONGEST:
        refuse(phrase("bad.span"), "end")


def covers(viewer: Viewer) -> QuerySet[Cover]:
    """Those that have not ended, of colleagues who can still sign in and see residents."""
    viewer.require(*CARERS)
    coming = Cover.objects.filter(end__gte=clock.today(), colleague__in=active_carers())
    return coming.select_related("nurse", "colleague").order_by("start")


def duties(viewer: Viewer) -> QuerySet[Duty]:
    """Those that have not ended, of staff who can still sign in and be alerted."""
    viewer.require(*CARERS)
    coming = Duty.objects.filter(end__gte=clock.now(), user__in=active_carers())
    return coming.select_related("user").order_by("start")


def add_cover(viewer: Viewer, nurse: str, colleague: str, start: date, end: date) -> Cover:
    viewer.require(ADMIN)
    _in_order(end - start)
    if nurse == colleague:
        refuse(phrase("bad.own_cover"), "colleague")
    with writing():
        viewer.log("add_cover", detail=f"{colleague} → {nurse}, {start}–{end}")
        return Cover.objects.create(nurse=_carer(nurse), colleague=_carer(colleague), start=start, end=end)


def add_duty(viewer: Viewer, username: str, start: datetime, end: datetime) -> Duty:
    viewer.require(ADMIN)
    _in_order(end - start)
    with writing():
        viewer.log("add_duty", detail=f"{username}, {start:%F %R}–{end:%F %R}")
        return Duty.objects.create(user=_carer(username), start=start, end=end)


def remove(viewer: Viewer, kind: type[Cover] | type[Duty], pk: int) -> None:
    viewer.require(ADMIN)
    with writing():
        one(kind.objects.all(), pk).delete()
        viewer.log(f"remove_{kind.__name__.lower()}", detail=pk)
