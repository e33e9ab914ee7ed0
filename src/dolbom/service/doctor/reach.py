"""Whether an alert would get to anybody."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Q

from dolbom.service import clock
from dolbom.service.access import ADMIN, NURSE, active_carers
from dolbom.service.alerts import channels
from dolbom.service.config import config
from dolbom.service.doctor.checks import Check, fault, ok, on_the_clock, warning
from dolbom.service.models import Channel, Cover, Duty, Guardian, Message, Resident, User
from dolbom.service.registry import devices
from dolbom.service.registry.staffing import unattended

State, DAY = Message.State, timedelta(days=1)


def checks() -> Iterator[Check]:
    staff = list(active_carers())
    if not any(it.role == ADMIN and it.has_usable_password() for it in staff):
        yield warning("doctor.no_admin")
    if count := unattended().filter(standing=Resident.Standing.ACTIVE, nurse__isnull=False).count():
        yield warning("doctor.no_accounts", count=count)
    if ways := list(Channel.objects.filter(enabled=True)):
        yield ok("doctor.channels", count=len(ways))
        yield from _deliveries(ways)
        yield from _people(ways, staff)
    elif config().connected:
        yield (fault if devices.in_use().exists() else warning)("doctor.no_channel")
    else:
        yield ok("doctor.no_channel")


def _deliveries(ways: list[Channel]) -> Iterator[Check]:
    if config().demo:  # it is meant to send nothing
        return
    recent = Message.objects.filter(created__gt=clock.now() - DAY)
    for channel in ways:
        tried = Message.objects.filter(
            Q(state__in=(State.ACCEPTED, State.SENT)) | ~Q(error__in=("", "cap")), channel=channel, attempts__gt=0
        )
        if (last := tried.order_by("tried", "id").last()) and last.error not in ("", "cap"):
            yield fault("doctor.channel_failing", name=channel.name, why=last.error)
    if count := recent.filter(state__in=(State.FAILED, State.EXPIRED), alert__isnull=False).count():
        yield warning("doctor.undelivered", count=count)


def _people(ways: list[Channel], staff: list[User]) -> Iterator[Check]:
    def reached(person: Guardian | User | None) -> bool:
        return any(channels.address(channel, person) is not None for channel in ways)

    reachable, today = {it.pk for it in staff if reached(it)}, clock.today()
    if count := sum(it.role == NURSE and it.pk not in reachable for it in staff):
        yield warning("doctor.no_phones", count=count)
    watched = Resident.objects.filter(pk__in=devices.in_use().values("person"))
    if not watched.exists():
        return
    covered = Cover.objects.filter(colleague__in=reachable, start__lte=today, end__gte=today).values("nurse")
    nurseless = watched.exclude(Q(carer__in=reachable) | Q(carer__in=covered))
    guarded = {it.person_id for it in Guardian.objects.filter(person__in=nurseless) if reached(it)}
    yield (roster := _roster(reachable))
    if count := len(set(nurseless.values_list("pk", flat=True)) - guarded):
        last_resort = roster.level == "ok" or reached(None) or any(it.role == ADMIN and reached(it) for it in staff)
        yield warning("doctor.only_duty", count=count) if last_resort else fault("doctor.nobody", count=count)


def _roster(reachable: set[int]) -> Check:
    covered_until = now = clock.now()
    for duty in Duty.objects.filter(user__in=reachable, end__gt=now, start__lt=now + DAY).order_by("start"):
        if duty.start <= covered_until:
            covered_until = max(covered_until, duty.end)
    whole = covered_until >= now + DAY
    return ok("doctor.roster") if whole else warning("doctor.roster_gap", start=on_the_clock(covered_until))
