"""Devices, what they sent, and how far it has been judged."""

from django.db import models
from django.utils import timezone

from dolbom.service.models.fields import Typed
from dolbom.service.models.people import Resident


class Device(models.Model):
    """It posts with the secret behind `digest`, or publishes at or under `topic`.

    `memory` holds the last state of each Zigbee sensor, and `fault` why the last `unusable` message was so.
    """

    class Kind(models.TextChoices):
        ANY = "any"
        PHONE = "phone"
        HOME = "home"
        BAND = "band"

    person = models.ForeignKey(Resident, models.CASCADE, related_name="devices")
    kind = models.TextField(choices=Kind, default=Kind.ANY)
    name = Typed(default="")
    digest = models.TextField(unique=True)
    topic = models.TextField(null=True, unique=True)
    added = models.DateTimeField(default=timezone.now)
    revoked = models.DateTimeField(null=True)
    heard = models.DateTimeField(null=True)
    battery = models.FloatField(null=True)
    unusable = models.PositiveBigIntegerField(default=0)
    fault = models.TextField(default="")
    memory = models.JSONField(default=dict)


class Parcel(models.Model):
    """One message's rows of a log, as lines of JSON. One with no rows only says that a file brought some."""

    person = models.ForeignKey(Resident, models.CASCADE, db_index=False, related_name="parcels")
    table = models.TextField()
    device = models.ForeignKey(Device, models.DO_NOTHING, null=True, db_index=False, db_constraint=False)
    received = models.DateTimeField(default=timezone.now)
    first = models.DateTimeField()
    last = models.DateTimeField()
    count = models.PositiveIntegerField(default=0)
    judged = models.BooleanField(default=False)
    rows = models.TextField(default="")

    class Meta:
        indexes = (
            models.Index(fields=("person", "table"), name="parcels_of_a_log"),
            models.Index(fields=("table", "id"), condition=models.Q(judged=False), name="parcels_to_judge"),
        )


class Volume(models.Model):
    """A stretch of one person's log as Parquet, with rows on so many `days`."""

    person = models.ForeignKey(Resident, models.CASCADE, db_index=False, related_name="volumes")
    table = models.TextField()
    written = models.DateTimeField(default=timezone.now)
    first = models.DateTimeField()
    last = models.DateTimeField()
    count = models.PositiveIntegerField()
    days = models.PositiveIntegerField()
    rows = models.BinaryField()

    class Meta:
        indexes = (models.Index(fields=("person", "table", "last"), name="volumes_of_a_log"),)


class Watch(models.Model):
    """One person's log has been judged `until` then, and is next `due` even if nothing arrives.

    Its `last` row `arrived` from `device`; both are blank for files. A verdict is stored only if `turn` is as it was
    when the work began. `attempts` counts beginnings with no end.
    """

    person = models.ForeignKey(Resident, models.CASCADE, db_index=False, related_name="watches")
    table = models.TextField()
    until = models.DateTimeField(null=True)
    due = models.DateTimeField(null=True)
    last = models.DateTimeField(null=True)
    arrived = models.DateTimeField(null=True)
    device = models.ForeignKey(Device, models.SET_NULL, null=True)
    turn = models.PositiveBigIntegerField(default=0)
    attempts = models.PositiveIntegerField(default=0)
    problem = models.TextField(default="")
    profile = models.BinaryField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("person", "table"), name="one_watch_a_log"),)
        indexes = (models.Index(fields=("table", "due"), name="watches_due"),)


class Outage(models.Model):
    """A time in which silence says nothing of the resident, or of anyone if there is no `person`."""

    class Cause(models.TextChoices):
        SERVER = "server"
        BROKER = "broker"
        NETWORK = "network"
        HUB = "hub"
        AWAY = "away"

    person = models.ForeignKey(Resident, models.CASCADE, null=True, related_name="outages")
    cause = models.TextField(choices=Cause)
    start = models.DateTimeField()
    end = models.DateTimeField(null=True)
