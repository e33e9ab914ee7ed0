"""Text that is safe to store."""

import hashlib
import re
from typing import TYPE_CHECKING, Any

from django.db import models

from dolbom.tables.problems import HIDDEN_NUMBER, REGISTRATION_NUMBER

UNSTORABLE, NUMBER = re.compile(r"[\x00\ud800-\udfff]"), re.compile(rf"(?<!\d){REGISTRATION_NUMBER}(?!\d)")


def tidy(text: str) -> str:
    """Without a resident registration number, or the characters that a database refuses."""
    return NUMBER.sub(HIDDEN_NUMBER, UNSTORABLE.sub("\ufffd", text))


def digest(secret: str) -> str:
    """Our secrets are long and random, so a quick hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


if TYPE_CHECKING:  # which knows the types of Django's own fields alone
    from django.db.models import TextField as Typed
else:

    class Typed(models.TextField):
        """What somebody typed."""

        def get_prep_value(self, value: Any) -> Any:
            return tidy(value) if isinstance(value, str) else super().get_prep_value(value)


__all__ = ["Typed", "digest", "tidy"]
