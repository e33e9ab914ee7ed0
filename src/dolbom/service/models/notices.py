"""Troubles of the whole centre, as opposed to one resident's alert."""

from django.db import models


class Notice(models.Model):
    """Staff are told of it once. `facts` are the values for its phrases."""

    class Kind(models.TextChoices):
        MASS_OUTAGE = "mass_outage"
        BROKER_DOWN = "broker_down"
        DISK_FULL = "disk_full"
        WRONG_CLOCK = "wrong_clock"  # the computer's clock disagrees with the server's time
        LONG_GAP = "long_gap"  # either the server was off for days, or the clock jumped while it was off

    kind = models.TextField(choices=Kind)
    opened = models.DateTimeField()
    closed = models.DateTimeField(null=True, db_index=True)
    facts = models.JSONField(default=dict)
