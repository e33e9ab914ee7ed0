"""The worker's signs of life, its long jobs, and the briefs that they leave."""

from django.db import models

from dolbom.service import clock
from dolbom.service.models.alerts import Alert
from dolbom.service.models.people import Resident
from dolbom.service.models.staff import User


class Pulse(models.Model):
    name = models.TextField(primary_key=True)
    at = models.DateTimeField()

    def put(self) -> None:
        """Unlike `save`, two processes may do it at once."""
        Pulse.objects.bulk_create([self], update_conflicts=True, unique_fields=["name"], update_fields=["at"])


class Job(models.Model):
    """Work for a process of its own. `doing` is a phrase, and `problems` are sentences in each language."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.TextField()
    key = models.TextField(null=True, unique=True)
    arguments = models.JSONField(default=dict)
    user = models.ForeignKey(User, models.SET_NULL, null=True)
    created = models.DateTimeField(default=clock.now)
    state = models.TextField(choices=State, default=State.WAITING, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    seen = models.DateTimeField(null=True)
    doing = models.JSONField(null=True)
    share = models.FloatField(default=0)
    problems = models.JSONField(default=list)
    result = models.JSONField(null=True)


class Brief(models.Model):
    """The latest that is `ready` is in force. `sections` says of each what it found or why it did not run."""

    on = models.DateField()
    built = models.DateTimeField(default=clock.now)
    ready = models.BooleanField(default=False)
    sections = models.JSONField(default=list)


class Item(models.Model):
    brief = models.ForeignKey(Brief, models.CASCADE, related_name="items")
    rank = models.PositiveIntegerField()
    person = models.ForeignKey(Resident, models.CASCADE, null=True, related_name="items")
    alert = models.ForeignKey(Alert, models.CASCADE, null=True, related_name="items")
    place = models.TextField(null=True)
    region = models.TextField(null=True)
    name = models.TextField(null=True)
    """A place's. A resident's is looked up, so that it is never out of date."""
    programme = models.TextField(null=True)
    kind = models.TextField()
    urgency = models.TextField()
    reason = models.TextField()
    action = models.TextField()
