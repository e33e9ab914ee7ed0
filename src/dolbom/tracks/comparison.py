"""Orders of steps side by side, by what they leave and by the edits that a person would still have to make."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from dolbom import geo
from dolbom.spreading import spread
from dolbom.tables import TABLES, Frame, read, refuse
from dolbom.tracks.chain import BASIC
from dolbom.tracks.cleaning import METHODS, cleaning
from dolbom.tracks.editing import as_tracks, replay
from dolbom.tracks.settings import Settings
from dolbom.words import phrase

C = pl.col
ACTIONS = [str(action) for action in TABLES["edits"].by_name["action"].choices]
CLUSTERING = ("", "dbscan:none", "dbscan:30s", "dbscan", "seq-dbscan:none", "seq-dbscan:30s", "seq-dbscan")
ORDERS = ("robust", *(",".join(filter(None, (*BASIC, step, "angle"))) for step in CLUSTERING))
ON_PATH_M = 20


def compare(
    fixes: Frame,
    orders: Sequence[str] = ORDERS,
    *,
    log: Frame | None = None,
    reference: Frame | None = None,
    settings: Settings | None = None,
) -> pl.DataFrame:
    """A row for each order, which is a method or steps joined by commas, with the fixes and tracks that it leaves.

    Given a `log` of edits that made `fixes` right, or a `reference` track, it also counts the edits still needed, the
    fixes that they would delete, and the `good_fixes` left after them.
    """
    if log is not None and reference is not None:
        refuse(phrase("bad.log_or_reference"))
    table = read(fixes, "fixes")
    right = None if log is None else replay(table, read(log, "edits"))
    if reference is not None:
        right = as_tracks(_same_people(read(reference, "fixes"), table))
    return pl.DataFrame(list(spread(partial(_row, table, right, reference is None, settings), orders)))


def _row(
    table: pl.DataFrame, right: pl.DataFrame | None, logged: bool, settings: Settings | None, order: str
) -> dict[str, object]:
    steps = None if order in METHODS else [step.strip() for step in order.split(",")]
    done = cleaning(table, method=order if steps is None else "robust", steps=steps, settings=settings)
    fixed_at = done.kept.sort("person", "time").collect()["time"]  # the point that leaves a stay is timed anew
    tracks = done.tracks.with_columns(track=pl.struct("person", "track").rle_id(), fixed_at=fixed_at)
    at = geo.in_space(tracks["lat"], tracks["lon"])
    length = geo.distance_m(at[1:], at[:-1])[np.diff(tracks["track"].to_numpy()) == 0].sum()
    row = {"order": order, "fixes": len(tracks), "tracks": tracks["track"].n_unique(), "km": round(length / 1e3, 2)}
    if right is not None:
        row |= _edits(_kept_in(tracks, right) if logged else _along(tracks, right))
    return row


def _same_people(reference: pl.DataFrame, fixes: pl.DataFrame) -> pl.DataFrame:
    """Two files of one person each are often named differently."""
    ours, theirs = (set(table["person"].unique()) for table in (fixes, reference))
    if len(ours) == len(theirs) == 1:
        reference = reference.with_columns(person=pl.lit(*ours))
    elif not ours & theirs:
        refuse(phrase("bad.other_people"), "--reference")
    return reference.with_columns(C("time").cast(fixes["time"].dtype))


def _kept_in(tracks: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Each fix with the `right` track that it is in, if the log kept it."""
    kept = right.select("person", fixed_at="time", right="track").unique(["person", "fixed_at"], keep="first")
    return tracks.join(kept, ["person", "fixed_at"], how="left", maintain_order="left")


def _along(tracks: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Each fix with the `right` track that was near it at that time, if any."""
    parts, references = [tracks.clear().with_columns(right=0)], right.partition_by("person", as_dict=True)
    for person, ours in tracks.partition_by("person", as_dict=True).items():
        if (theirs := references.get(person)) is None:
            parts.append(ours)
            continue
        when, known = ours["fixed_at"].dt.epoch().to_numpy(), theirs["time"].dt.epoch().to_numpy()
        there = np.column_stack([np.interp(when, known, axis) for axis in geo.in_space(theirs["lat"], theirs["lon"]).T])
        nearest = np.interp(when, known, np.arange(len(known))).round().astype(int)
        pace = np.median(np.diff(known)) if len(known) > 1 else 0
        near = geo.distance_m(geo.in_space(ours["lat"], ours["lon"]), there) <= ON_PATH_M
        on_path = pl.Series(near & (abs(when - known[nearest]) <= pace))
        parts.append(ours.with_columns(right=pl.when(on_path).then(theirs["track"][nearest])))
    return pl.concat(parts, how="diagonal_relaxed")


def _edits(fixes: pl.DataFrame) -> dict[str, int]:
    """The fewest actions that delete every fix with no `right` track, and split where that changes."""
    runs = fixes.group_by("track", run=C("right").rle_id(), maintain_order=True).agg(C("right").first(), size=pl.len())
    before, after = C("right").shift(1).over("track"), C("right").shift(-1).over("track")
    wrong, single, cut = C("right").is_null(), C("size") == 1, (before != after).fill_null(False)
    action = (
        pl.when(before.is_null() & after.is_null())
        .then(pl.lit("delete_set"))
        .when(single | (before == after))
        .then(pl.lit("delete_point"))
        .when(before.is_null())
        .then(pl.lit("delete_before"))
        .otherwise(pl.lit("delete_after"))
    )
    runs = runs.with_columns(
        action=pl.when(wrong).then(action), split=pl.when(wrong).then(cut).otherwise(before.is_not_null())
    )
    deleting = {name: (C("action") == name).sum() for name in ACTIONS}
    counts = runs.select(
        **deleting | {"delete_point": C("size").filter(action="delete_point").sum(), "split": C("split").sum()},
        deleted_fixes=C("size").filter(wrong).sum(),
        good_fixes=C("size").filter(~wrong).sum(),
    ).row(0, named=True)
    return {"edits": sum(counts[name] for name in ACTIONS), **counts}
