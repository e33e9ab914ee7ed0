"""Where the resident is, for whoever an alert was sent to."""

import math
from datetime import datetime
from typing import Any, NamedTuple

from dolbom import geo
from dolbom.kinds import KINDS
from dolbom.report.tracks import zone_outlines
from dolbom.service import logbook
from dolbom.service.models import Alert, Resident
from dolbom.service.registry import consent, records
from dolbom.words import Phrase, phrase

POINTS = ("north", "north_east", "east", "south_east", "south", "south_west", "west", "north_west")


class Whereabouts(NamedTuple):
    time: datetime
    lat: float
    lon: float
    accuracy_m: float | None
    from_home: Phrase | None


def _may_show(alert: Alert) -> bool:
    return alert.state != Alert.State.RESOLVED and consent.allows(alert.person, "fixes")


def of_the_alarm(alert: Alert) -> Whereabouts | None:
    """The position that came with an alarm, until it is resolved and while consent to location is in force."""
    if alert.located_at is None or alert.lat is None or alert.lon is None or not _may_show(alert):
        return None
    return _placed(alert.person, alert.located_at, alert.lat, alert.lon, alert.accuracy_m)


def latest(alert: Alert) -> Whereabouts | None:
    """The last position since the alert began, for the kinds that show one, or else the alarm's own."""
    own = of_the_alarm(alert)
    if not (KINDS[alert.kind].shows_position and _may_show(alert)):
        return own
    fixes = logbook.read("fixes", [alert.person_id], since=alert.start)
    if fixes.is_empty() or (own and fixes["time"][-1] <= own.time):
        return own
    return _placed(alert.person, *fixes["time", "lat", "lon", "accuracy_m"].row(-1))


def drawing(alert: Alert, where: Whereabouts) -> dict[str, Any]:
    """What the map shows."""
    zones = [it for own in zone_outlines(records.stored("zones", [alert.person_id])).values() for it in own]
    return {"at": (where.lat, where.lon), "accuracy": where.accuracy_m, "zones": zones}


def _placed(person: Resident, time: datetime, lat: float, lon: float, accuracy_m: float | None) -> Whereabouts:
    from_home = None
    if person.lat is not None and person.lon is not None:
        metres = geo.distance_m(geo.in_space(lat, lon), geo.in_space(person.lat, person.lon)).item()
        turn = math.atan2((lon - person.lon) * math.cos(math.radians(person.lat)), lat - person.lat)
        point = phrase(f"compass.{POINTS[round(turn / math.tau * len(POINTS))]}")
        from_home = phrase("link.from_home", metres=round(metres, -1), point=point)
    return Whereabouts(time, lat, lon, accuracy_m, from_home)
