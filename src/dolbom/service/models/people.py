"""Residents, and what staff record about them."""

from django.db import models

from dolbom.service import clock
from dolbom.service.models.fields import Typed
from dolbom.service.models.imports import uncommitted_batches
from dolbom.service.models.staff import User


class Consent(models.Model):
    """One decision. The latest of each kind is copied to the resident."""

    class Kind(models.TextChoices):
        HEALTH = "health"
        LOCATION = "location"

    class State(models.TextChoices):
        GIVEN = "given"
        STATUTORY = "statutory"
        PAUSED = "paused"
        WITHDRAWN = "withdrawn"

    person = models.ForeignKey("Resident", models.CASCADE, related_name="consents")
    kind = models.TextField(choices=Kind)
    state = models.TextField(choices=State)
    given_by = Typed(default="")
    basis = Typed(default="")
    date = models.DateField()
    at = models.DateTimeField(default=clock.now)
    recorded_by = Typed()


class Resident(models.Model):
    """A row of `people`. `answers` is a JSON object of its further columns, kept as text to keep their order."""

    class Standing(models.TextChoices):
        ACTIVE = "active"
        MOVED = "moved"
        DIED = "died"

    person = Typed(primary_key=True)
    name = models.TextField(null=True)
    phone = models.TextField(null=True)
    address = models.TextField(null=True)
    nurse = models.TextField(null=True)
    age = models.FloatField(null=True)
    sex = models.TextField(null=True)
    region = models.TextField(null=True)
    lat = models.FloatField(null=True)
    lon = models.FloatField(null=True)
    living_radius_m = models.FloatField(null=True)
    related_types = models.TextField(null=True)
    status = models.TextField(null=True)
    status_date = models.DateField(null=True)
    reported = models.DateField(null=True)
    disease = models.TextField(null=True)
    answers = models.TextField(default="{}")

    carer = models.ForeignKey(User, models.SET_NULL, null=True, related_name="residents")
    """The account that `nurse` names."""
    standing = models.TextField(choices=Standing, default=Standing.ACTIVE)
    visit_days = models.PositiveIntegerField(null=True)
    added = models.DateField(default=clock.today)
    health = models.TextField(choices=Consent.State, default="")
    location = models.TextField(choices=Consent.State, default="")
    location_since = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name or self.person


class Guardian(models.Model):
    person = models.ForeignKey(Resident, models.CASCADE, related_name="guardians")
    name = Typed(default="")
    relation = Typed(default="")
    phone = Typed(default="")
    email = Typed(default="")


class Contact(models.Model):
    class Kind(models.TextChoices):
        CALL = "call"
        VISIT = "visit"
        NOTE = "note"

    person = models.ForeignKey(Resident, models.CASCADE, related_name="contacts")
    kind = models.TextField(choices=Kind)
    at = models.DateTimeField(default=clock.now, db_index=True)
    note = Typed(default="")
    by = Typed()


class Snooze(models.Model):
    """Items of a kind are left out `until` that day. With no day, the resident has declined the `programme`."""

    person = models.ForeignKey(Resident, models.CASCADE, related_name="snoozes")
    kind = models.TextField()
    programme = Typed(default="")
    until = models.DateField(null=True)
    by = Typed()
    at = models.DateTimeField(default=clock.now)


def current_row() -> models.Case:
    """A record's JSON as readers must see it, which is the previous one until its import has been committed."""
    return models.Case(models.When(batch__in=uncommitted_batches(), then="previous"), default="row")


class CurrentRecords(models.Manager["Record"]):
    def get_queryset(self) -> models.QuerySet["Record"]:
        return super().get_queryset().alias(current=current_row()).exclude(current="")


class Record(models.Model):
    """A row, as a JSON object, of any table that has no model of its own. `key` stands for what identifies it.

    A large import writes `row`, names its `batch`, and keeps the `previous` row until it is committed. A blank in
    either stands for no row. So read the JSON through `current_row`.
    """

    table = models.TextField()
    key = models.TextField()
    # With no constraint, since an import writes its rows before it commits the residents that came with them.
    person = models.ForeignKey(
        Resident, models.CASCADE, null=True, related_name="records", db_index=False, db_constraint=False
    )
    row = models.TextField()
    previous = models.TextField(default="")
    batch = models.BigIntegerField(null=True)

    objects = CurrentRecords()
    with_staged = models.Manager["Record"]()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("table", "key"), name="one_record_a_key"),)
        indexes = (
            models.Index(fields=("person", "table"), name="records_of_a_person"),
            models.Index(fields=("batch",), condition=models.Q(batch__isnull=False), name="records_of_a_batch"),
        )
