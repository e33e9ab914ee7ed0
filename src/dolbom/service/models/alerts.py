"""Alerts, their history, and the outbox."""

from django.db import models

from dolbom.kinds import KINDS, Handling, Priority, Urgency
from dolbom.service import clock
from dolbom.service.models.fields import Typed
from dolbom.service.models.logs import Device
from dolbom.service.models.notices import Notice
from dolbom.service.models.people import Guardian, Resident
from dolbom.service.models.staff import User


class Alert(models.Model):
    """A finding and what became of it. They are one row, so neither can exist without the other.

    A finding is from the log `table`, or else has a `key` that keeps it single. One that later data does not bear
    out is `withdrawn`. Escalation takes its next `step` when it is `due`.
    """

    class State(models.TextChoices):
        OPEN = "open"
        ACKNOWLEDGED = "acknowledged"
        RESOLVED = "resolved"

    class Verdict(models.TextChoices):
        REAL = "real"
        FALSE = "false"
        # Nobody was asked: it was over long before it was found, or the resident was away or had left.
        PAST = "past"
        AWAY = "away"
        # The device came back, so there was nothing left to do.
        ENDED = "ended"
        # Staff had asked for a test press.
        TEST = "test"

    person = models.ForeignKey(Resident, models.CASCADE, db_index=False, related_name="alerts")
    kind = models.TextField()
    start = models.DateTimeField()
    end = models.DateTimeField(db_index=True)
    raised_at = models.DateTimeField(db_index=True)
    score = models.FloatField()
    reason = models.TextField()
    ongoing = models.BooleanField(null=True)
    """Whether they are still outside, motionless or unheard. None for a kind that happens at one moment."""
    cause = models.TextField(null=True)
    table = models.TextField(default="")
    key = models.TextField(null=True, unique=True)
    withdrawn = models.BooleanField(default=False)

    # The device, and the sensor behind its hub, that raised an alarm or fell silent.
    device = models.ForeignKey(Device, models.SET_NULL, null=True, related_name="alerts")
    sensor = Typed(default="")
    # The position that came with an alarm.
    lat = models.FloatField(null=True)
    lon = models.FloatField(null=True)
    accuracy_m = models.FloatField(null=True)
    located_at = models.DateTimeField(null=True)

    priority = models.PositiveSmallIntegerField(default=Priority.ROUTINE.value)
    """Its kind's, unless it was over long before it was found."""
    created = models.DateTimeField(default=clock.now)
    state = models.TextField(choices=State, default=State.OPEN, db_index=True)
    verdict = models.TextField(choices=Verdict, default="")
    step = models.PositiveIntegerField(default=0)
    due = models.DateTimeField(null=True, db_index=True)
    called = models.ManyToManyField(User, related_name="called_to")
    """The staff whom escalation has reached, with or without a message."""

    class Meta:
        indexes = (models.Index(fields=("person", "end"), name="alerts_of_a_person"),)

    @property
    def handling(self) -> Handling:
        return KINDS[self.kind].handling(ongoing=self.ongoing, cause=self.cause)

    @property
    def urgency(self) -> Urgency:
        return KINDS[self.kind].urgency(ongoing=self.ongoing, cause=self.cause, lasted=self.end - self.start)


class Change(models.Model):
    """`what` is the state that an alert entered, or `escalated`, `unreachable` or `withdrawn`."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="changes")
    at = models.DateTimeField(default=clock.now)
    what = models.TextField()
    by = Typed(default="")
    note = Typed(default="")


class Channel(models.Model):
    """A way to send. Its URL holds a password, so it is never shown."""

    name = Typed(unique=True)
    url = models.TextField()
    enabled = models.BooleanField(default=True)


class Message(models.Model):
    """One text to one address, about an alert or a notice. With neither, it is a test.

    `due` is when it is next sent or its delivery is next asked about, or, while it is being sent, when another worker
    may take it over. `urgency` is its alert's priority. Each `category` has its own queue and hourly cap, and within
    one a lower `turn` goes first, so that one resident's many do not hold up another's.
    """

    class State(models.TextChoices):
        WAITING = "waiting"
        SENDING = "sending"
        ACCEPTED = "accepted"  # the gateway has it, and has not yet reported its delivery
        SENT = "sent"
        FAILED = "failed"
        EXPIRED = "expired"
        CANCELLED = "cancelled"

    key = models.TextField(unique=True)
    alert = models.ForeignKey(Alert, models.CASCADE, null=True, related_name="messages")
    notice = models.ForeignKey(Notice, models.CASCADE, null=True, related_name="messages")
    step = models.PositiveIntegerField(default=0)
    channel = models.ForeignKey(Channel, models.SET_NULL, null=True)
    guardian = models.ForeignKey(Guardian, models.SET_NULL, null=True)
    user = models.ForeignKey(User, models.SET_NULL, null=True)
    recipient = Typed(default="")
    address = Typed(default="")
    urgency = models.PositiveSmallIntegerField()
    category = models.TextField(default="")
    turn = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(default=clock.now, db_index=True)
    expires = models.DateTimeField()
    state = models.TextField(choices=State, default=State.WAITING)
    due = models.DateTimeField(null=True, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    tried = models.DateTimeField(null=True)
    error = models.TextField(default="")
    receipt = models.TextField(default="")

    class Meta:
        indexes = (models.Index(fields=("address", "tried"), name="messages_to_an_address"),)

    @property
    def is_test(self) -> bool:
        return self.alert_id is None and self.notice_id is None
