"""Sending what is waiting. An attempt is recorded before it is made, so a crash can repeat a message but not lose it.

One thread does all the bookkeeping. The others only talk to the network, so a channel that hangs holds up no other.
"""

import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime, timedelta

from django.db.models import F, Min
from django.utils import timezone

from dolbom.service.access import WORKER
from dolbom.service.alerts import channels, links
from dolbom.service.alerts.escalation import escalate, hurry
from dolbom.service.alerts.states import news
from dolbom.service.config import config
from dolbom.service.models import Alert, Channel, Message
from dolbom.service.writes import writing

State = Message.State
LEASE, HOUR = timedelta(seconds=15), timedelta(hours=1)
ATTEMPTS, LONGEST_PAUSE_S = 12, 300
LANES = (8, 5, 3)  # by urgency: a message starts only while its channel has fewer than this many under way


class Outbox:
    def __init__(self) -> None:
        self._senders = ThreadPoolExecutor(64, "sender")
        self._flying: dict[Message, Future[None]] = {}
        self._renewed = timezone.now()
        for url in Channel.objects.filter(enabled=True).values_list("url", flat=True):
            self._senders.submit(channels.prepare, url)

    @property
    def busy(self) -> bool:
        return bool(self._flying)

    def turn(self, now: datetime | None = None) -> bool:
        """Record what has ended, escalate, and start what is due. Says whether there is more to do at once."""
        now = now or timezone.now()
        self.record(now)
        return bool(escalate(now) + self._start(now))

    def record(self, now: datetime) -> None:
        ended = [message for message, sending in self._flying.items() if sending.done()]
        renewing = self._flying and abs(now - self._renewed) > LEASE / 5
        if not (ended or renewing):
            return
        with writing():
            for message in ended:
                _ended(message, self._flying[message].exception(), now)
            if renewing:
                Message.objects.filter(pk__in=[it.pk for it in self._flying], state=State.SENDING).update(
                    due=now + LEASE
                )
        self._renewed = now if renewing else self._renewed
        for message in ended:
            del self._flying[message]

    def _start(self, now: datetime) -> int:
        due = Message.objects.filter(due__lte=now).exclude(pk__in=[it.pk for it in self._flying])
        under_way, chosen = Counter(it.channel_id for it in self._flying), []
        # Each channel has its own queue, or the backlog of one that is down would hide the others'.
        for channel in set(due.values_list("channel", flat=True)):
            queue = due.filter(channel=channel).select_related("channel", "alert__person")
            for message in queue.order_by("urgency", "attempts", "turn", "id")[: LANES[0]]:
                if under_way[channel] < LANES[message.urgency]:
                    under_way[channel] += 1
                    chosen.append(message)
        if not chosen:
            return 0
        with writing():
            claimed = [message for message in chosen if _claim(message, now)]
        for message in claimed:
            self._flying[message] = self._senders.submit(_send, message)
            self._flying[message].add_done_callback(lambda _: news.set())
        return len(chosen)

    def close(self) -> None:
        self._senders.shutdown()
        self.record(timezone.now())


def _send(message: Message) -> None:
    """In a sender's thread, so that a fault in one message is that message's failure."""
    channels.send(message.channel.url if message.channel else "", message.address, *links.wording(message))


def send_now(message: Message) -> None:
    """One attempt at this message alone, whether or not a server runs. If a server has taken it, wait for that."""
    with writing():
        claimed = _claim(message, timezone.now())
    if claimed and message.channel:
        with ThreadPoolExecutor(1) as sender:
            sending = sender.submit(_send, message)
        with writing():
            _ended(message, sending.exception(), timezone.now())
    while Message.objects.filter(pk=message.pk, state=State.SENDING, due__gt=timezone.now()).exists():
        time.sleep(0.1)


def _claim(message: Message, now: datetime) -> bool:
    """Only one worker's update finds the row as it was."""
    unchanged = Message.objects.filter(pk=message.pk, due=message.due, attempts=message.attempts)
    answered = message.alert and message.alert.state != Alert.State.OPEN
    if answered or not (message.channel and message.channel.enabled):
        unchanged.update(state=State.CANCELLED, due=None)
    elif now > message.expires:
        unchanged.update(state=State.EXPIRED, due=None)
    elif free := _capped_until(message, now):
        unchanged.update(state=State.WAITING, due=min(free, message.expires + LEASE), error="cap")
    elif unchanged.update(state=State.SENDING, due=now + LEASE, attempts=F("attempts") + 1, tried=now):
        message.attempts += 1
        if message.alert:
            WORKER.log("message", [message.alert.person_id], f"{message.pk}: {message.channel.name}")
        return True
    return False


def _capped_until(message: Message, now: datetime) -> datetime | None:
    """Each urgency has its own allowance, so a morning's many never hold back an urgent one."""
    if message.urgency == 0:
        return None
    alike = Message.objects.filter(channel=message.channel, address=message.address, urgency=message.urgency)
    recent = alike.filter(tried__gt=now - HOUR, state__in=(State.SENDING, State.SENT)).exclude(pk=message.pk)
    if recent.count() < config().cap_per_hour:
        return None
    oldest: datetime = recent.aggregate(oldest=Min("tried"))["oldest"]
    return oldest + HOUR


def _ended(message: Message, error: BaseException | None, now: datetime) -> None:
    row = Message.objects.filter(pk=message.pk)
    if error is None:
        row.update(state=State.SENT, due=None, error="")
        return
    said = str(error) if isinstance(error, channels.Passing | channels.Permanent) else type(error).__name__
    mine = row.filter(state=State.SENDING, attempts=message.attempts)
    if isinstance(error, channels.Permanent) or message.attempts >= ATTEMPTS:
        mine.update(state=State.FAILED, due=None, error=said)
    else:
        pause = timedelta(seconds=min(3 ** (message.attempts - 1), LONGEST_PAUSE_S))
        mine.update(state=State.WAITING, due=now + pause, error=said)
    hurry(message, now)
