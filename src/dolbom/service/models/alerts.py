"""Alerts, their history, and the outbox."""

from django.db import models
from django.utils import timezone

from dolbom.service.models.fields import Typed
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

    person = models.ForeignKey(Resident, models.CASCADE, db_index=False, related_name="alerts")
    kind = models.TextField()
    start = models.DateTimeField()
    end = models.DateTimeField(db_index=True)
    raised_at = models.DateTimeField(db_index=True)
    score = models.FloatField()
    reason = models.TextField()
    table = models.TextField(default="")
    key = models.TextField(null=True, unique=True)
    withdrawn = models.BooleanField(default=False)

    created = models.DateTimeField(default=timezone.now)
    state = models.TextField(choices=State, default=State.OPEN, db_index=True)
    verdict = models.TextField(choices=Verdict, default="")
    step = models.PositiveIntegerField(default=0)
    due = models.DateTimeField(null=True, db_index=True)
    called = models.ManyToManyField(User, related_name="called_to")
    """The staff whom escalation has reached, with or without a message."""

    class Meta:
        indexes = (models.Index(fields=("person", "end"), name="alerts_of_a_person"),)


class Change(models.Model):
    """`what` is the state that an alert entered, or `escalated`, `unreachable` or `withdrawn`."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="changes")
    at = models.DateTimeField(default=timezone.now)
    what = models.TextField()
    by = Typed(default="")
    note = Typed(default="")


class Channel(models.Model):
    """A way to send. Its URL holds a password, so it is never shown."""

    name = Typed(unique=True)
    url = models.TextField()
    enabled = models.BooleanField(default=True)


class Message(models.Model):
    """One with no alert is a test. While it is being sent, `due` is when another worker may take it over.

    A lower `urgency` goes first, and then a lower `turn`, so that one resident's many do not hold up another's.
    """

    class State(models.TextChoices):
        WAITING = "waiting"
        SENDING = "sending"
        SENT = "sent"
        FAILED = "failed"
        EXPIRED = "expired"
        CANCELLED = "cancelled"

    key = models.TextField(unique=True)
    alert = models.ForeignKey(Alert, models.CASCADE, null=True, related_name="messages")
    step = models.PositiveIntegerField(default=0)
    channel = models.ForeignKey(Channel, models.SET_NULL, null=True)
    guardian = models.ForeignKey(Guardian, models.SET_NULL, null=True)
    user = models.ForeignKey(User, models.SET_NULL, null=True)
    recipient = Typed(default="")
    address = Typed(default="")
    urgency = models.PositiveSmallIntegerField()
    turn = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now, db_index=True)
    expires = models.DateTimeField()
    state = models.TextField(choices=State, default=State.WAITING)
    due = models.DateTimeField(null=True, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    tried = models.DateTimeField(null=True)
    error = models.TextField(default="")

    class Meta:
        indexes = (models.Index(fields=("address", "tried"), name="messages_to_an_address"),)
