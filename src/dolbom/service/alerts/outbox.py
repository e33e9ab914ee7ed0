"""Sending what is waiting. An attempt is recorded before it is made, so a crash can repeat a message but not lose it.

One thread does all the bookkeeping. Each call to a channel has a thread of its own and a deadline, so a channel that
hangs holds up no other.
"""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import datetime
from operator import itemgetter

from django.db.models import Case, IntegerField, QuerySet, TextField, Value, When

from dolbom.kinds import Priority
from dolbom.service import clock
from dolbom.service.alerts import channels, delivery, wording
from dolbom.service.alerts.escalation import escalate
from dolbom.service.alerts.states import news
from dolbom.service.models import Channel, Message
from dolbom.service.writes import writing

State = Message.State
# How many calls one queue may have under way. A queue is one channel's messages of one category.
CALLS_AT_ONCE = {Priority.EMERGENCY: 8, Priority.URGENT: 5, Priority.ROUTINE: 3}
INQUIRIES = "inquiries"  # the queue for asking about texts that a gateway has accepted
RENEW_EVERY_S = delivery.LEASE.total_seconds() / 5
TEST_AWAITED_S = 40  # by a command, for the report of a test message's delivery


@dataclass(eq=False)
class Call:
    """One call to a channel, which sends a message or asks whether it has arrived."""

    message: Message
    deadline: float = field(default_factory=lambda: time.monotonic() + channels.DEADLINE_S)
    answer: Future[str | bool | None] = field(default_factory=Future)

    @property
    def is_inquiry(self) -> bool:
        return self.message.state == State.ACCEPTED

    @property
    def queue(self) -> tuple[int | None, str]:
        return self.message.channel_id, INQUIRIES if self.is_inquiry else self.message.category

    def run(self) -> None:
        """In its own thread, so that a fault in one message is that message's failure."""
        message = self.message
        url = message.channel.url if message.channel else ""
        try:
            if self.is_inquiry:
                self.answer.set_result(channels.is_delivered(url, message.receipt, now=clock.now()))
            else:
                title, text = wording.title_and_text(message)
                self.answer.set_result(channels.send(url, message.address, title, text, now=clock.now()))
        except Exception as error:
            self.answer.set_exception(error)
        news.set()

    def record(self, now: datetime) -> None:
        """Inside a transaction, once it has been answered or its deadline has passed."""
        answered = self.answer.done()
        error = self.answer.exception() if answered else channels.Passing("timeout")
        if self.is_inquiry and not (answered and isinstance(error, channels.Passing | channels.Permanent)):
            # Failing to ask says nothing of the text, and must not send it a second time.
            delivery.record_inquiry(self.message, error is None and self.answer.result() is True, now)
        elif error:
            delivery.record_failure(self.message, error, now)
        else:
            receipt = self.answer.result()
            delivery.record_sent(self.message, receipt if isinstance(receipt, str) else None, now)


class Outbox:
    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._overdue: list[Call] = []  # sends that were given up, and may yet turn out to have worked
        self._renewed = time.monotonic()
        for url in Channel.objects.filter(enabled=True).values_list("url", flat=True):
            threading.Thread(target=channels.prepare, args=(url,), daemon=True).start()

    @property
    def busy(self) -> bool:
        return bool(self._calls)

    def turn(self, now: datetime | None = None) -> bool:
        """Record what has ended, escalate, and start what is due. Says whether there is more to do at once."""
        now = now or clock.now()
        self.record(now)
        return bool(escalate(now) + self.start(Message.objects.all(), now))

    def record(self, now: datetime) -> None:
        ended = [call for call in self._calls if call.answer.done() or time.monotonic() > call.deadline]
        unanswered = [call for call in ended if not (call.answer.done() or call.is_inquiry)]
        late = [call for call in self._overdue if call.answer.done()]
        renewing = bool(self._calls) and time.monotonic() - self._renewed > RENEW_EVERY_S
        if not (ended or late or renewing):
            return
        with writing():
            for call in (*ended, *(it for it in late if it.answer.exception() is None)):
                call.record(now)
            if renewing:
                under_way = Message.objects.filter(pk__in=[it.message.pk for it in self._calls], state=State.SENDING)
                under_way.update(due=now + delivery.LEASE)
                self._renewed = time.monotonic()
        self._calls = [call for call in self._calls if call not in ended]
        self._overdue = [call for call in self._overdue if call not in late] + unanswered

    def start(self, messages: QuerySet[Message], now: datetime) -> int:
        """Begin the calls for those of the messages that are due, as far as their queues have room."""
        due = messages.filter(due__lte=now).exclude(pk__in=[call.message.pk for call in self._calls])
        due = due.annotate(
            queue=Case(When(state=State.ACCEPTED, then=Value(INQUIRIES)), default="category", output_field=TextField()),
            priority=Case(
                When(state=State.ACCEPTED, then=Priority.ROUTINE.value), default="urgency", output_field=IntegerField()
            ),
        )
        under_way, count = Counter(call.queue for call in self._calls), 0
        for priority, channel, queue in sorted(set(due.values_list("priority", "channel", "queue")), key=itemgetter(0)):
            room = CALLS_AT_ONCE[Priority(priority)] - under_way[channel, queue]
            if room > 0:
                waiting = due.filter(priority=priority, channel=channel, queue=queue).order_by("attempts", "turn", "id")
                related = waiting.select_related("channel", "alert__person", "notice", "guardian__person", "user")
                count += self._begin(list(related[:room]), now)
        return count

    def _begin(self, messages: list[Message], now: datetime) -> int:
        with writing():
            claimed = [message for message in messages if delivery.claim(message, now)]
        for call in map(Call, claimed):
            self._calls.append(call)
            threading.Thread(target=call.run, name="sender", daemon=True).start()
        return len(messages)

    def close(self) -> None:
        """Wait for the calls that are under way, up to their deadline."""
        wait([call.answer for call in self._calls], channels.DEADLINE_S)
        self.record(clock.now())


def send_now(messages: Sequence[Message]) -> None:
    """Send these messages alone and follow them for a while, whether or not a server runs and takes some of them."""
    outbox, theirs = Outbox(), Message.objects.filter(pk__in=[it.pk for it in messages])
    deadline = time.monotonic() + TEST_AWAITED_S
    while theirs.filter(due__isnull=False).exclude(error="cap").exists() and time.monotonic() < deadline:
        outbox.start(theirs, clock.now())
        time.sleep(0.05)
        outbox.record(clock.now())
    outbox.close()
