"""Whom an open alert goes to next: the guardians, the nurse, and then whoever is on duty, again and again."""

from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError
from django.db.models import F, Q

from dolbom.kinds import Priority, Recipients
from dolbom.service.alerts import channels, recipients
from dolbom.service.alerts.recipients import Recipient
from dolbom.service.alerts.states import in_daytime
from dolbom.service.config import config
from dolbom.service.journal import log
from dolbom.service.models import Alert, Change, Channel, Guardian, Message, Resident, User
from dolbom.service.writes import writing

GUARDIANS, NURSE, DUTY = range(3)  # the first steps
EACH_KIND_AT_ONCE = 4  # few, since an SOS that comes meanwhile waits for them
DAY = timedelta(days=1)
RETRY = timedelta(seconds=10)
DELIVERY_AWAITED = timedelta(minutes=2)  # a text that takes longer has probably gone to a phone that is off
FAILURES_AWAITED = 3  # attempts at a message, after which the next person is tried too
MESSAGE_LASTS = {
    Priority.EMERGENCY: timedelta(hours=6),
    Priority.URGENT: timedelta(hours=3),
    Priority.ROUTINE: timedelta(hours=3),
}


def escalate(now: datetime) -> int:
    """Take the next step of some of the most pressing alerts that are due, and say how many there were."""
    due = _most_pressing(now)
    if due:
        enabled = list(Channel.objects.filter(enabled=True))
        with writing():
            for alert in due:
                # If the step fails, the next is taken then, and it has not kept the other alerts waiting.
                if Alert.objects.filter(pk=alert.pk, due=alert.due, step=alert.step).update(due=now + RETRY):
                    try:
                        with writing():
                            _take_step(alert, enabled, now)
                    except (OperationalError, InterfaceError):
                        raise
                    except Exception:
                        log.exception("An alert could not be escalated")
                        Alert.objects.filter(pk=alert.pk).update(step=alert.step + 1)
    return len(due)


def _most_pressing(now: datetime) -> list[Alert]:
    """A few of each kind of the highest priority, so that hundreds of one kind do not hold up one of another."""
    due = Alert.objects.filter(due__lte=now)
    queues = set(due.values_list("priority", "kind"))
    highest = min((priority for priority, _ in queues), default=None)
    return [
        alert
        for priority, kind in queues
        if priority == highest
        for alert in due.filter(priority=priority, kind=kind).order_by("step", "due")[:EACH_KIND_AT_ONCE]
    ]


def _take_step(alert: Alert, enabled: list[Channel], now: datetime) -> None:
    """A step at which nobody can be reached takes no time."""
    if alert.priority == Priority.ROUTINE and in_daytime(now) > now:
        Alert.objects.filter(pk=alert.pk).update(due=in_daytime(now))
        return
    step = alert.step
    while not (messages := _messages(alert, step, enabled, now)) and step < DUTY:
        step += 1
    _queue(alert, messages, now)
    if messages:
        told = ", ".join(dict.fromkeys(it.recipient for it in messages))
        Change.objects.create(alert=alert, at=now, what="escalated", note=told)
    elif not alert.changes.filter(what="unreachable").exists():
        Change.objects.create(alert=alert, at=now, what="unreachable")
    pause = timedelta(minutes=config().step_minutes)
    # The day is counted in steps, so that no jump of the clock can make it pass.
    daily = step >= DUTY and (alert.priority == Priority.ROUTINE or step * pause > DAY)
    Alert.objects.filter(pk=alert.pk).update(step=step + 1, due=in_daytime(now + DAY) if daily else now + pause)


def _messages(alert: Alert, step: int, enabled: list[Channel], now: datetime) -> list[Message]:
    people = _recipients(alert, step, enabled, now)
    alert.called.add(*(it for it in people if isinstance(it, User)))
    prefix = f"{alert.pk}:{alert.created.timestamp()}:{step}"
    return [
        channels.letter(channel, who, address, key=f"{prefix}:{channel.pk}:{address}", step=step, created=now)
        for channel, who, address in recipients.addresses(people, enabled)
    ]


def _recipients(alert: Alert, step: int, enabled: list[Channel], now: datetime) -> list[Recipient]:
    first = alert.handling.recipients
    everyone = first == Recipients.EVERYONE
    people: list[Recipient] = []
    if step == GUARDIANS and first != Recipients.STAFF:
        guardians = Guardian.objects.filter(person=alert.person_id).exclude(person__standing=Resident.Standing.DIED)
        people += guardians.order_by("id")
    if everyone or step >= DUTY:
        people += [*recipients.on_duty(enabled, now), None]
    if everyone or step == NURSE or step > DUTY:
        people += recipients.nurses_of(alert.person_id, now)
    return people


def _queue(alert: Alert, messages: list[Message], now: datetime) -> None:
    """Save the messages, but for those to an address for which one about this alert is still waiting."""
    unsent = Q(state__in=(Message.State.WAITING, Message.State.SENDING))
    waiting = set(alert.messages.filter(unsent).values_list("channel", "address"))
    told = set(alert.messages.filter(created__gte=alert.created).values_list("channel", "address"))
    ahead = Message.objects.filter(unsent, due__isnull=False, alert__person=alert.person_id).count()
    for turn, message in enumerate(messages, ahead):
        if (destination := (message.channel_id, message.address)) not in waiting:
            message.alert, message.urgency, message.turn = alert, alert.priority, turn
            message.category = _category(alert, is_reminder=destination in told)
            message.expires = now + MESSAGE_LASTS[Priority(alert.priority)]
            message.save()


def _category(alert: Alert, *, is_reminder: bool) -> str:
    """The first word of an urgent alert shares its queue and its cap only with others that are just as urgent."""
    if alert.priority == Priority.ROUTINE:
        return "routine"
    return f"{alert.kind} follow-up" if is_reminder or alert.ongoing is False else alert.kind


def hurry(message: Message, now: datetime) -> None:
    """Take the alert's next step now, if none of this step's messages has arrived or is still likely to."""
    if message.alert_id is None or message.step >= DUTY:
        return
    hopeful = (
        Q(state=Message.State.SENT)
        | Q(state=Message.State.ACCEPTED, tried__gt=now - DELIVERY_AWAITED)
        | Q(state__in=(Message.State.WAITING, Message.State.SENDING), attempts__lt=FAILURES_AWAITED)
    )
    # An alert that was opened again has the messages of its earlier round too.
    of_the_step = Message.objects.filter(alert=message.alert_id, step=message.step, created__gte=F("alert__created"))
    if not of_the_step.filter(hopeful).exists():
        Alert.objects.filter(pk=message.alert_id, step=message.step + 1, due__gt=now).update(due=now)
