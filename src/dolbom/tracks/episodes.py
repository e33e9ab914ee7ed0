"""An episode as a row of the `findings` table."""

from typing import Any

import numpy as np

from dolbom.tables import encoded
from dolbom.tracks.homes import AT_HOME_M
from dolbom.tracks.patterns import PATTERNS
from dolbom.tracks.state import KNOWN, LAT, LON, Episode, NightEpisode, PatternEpisode
from dolbom.tracks.walker import as_datetime
from dolbom.words import phrase

Row = dict[str, Any]


def pattern_finding(person: str, episode: PatternEpisode, time_zone: str) -> Row:
    """Scored by the metres walked over the span that they were walked in."""
    pattern = PATTERNS[episode.votes.argmax()]
    facts = {"walked_m": round(episode.walked_m, -1), "span_m": round(episode.span_m, -1)}
    return _finding(person, episode, time_zone, episode.walked_m / episode.span_m, pattern, facts)


def night_finding(person: str, episode: NightEpisode, time_zone: str) -> Row:
    """Scored by the distance from home, in units of what still counts as home."""
    facts = {"far_m": round(episode.far_m, -1), "usual": episode.usual_days, "days": episode.earlier_days}
    return _finding(person, episode, time_zone, episode.far_m / AT_HOME_M, "odd_hour", facts)


def _finding(person: str, episode: Episode, time_zone: str, score: float, what: str, facts: dict[str, float]) -> Row:
    start = as_datetime(episode.start, time_zone)
    end = as_datetime(int(episode.last_mark[KNOWN]), time_zone)
    lat, lon = episode.last_mark[[LAT, LON]].round(5).tolist()
    said = phrase(f"reason.{what}", start=f"{start:%m-%d %H:%M}", end=f"{end:%H:%M}", lat=lat, lon=lon, **facts)
    return {
        "person": person,
        "kind": "wandering",
        "start": start,
        "end": end,
        "raised_at": as_datetime(episode.raised_at, time_zone),
        "score": float(np.round(score, 2)),
        "reason": encoded(said),
    }
