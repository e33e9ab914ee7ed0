"""Large imports, whose rows are written a few at a time and all become visible at once."""

import secrets

from django.db import models


def _random_id() -> int:
    """Stored rows keep the id of a batch that is long gone, so no id may ever be given again, even after a restore."""
    return secrets.randbits(62)


class ImportBatch(models.Model):
    """The rows that name it are hidden until it is `committed`. It is deleted once what it replaced has been."""

    id = models.BigIntegerField(primary_key=True, default=_random_id)
    committed = models.BooleanField(default=False)


def uncommitted_batches() -> models.QuerySet[ImportBatch]:
    return ImportBatch.objects.filter(committed=False)
