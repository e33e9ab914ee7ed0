"""Devices, what they sent, and how far it has been judged."""

from django.db import models

from dolbom.service import clock
from dolbom.service.models.fields import Typed
from dolbom.service.models.imports import uncommitted_batches
from dolbom.service.models.notices import Notice
from dolbom.service.models.people import Resident


class Device(models.Model):
    """It posts with the secret behind `digest`, or publishes at or under `topic`.

    `fault` says why the last `unusable` message was so.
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
    added = models.DateTimeField(default=clock.now)
    revoked = models.DateTimeField(null=True)
    heard = models.DateTimeField(null=True)
    battery = models.FloatField(null=True)
    unusable = models.PositiveBigIntegerField(default=0)
    fault = models.TextField(default="")
    unread_message = Typed(default="")
    """The start of the last message that could not be interpreted, for whoever sets the device up."""
    unread_at = models.DateTimeField(null=True)
    at_qos_0 = models.BooleanField(default=False)
    """Its last MQTT report was sent at QoS 0, so the broker does not make sure that it arrives."""
    test_until = models.DateTimeField(null=True)
    """Staff expect a test press of its SOS button before then."""


class Sensor(models.Model):
    """One Zigbee device behind a hub. `state` is what tells its next message from a repeat of the last."""

    device = models.ForeignKey(Device, models.CASCADE, db_index=False, related_name="sensors")
    name = Typed()
    role = models.TextField(default="")
    """What its hub or its own messages say that it is."""
    marked_sos = models.BooleanField(default=False)
    """Staff have said that any press of it is an SOS."""
    state = models.JSONField(default=dict)
    heard = models.DateTimeField(null=True)
    pressed = models.DateTimeField(null=True)
    understood = models.BooleanField(default=True)
    battery = models.FloatField(null=True)
    battery_low_since = models.DateTimeField(null=True)
    offline_since = models.DateTimeField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("device", "name"), name="one_sensor_a_name"),)


class EarlyRows(models.Model):
    """A message's rows that are dated days ahead. They are held in case it is the server's clock that is wrong."""

    person = models.ForeignKey(Resident, models.CASCADE, related_name="early_rows")
    table = models.TextField()
    device = models.ForeignKey(Device, models.CASCADE)
    received = models.DateTimeField()
    first = models.DateTimeField()
    last = models.DateTimeField()
    count = models.PositiveIntegerField()
    rows = models.TextField()


class Parcel(models.Model):
    """One message's rows of a log, as lines of JSON. One with no rows only says that a file brought some."""

    person = models.ForeignKey(Resident, models.CASCADE, db_index=False, related_name="parcels")
    table = models.TextField()
    device = models.ForeignKey(Device, models.DO_NOTHING, null=True, db_index=False, db_constraint=False)
    received = models.DateTimeField(default=clock.now)
    first = models.DateTimeField()
    last = models.DateTimeField()
    count = models.PositiveIntegerField(default=0)
    judged = models.BooleanField(default=False)
    rows = models.TextField(default="")
    complete_until = models.DateTimeField(null=True)
    """For a file, up to when it tells all that happened, which may be after this person's last row."""

    class Meta:
        indexes = (
            models.Index(fields=("person", "table"), name="parcels_of_a_log"),
            models.Index(fields=("table", "id"), condition=models.Q(judged=False), name="parcels_to_judge"),
        )


class CurrentVolumes(models.Manager["Volume"]):
    def get_queryset(self) -> models.QuerySet["Volume"]:
        # By their ids, since SQLite would read through each volume's rows to get at its batch.
        staged = super().get_queryset().filter(batch__in=uncommitted_batches())
        return super().get_queryset().exclude(pk__in=staged.values("pk"))


class Volume(models.Model):
    """A stretch of one person's log as Parquet, with rows on so many `days`. It is hidden while its `batch` is."""

    # With no constraint, since an import writes its rows before it commits the residents that came with them.
    person = models.ForeignKey(Resident, models.CASCADE, db_index=False, db_constraint=False, related_name="volumes")
    table = models.TextField()
    written = models.DateTimeField(default=clock.now)
    first = models.DateTimeField()
    last = models.DateTimeField()
    count = models.PositiveIntegerField()
    days = models.PositiveIntegerField()
    rows = models.BinaryField()
    batch = models.BigIntegerField(null=True)

    objects = CurrentVolumes()
    with_staged = models.Manager["Volume"]()

    class Meta:
        indexes = (
            models.Index(fields=("person", "table", "last"), name="volumes_of_a_log"),
            models.Index(fields=("batch",), condition=models.Q(batch__isnull=False), name="volumes_of_a_batch"),
        )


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
    complete_until = models.DateTimeField(null=True)
    """Up to when the last file that brought rows told all that happened."""
    moved = models.DateTimeField(null=True)
    """A home's last movement."""
    overdue = models.DateTimeField(null=True)
    """When a home's next row will be so late that it may be in an outage. `overdue_weight` says how likely that is."""
    overdue_weight = models.FloatField(default=0)
    usual_activity = models.JSONField(default=dict)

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
        MASS = "mass"  # many fell silent together. For devices, as opposed to files, the `notice` tells of them all
        AWAY = "away"

    person = models.ForeignKey(Resident, models.CASCADE, null=True, related_name="outages")
    cause = models.TextField(choices=Cause)
    start = models.DateTimeField()
    end = models.DateTimeField(null=True)
    device = models.ForeignKey(Device, models.CASCADE, null=True, related_name="outages")
    notice = models.ForeignKey(Notice, models.CASCADE, null=True, related_name="outages")
    confirmed = models.BooleanField(default=True)
    """False where the server seems to have been off, until something shows that the clock did not jump instead."""
