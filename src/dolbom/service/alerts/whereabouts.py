"""Where the resident is, for whoever holds an alert's link."""

import math
from datetime import datetime
from typing import Any, NamedTuple

from dolbom import geo
from dolbom.report.tracks import zone_outlines
from dolbom.service import logbook
from dolbom.service.models import Alert
from dolbom.service.registry import consent, records
from dolbom.words import Phrase, phrase

OUTDOORS = ("left_zone", "wandering")
POINTS = ("north", "north_east", "east", "south_east", "south", "south_west", "west", "north_west")


class Whereabouts(NamedTuple):
    time: datetime
    lat: float
    lon: float
    accuracy_m: float | None
    from_home: Phrase | None
    zones: list[dict[str, Any]]


def latest(alert: Alert) -> Whereabouts | None:
    """Only for an outing that is not resolved, while the resident's consent to location is in force."""
    person = alert.person
    if alert.kind not in OUTDOORS or alert.state == Alert.State.RESOLVED or not consent.allows(person, "fixes"):
        return None
    fixes = logbook.read("fixes", [person.pk], since=alert.start)
    if fixes.is_empty():
        return None
    fix, from_home = fixes.row(-1, named=True), None
    if person.lat is not None and person.lon is not None:
        metres = geo.distance_m(geo.in_space(fix["lat"], fix["lon"]), geo.in_space(person.lat, person.lon)).item()
        turn = math.atan2((fix["lon"] - person.lon) * math.cos(math.radians(person.lat)), fix["lat"] - person.lat)
        point = phrase(f"compass.{POINTS[round(turn / math.tau * len(POINTS))]}")
        from_home = phrase("link.from_home", metres=round(metres, -1), point=point)
    zones = [it for own in zone_outlines(records.stored("zones", [person.pk])).values() for it in own]
    return Whereabouts(fix["time"], fix["lat"], fix["lon"], fix["accuracy_m"], from_home, zones)
