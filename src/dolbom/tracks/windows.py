"""Sliding a short and a long window over the marks, and joining the patterns found in them into episodes."""

from typing import NamedTuple

import numpy as np

from dolbom.compiling import compiled
from dolbom.geo import Floats
from dolbom.tables.order import Ints
from dolbom.tracks import patterns
from dolbom.tracks.marks import EVERY_S, between
from dolbom.tracks.state import KNOWN, PatternEpisode, PatternState, T, WindowState

LONG = 3  # the long window, for laps of a block and pacing along a street, is this many times the short one
SAME_PATTERN_S = 20 * 60  # patterns that end no further apart are one episode


class Hit(NamedTuple):
    """A window that holds a pattern, by the rows of its marks."""

    first: int
    last: int
    pattern: int
    span_m: float


def find_patterns(state: PatternState, new_marks: Floats) -> tuple[list[PatternEpisode], PatternState]:
    """The episodes among these marks, after the one that `state` has open."""
    episodes = [state.episode] if state.episode else []
    if not len(new_marks):
        return episodes, state
    marks = np.concatenate([state.marks, new_marks])
    known = marks[:, KNOWN].astype(np.int64)
    short_hits, short = _slide(state.short, marks, known, scale=1)
    long_hits, long = _slide(state.long, marks, known, scale=LONG)

    for hit in sorted([*short_hits, *long_hits], key=lambda it: it.last):
        if episodes and marks[hit.last, T] - episodes[-1].last_mark[T] <= SAME_PATTERN_S:
            episodes[-1] = _extended(episodes[-1], hit, marks, known)
        else:
            episodes.append(_extended(_begun(hit, marks), hit, marks, known))

    still_open = bool(episodes) and marks[-1, T] - episodes[-1].last_mark[T] <= SAME_PATTERN_S
    episode = episodes[-1] if still_open else None
    needed_from = min(short.start, long.start)
    if episode:
        needed_from = min(needed_from, int(episode.last_mark[KNOWN]))
    return episodes, PatternState(marks[known.searchsorted(needed_from) :].copy(), short, long, episode)


def _slide(state: WindowState, marks: Floats, known: Ints, scale: int) -> tuple[list[Hit], WindowState]:
    """Move one window to the last of the marks. The long one is judged on fewer of them."""
    seen = len(state.walked_m)
    start = int(known.searchsorted(state.start)) if seen else 0
    rows = np.arange(start, len(marks)) if scale == 1 else thinned(marks, start, scale * EVERY_S)
    walked_m = np.zeros(len(rows))
    walked_m[:seen] = state.walked_m
    jitter_m = np.zeros(len(rows))
    jitter_m[:seen] = state.jitter_m
    found, first, resting_s, found_s = patterns.find(
        marks.take(rows, axis=0), scale, walked_m, jitter_m, seen, state.resting_s, state.found_s
    )
    hits = [Hit(rows[int(low)], rows[int(high)], int(pattern), span) for low, high, pattern, span in found.tolist()]
    moved = WindowState(int(known[rows[first]]), walked_m[first:].copy(), jitter_m[first:].copy(), resting_s, found_s)
    return hits, moved


def _begun(hit: Hit, marks: Floats) -> PatternEpisode:
    """An episode that stands at the start of the hit's window, with nothing walked yet."""
    return PatternEpisode(
        start=int(marks[hit.first, KNOWN]),
        raised_at=int(marks[hit.last, KNOWN]),
        last_mark=marks[hit.first],
        walked_m=0.0,
        span_m=0.0,
        votes=np.zeros(len(patterns.PATTERNS), np.int64),
    )


def _extended(episode: PatternEpisode, hit: Hit, marks: Floats, known: Ints) -> PatternEpisode:
    reached = int(known.searchsorted(int(episode.last_mark[KNOWN])))
    votes = episode.votes.copy()
    votes[hit.pattern] += 1
    return PatternEpisode(
        start=episode.start,
        raised_at=episode.raised_at,
        last_mark=marks[hit.last].copy(),
        walked_m=walked_on(marks, reached, hit.last, episode.walked_m),
        span_m=max(episode.span_m, hit.span_m),
        votes=votes,
    )


@compiled
def thinned(marks: Floats, start: int, every_s: int) -> Ints:
    """The rows from `start` on that are the first in their period of `every_s`."""
    rows = np.empty(len(marks) - start, np.int64)
    count = 0
    previous = -np.inf
    for i in range(start, len(marks)):
        period = marks[i, T] // every_s
        if period != previous:
            rows[count] = i
            count += 1
        previous = period
    return rows[:count]


@compiled
def walked_on(marks: Floats, first: int, last: int, walked_m: float) -> float:
    """`walked_m` plus the steps from mark `first` to mark `last`."""
    for i in range(first, last):
        walked_m += between(marks, i, i + 1)
    return walked_m
