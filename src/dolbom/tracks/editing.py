"""The five actions of the paper's editor, replayed from a log."""

from bisect import bisect_left, bisect_right, insort

import numpy as np
import polars as pl

from dolbom.tables import Frame, InputError, Problem, note_count, read_together, tally
from dolbom.tables.order import by_person
from dolbom.tracks.cleaning import TRACKS, cleaning
from dolbom.words import phrase

C = pl.col


def edit(tracks: Frame, log: Frame) -> pl.DataFrame:
    """The tracks after each action of the log in turn. An action names the fix that was selected by its time.

    Fixes with no `track` column are first cut into tracks at their gaps.
    """
    tables = read_together(fixes=tracks, edits=log)
    edited = replay(tables["fixes"], tables["edits"])
    note_count("note.edited", len(tables["fixes"]) - len(edited), total=len(tables["fixes"]))
    return edited


def as_tracks(fixes: pl.DataFrame) -> pl.DataFrame:
    """Ordered fixes, numbered by track across all people."""
    if "track" not in fixes:
        fixes = cleaning(fixes, steps=["time"]).tracks
    if "dropped_by" in fixes:
        fixes = fixes.filter(C("dropped_by").is_null())
    ordered = fixes.select(TRACKS).sort("person", "time", "track", "lat", "lon")
    return ordered.with_columns(track=pl.struct("person", "track").rle_id().cast(pl.Int64))


def replay(fixes: pl.DataFrame, log: pl.DataFrame) -> pl.DataFrame:
    table, people, bounds = by_person(as_tracks(fixes))
    spans = dict(zip(people, bounds.tolist(), strict=True))
    micros, track = table["time"].dt.epoch().to_numpy(), table["track"].to_numpy()
    keep, opens = np.ones(len(table), bool), np.flatnonzero(np.r_[True, np.diff(track) != 0, True]).tolist()
    problems = []
    actions = log.select("person", "action", "time", micro=C("time").dt.epoch()).sort("person", maintain_order=True)
    for person, action, time, micro in actions.rows():
        low, high = spans.get(person, (0, 0))
        first, stop = low + np.searchsorted(micros[low:high], [micro, micro + 1])
        if first == stop:
            problems.append(Problem(phrase("bad.no_such_fix", person=person, time=time.isoformat()), "--log"))
            continue
        begins, ends = opens[bisect_right(opens, first) - 1], opens[bisect_left(opens, stop)]
        if action == "split":
            insort(opens, first)
        else:
            back, on = action in ("delete_before", "delete_set"), action in ("delete_after", "delete_set")
            keep[begins if back else first : ends if on else stop] = False
    tally(_refuse, problems=problems)
    edited = table.with_columns(track=np.searchsorted(opens, np.arange(len(table)), "right")).filter(keep)
    return edited.with_columns(C("track").rle_id().over("person").cast(pl.Int64))


def _refuse(problems: list[Problem]) -> None:
    if problems:
        raise InputError(problems)
