"""Whether the server is doing its work."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Min

from dolbom.service import clock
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

    @property
    def healthy(self) -> bool:
        return self.working and not clock.system_error()


def now() -> Health:
    beats: dict[str, datetime] = dict(Pulse.objects.values_list("name", "at"))
    watched, moment = [*WORKER, *["broker"] * bool(config().mqtt_url)], clock.now()
    # A sign of life from the future is none: the clock has been put back since.
    stale = [name for name in watched if name not in beats or abs(moment - beats[name]) > FRESH[name]]
    # No silence is an alert meanwhile, so nothing else would tell of it.
    cut = Outage.objects.filter(person=None, cause=Outage.Cause.NETWORK, end__gt=moment).exists()
    return Health(stale + ["network"] * cut)


def backlog() -> timedelta:
    """How long the oldest rows have waited to be judged."""
    oldest = Parcel.objects.filter(judged=False).aggregate(oldest=Min("received"))["oldest"]
    return clock.now() - oldest if oldest else timedelta(0)


def silent_for(part: str) -> timedelta:
    last = Pulse.objects.filter(name=part).first()
    return clock.now() - last.at if last else timedelta.max
