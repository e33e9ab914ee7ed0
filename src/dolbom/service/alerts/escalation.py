"""Whom an open alert goes to next: the guardians, the nurse, and then whoever is on duty, again and again."""

from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError
from django.db.models import Case, Q, When
from django.utils import timezone

from dolbom.service.access import ADMIN, CARERS
from dolbom.service.alerts import channels
from dolbom.service.alerts.states import URGENT, VITAL, in_daytime, urgency
from dolbom.service.config import config
from dolbom.service.journal import log
from dolbom.service.models import Alert, Change, Channel, Guardian, Message, User
from dolbom.service.writes import writing

GUARDIANS, NURSE, DUTY = range(3)
AT_ONCE, DAY, RETRY = 10, timedelta(days=1), timedelta(seconds=10)
LASTS = (timedelta(hours=6), timedelta(hours=3), timedelta(hours=3))  # by urgency, until a message is stale


def escalate(now: datetime) -> int:
    """Take the next step of the most pressing alerts that are due, and say how many there were."""
    pressing = Case(When(kind__in=VITAL, then=0), When(kind__in=URGENT, then=1), default=2)
    due = list(Alert.objects.filter(due__lte=now).order_by(pressing, "step", "due")[:AT_ONCE])
    if due:
        ways = list(Channel.objects.filter(enabled=True))
        with writing():
            for alert in due:
                # If the step fails, the next is taken then, and it has not kept the other alerts waiting.
                if Alert.objects.filter(pk=alert.pk, due=alert.due, step=alert.step).update(due=now + RETRY):
                    try:
                        with writing():
                            _step(alert, ways, now)
                    except (OperationalError, InterfaceError):
                        raise
                    except Exception:
                        log.exception("An alert could not be escalated")
                        Alert.objects.filter(pk=alert.pk).update(step=alert.step + 1)
    return len(due)


def _step(alert: Alert, ways: list[Channel], now: datetime) -> None:
    """A step at which nobody can be reached takes no time."""
    level, step = urgency(alert), alert.step
    if level == 2 and in_daytime(now) > now:
        Alert.objects.filter(pk=alert.pk).update(due=in_daytime(now))
        return
    while not (messages := _messages(alert, step, ways, now)) and step < DUTY:
        step += 1
    pending = Message.objects.filter(due__isnull=False, alert__person=alert.person_id)
    queued = set(pending.filter(alert=alert).values_list("channel", "address"))
    for turn, message in enumerate(messages, pending.count()):
        if (message.channel_id, message.address) not in queued:
            message.urgency, message.turn, message.expires = level, turn, now + LASTS[level]
            message.save()
    if messages:
        told = ", ".join(dict.fromkeys(it.recipient for it in messages))
        Change.objects.create(alert=alert, at=now, what="escalated", note=told)
    elif not alert.changes.filter(what="unreachable").exists():
        Change.objects.create(alert=alert, at=now, what="unreachable")
    pause = timedelta(minutes=config().step_minutes)
    daily = step >= DUTY and (level == 2 or now - alert.created > DAY)
    Alert.objects.filter(pk=alert.pk).update(step=step + 1, due=in_daytime(now + DAY) if daily else now + pause)


def _messages(alert: Alert, step: int, ways: list[Channel], now: datetime) -> list[Message]:
    people: list[Guardian] | list[User]
    if step == GUARDIANS:
        people = list(Guardian.objects.filter(person=alert.person_id).order_by("id"))
    else:
        people = _staff(alert, step, ways, now)
        alert.called.add(*people)
    found = {}
    for channel in ways:
        for person in (*people, *[None] * (step >= DUTY)):
            if (address := channels.address(channel, person)) is not None:
                key = f"{alert.pk}:{alert.created.timestamp()}:{step}:{channel.pk}:{address}"
                found[key] = channels.letter(channel, person, address, key=key, alert=alert, step=step, created=now)
    return list(found.values())


def _staff(alert: Alert, step: int, ways: list[Channel], now: datetime) -> list[User]:
    today, staff = timezone.localdate(now), User.objects.filter(is_active=True, role__in=CARERS).distinct()
    covering = Q(covering__nurse__residents=alert.person_id, covering__start__lte=today, covering__end__gte=today)
    own = [*staff.filter(residents=alert.person_id), *staff.filter(covering)]
    if step == NURSE:
        return own
    on_duty = list(staff.filter(duties__start__lte=now, duties__end__gt=now))
    if not any(channels.address(channel, user) for channel in ways for user in on_duty):
        on_duty += staff.filter(role=ADMIN)
    return on_duty if step == DUTY else on_duty + own


def hurry(message: Message, now: datetime) -> None:
    """Do not wait for the answer of people whom no message has reached."""
    step = Message.objects.filter(alert=message.alert_id, step=message.step)
    hopeful = step.filter(Q(state=Message.State.SENT) | Q(due__isnull=False, attempts__lt=3))
    if message.alert_id and message.step < DUTY and not hopeful.exists():
        Alert.objects.filter(pk=message.alert_id, step=message.step + 1, due__gt=now).update(due=now)
