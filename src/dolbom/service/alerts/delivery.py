"""A message's changes of state, from waiting to delivered or given up. Each is made inside a transaction."""

from datetime import datetime, timedelta

from django.db.models import F, Min, Q, QuerySet

from dolbom.kinds import Priority
from dolbom.service import clock
from dolbom.service.access import WORKER
from dolbom.service.alerts import channels, links
from dolbom.service.alerts.escalation import DELIVERY_AWAITED, hurry
from dolbom.service.config import config
from dolbom.service.models import Alert, Message

State = Message.State
LEASE = timedelta(seconds=15)  # unless it is renewed, after which another worker may take the message over
HOUR = timedelta(hours=1)
MOST_ATTEMPTS = 12
LONGEST_PAUSE = timedelta(minutes=5)
FIRST_INQUIRY = timedelta(seconds=2)  # after a gateway has accepted a text
FOLLOWED_FOR = timedelta(days=1)


def claim(message: Message, now: datetime) -> bool:
    """Whether the caller is to send it, or ask about its delivery. Only one worker finds the row as it was."""
    unchanged = Message.objects.filter(pk=message.pk, due=message.due, attempts=message.attempts, state=message.state)
    if message.state == State.ACCEPTED:
        followed = bool(message.channel and message.tried and now - message.tried < FOLLOWED_FOR)
        return bool(unchanged.update(due=now + LEASE if followed else None)) and followed
    if not _is_wanted(message):
        unchanged.update(state=State.CANCELLED, due=None)
        hurry(message, now)
    elif now - clock.doubt() > message.expires:
        unchanged.update(state=State.EXPIRED, due=None)
    elif free := _capped_until(message, now):
        unchanged.update(state=State.WAITING, due=min(free, max(message.expires, now) + LEASE), error="cap")
    elif unchanged.update(state=State.SENDING, due=now + LEASE, attempts=F("attempts") + 1, tried=now):
        message.state, message.attempts, message.tried = State.SENDING, message.attempts + 1, now
        if message.alert and message.channel:
            WORKER.log("message", [message.alert.person_id], f"{message.pk}: {message.channel.name}")
        return True
    return False


def _is_wanted(message: Message) -> bool:
    if not (message.channel and message.channel.enabled):
        return False
    if message.alert and message.alert.state != Alert.State.OPEN:
        return False
    # An admin may send a test to any account, and a shared channel has no recipient who could have left.
    if not message.address or (message.is_test and message.user):
        return True
    return links.is_still_recipient(message)


def _capped_until(message: Message, now: datetime) -> datetime | None:
    """When the address may have another message of this category, if it has had its fill for the hour."""
    if message.urgency == Priority.EMERGENCY:
        return None
    alike = Message.objects.filter(channel=message.channel, address=message.address, category=message.category)
    gone_out = Q(state__in=(State.SENDING, State.ACCEPTED, State.SENT))
    recent = alike.filter(gone_out, tried__gt=now - HOUR).exclude(pk=message.pk)
    if recent.count() < config().cap_per_hour:
        return None
    oldest: datetime = recent.aggregate(oldest=Min("tried"))["oldest"]
    return oldest + HOUR


def record_sent(message: Message, receipt: str | None, now: datetime) -> None:
    """The channel has taken it. With a receipt, it will say later whether it arrived."""
    row = Message.objects.filter(pk=message.pk).exclude(state=State.SENT)
    if receipt is None:
        row.update(state=State.SENT, due=None, error="")
    else:
        row.update(state=State.ACCEPTED, due=now + FIRST_INQUIRY, error="", receipt=receipt)


def record_inquiry(message: Message, delivered: bool, now: datetime) -> None:
    """The longer a text has been on its way, the less often the gateway is asked about it."""
    row = Message.objects.filter(pk=message.pk, state=State.ACCEPTED)
    if delivered:
        row.update(state=State.SENT, due=None)
        return
    on_its_way = now - (message.tried or now)
    row.update(due=now + min(max(on_its_way / 4, FIRST_INQUIRY), LONGEST_PAUSE))
    hurry(message, now)


def record_failure(message: Message, error: BaseException, now: datetime) -> None:
    """It is tried again if that may help. A test is not, since somebody is waiting to see what became of it."""
    said = str(error) if isinstance(error, channels.Passing | channels.Permanent) else type(error).__name__
    row = Message.objects.filter(pk=message.pk, state=message.state, attempts=message.attempts)
    if isinstance(error, channels.Permanent) or message.attempts >= MOST_ATTEMPTS or message.is_test:
        row.update(state=State.FAILED, due=None, error=said)
    else:
        pause = min(timedelta(seconds=3 ** (message.attempts - 1)), LONGEST_PAUSE)
        row.update(state=State.WAITING, due=now + pause, error=said)
    hurry(message, now)


def unreached(alerts: list[int] | QuerySet[Alert]) -> set[tuple[int, str]]:
    """Each alert and recipient for whom a message has gone wrong, and none has arrived by any channel."""
    failed = Q(state__in=(State.FAILED, State.EXPIRED)) | (Q(due__isnull=False) & ~Q(error=""))
    overdue = Q(state=State.ACCEPTED, tried__lt=clock.now() - DELIVERY_AWAITED)
    # The demo's messages are held back on purpose.
    messages = Message.objects.filter(alert__in=alerts, created__gte=F("alert__created")).exclude(error="demo")
    whose = ("alert", "guardian", "user", "recipient")
    missed = set(messages.filter(failed | overdue).values_list(*whose))
    if missed:
        missed -= set(messages.filter(state=State.SENT).values_list(*whose))
    return {(alert, recipient) for alert, _, _, recipient in missed}
