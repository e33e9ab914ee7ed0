"""Running every detector over one person's next fixes. A whole log is judged in the same way, from a blank state."""

from typing import NamedTuple

from dolbom.tracks.checkpoints import Checkpoint
from dolbom.tracks.crossings import find_outings
from dolbom.tracks.habits import learn_ranges
from dolbom.tracks.homes import split_into_days
from dolbom.tracks.marks import make_marks
from dolbom.tracks.nights import find_nights_out
from dolbom.tracks.state import NightEpisode, Outings, PatternEpisode
from dolbom.tracks.walker import Walker
from dolbom.tracks.windows import find_patterns
from dolbom.tracks.zones import Distances, Zone, measure_from_ranges, measure_from_zones


class Step(NamedTuple):
    """What was open at the old checkpoint or has begun since, and the checkpoint at the last fix."""

    checkpoint: Checkpoint
    outings: Outings
    patterns: list[PatternEpisode]
    nights: list[NightEpisode]
    distances: Distances | None  # of the new fixes, if there were any


def advance(old: Checkpoint, walker: Walker, zones: list[Zone]) -> Step:
    """Fixes up to the checkpoint are ignored. Raises `HomeMoved` if the range cannot be refitted without them."""
    walker = walker.after(old.last_fix)
    if not len(walker.micros):
        open_patterns = [old.patterns.episode] if old.patterns.episode else []
        open_nights = [old.nights.episode] if old.nights.episode else []
        return Step(old, old.outings.ongoing, open_patterns, open_nights, None)

    marks, mark_state = make_marks(old.marks, walker)
    days, day_state = split_into_days(old.days, marks, today=int(walker.local_hours[-1]) // 24)
    zone_state, range_state = old.zones, old.range
    if zones:
        distances, zone_state = measure_from_zones(old.zones, walker, zones)
    else:
        circles, range_state = learn_ranges(old.range, marks, days)
        distances = measure_from_ranges(walker, circles, days.finished_dates)
    outings, outing_state = find_outings(old.outings, walker, distances)
    patterns, pattern_state = find_patterns(old.patterns, marks)
    nights, night_state = find_nights_out(old.nights, marks, days)
    new = Checkpoint(
        time_zone=old.time_zone,
        zones_digest=old.zones_digest,
        first_fix=old.first_fix,
        last_fix=int(walker.micros[-1]),
        marks=mark_state,
        days=day_state,
        zones=zone_state,
        range=range_state,
        outings=outing_state,
        nights=night_state,
        patterns=pattern_state,
    )
    return Step(new, outings, patterns, nights, distances)
