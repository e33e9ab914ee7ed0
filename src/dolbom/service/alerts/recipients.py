"""The staff whom an alert or a notice goes to, and their addresses."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from dolbom.service.access import ADMIN, active_carers
from dolbom.service.alerts import channels
from dolbom.service.models import Channel, Guardian, User

# None stands for the shared channels, which reach nobody in particular.
Recipient = Guardian | User | None


def admins() -> list[User]:
    return list(active_carers().filter(role=ADMIN))


def nurses_of(person: str, now: datetime) -> list[User]:
    """The resident's own nurse, and whoever covers for that nurse today."""
    today = timezone.localdate(now)
    covering = Q(covering__nurse__residents=person, covering__start__lte=today, covering__end__gte=today)
    return [*active_carers().filter(residents=person), *active_carers().distinct().filter(covering)]


def on_duty(enabled: list[Channel], now: datetime) -> list[User]:
    """Those on the roster, and the admins too if no channel reaches any of those."""
    rostered = list(active_carers().distinct().filter(duties__start__lte=now, duties__end__gt=now))
    return rostered if any(addresses(rostered, enabled)) else rostered + admins()


def addresses(recipients: Iterable[Recipient], enabled: list[Channel]) -> Iterator[tuple[Channel, Recipient, str]]:
    """Each way to reach them. Two people with one phone get one message."""
    seen = set()
    for recipient in recipients:
        for channel in enabled:
            address = channels.address(channel, recipient)
            if address is not None and (channel.pk, address) not in seen:
                seen.add((channel.pk, address))
                yield channel, recipient, address
