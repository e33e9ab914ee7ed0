"""Whether the server is doing its work."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Min
from django.utils import timezone

from dolbom.service.config import config
from dolbom.service.models import Outage, Parcel, Pulse

# The detector compiles its kernels on its first start, and a province's backlog takes a while.
FRESH = {"server": timedelta(seconds=30), "detector": timedelta(minutes=5), "broker": timedelta(seconds=30)}
WORKER = ("server", "detector")


@dataclass(frozen=True)
class Health:
    """`stale` names the parts whose last sign of life is too old."""

    stale: list[str]

    @property
    def working(self) -> bool:
        return not set(self.stale) & set(WORKER)


def now() -> Health:
    beats: dict[str, datetime] = dict(Pulse.objects.values_list("name", "at"))
    watched, moment = [*WORKER, *["broker"] * bool(config().mqtt_url)], timezone.now()
    stale = [name for name in watched if name not in beats or moment - beats[name] > FRESH[name]]
    # No silence is an alert meanwhile, so nothing else would tell of it.
    cut = Outage.objects.filter(person=None, cause=Outage.Cause.NETWORK, end__gt=moment).exists()
    return Health(stale + ["network"] * cut)


def backlog() -> timedelta:
    """How long the oldest rows have waited to be judged."""
    oldest = Parcel.objects.filter(judged=False).aggregate(oldest=Min("received"))["oldest"]
    return timezone.now() - oldest if oldest else timedelta(0)


def silent_for(part: str) -> timedelta:
    return timezone.now() - Pulse.objects.get(name=part).at
