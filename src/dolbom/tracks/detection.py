"""From fixes to findings. Nothing is raised on the strength of a later fix.

Modules with kernels are imported by the functions that need them, since that loads Numba.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from dolbom import progress
from dolbom.tables import FINDINGS, Frame, note_count, refuse, tally
from dolbom.tracks.checkpoints import Checkpoint, HistoryNeeded
from dolbom.tracks.inputs import Inputs, read_inputs
from dolbom.tracks.order import in_order
from dolbom.tracks.outings import left_zone, raised
from dolbom.tracks.zones import SHAPES, is_outside, is_sharp, looks_swapped
from dolbom.words import phrase

if TYPE_CHECKING:
    from dolbom.tracks.advancing import Step


class Watch(NamedTuple):
    """The findings, and the fixes behind them with their distances from the zones."""

    findings: pl.DataFrame
    measured: pl.DataFrame


def wandering(
    fixes: Frame,
    zones: Frame | None = None,
    *,
    until: datetime | None = None,
    checkpoints: Mapping[str, Checkpoint] | None = None,
) -> pl.DataFrame:
    """Findings of `left_zone` and `wandering`. For someone with no zone, a range is learnt from their earlier days.

    Data is complete `until` then, by default each person's last fix.

    Someone with a checkpoint needs only the fixes after it, if there are any. Their findings are those of the whole
    log, less the ones that could no longer change at the checkpoint. Raises `HistoryNeeded` if that cannot be done.
    """
    inputs = read_inputs(fixes, zones, until, checkpoints or {})
    return _findings(inputs, _steps(inputs))


def checkpoint(
    fixes: Frame,
    zones: Frame | None = None,
    *,
    until: datetime | None = None,
    checkpoints: Mapping[str, Checkpoint] | None = None,
) -> dict[str, Checkpoint]:
    """Each person's checkpoint at their last fix up to `until`, going on from their earlier one if it is given.

    Raises `HistoryNeeded` as `wandering` does.
    """
    inputs = read_inputs(fixes, zones, until, checkpoints or {})
    return {person: step.checkpoint for person, step in _steps(inputs)}


def watch(fixes: Frame, zones: Frame | None = None, *, until: datetime | None = None) -> Watch:
    """The findings of `wandering`, and each fix with the columns of `zones.Distances`, `outside` and `sharp`."""
    inputs = read_inputs(fixes, zones, until, {})
    steps = list(_steps(inputs))
    return Watch(_findings(inputs, steps), _measured(inputs, steps))


def _steps(inputs: Inputs) -> Iterator[tuple[str, "Step"]]:
    """Judge each person in turn. Those whose checkpoints will not do are told of together, at the end."""
    from dolbom.tracks.advancing import advance
    from dolbom.tracks.habits import HomeMoved

    need_history = []
    for person, walker in progress.track(inputs.people.items(), phrase("progress.watching"), len(inputs.people)):
        start = inputs.checkpoints.get(person)
        if start is None:
            first_fix = int(walker.micros[0])
            start = Checkpoint(inputs.time_zone, inputs.zones.digest(person), first_fix, last_fix=first_fix - 1)
        elif not _applies(start, person, inputs):
            need_history.append(person)
            continue
        try:
            yield person, advance(start, walker, inputs.zones.of(person))
        except HomeMoved:
            need_history.append(person)
    if need_history:
        raise HistoryNeeded(need_history)


def _applies(start: Checkpoint, person: str, inputs: Inputs) -> bool:
    same_setting = start.time_zone == inputs.time_zone and start.zones_digest == inputs.zones.digest(person)
    return same_setting and (inputs.until is None or start.last_fix <= inputs.until)


def _findings(inputs: Inputs, steps: Iterable[tuple[str, "Step"]]) -> pl.DataFrame:
    from dolbom.tracks.episodes import night_finding, pattern_finding
    from dolbom.tracks.habits import RANGE_DAYS

    zoneless = {person for person in inputs.people if not inputs.zones.of(person)}
    if inputs.zones.given:
        zoned = sorted(inputs.zones.by_owner)[:3]
        tally(_tell_of_zoneless, zoned, without=sorted(zoneless), people=len(inputs.people))
    outings = []
    episodes = []
    learning = []
    for person, step in steps:
        if looks_swapped(step.checkpoint.zones):
            refuse(phrase("bad.zone_swapped", person=person), "zones")
        if person in zoneless and math.isnan(step.checkpoint.range.radius_m):
            learning.append(person)
        if len(step.outings):
            until = step.checkpoint.last_fix if inputs.until is None else inputs.until
            outings.append(raised(person, step.outings, until))
        episodes += [pattern_finding(person, it, inputs.time_zone) for it in step.patterns]
        episodes += [night_finding(person, it, inputs.time_zone) for it in step.nights]
    note_count("note.learning_range", len(learning), people=learning, days=RANGE_DAYS)

    schema = FINDINGS.schema(inputs.time_zone)
    parts = []
    if any(len(it.outings) for it in outings):
        parts.append(left_zone(outings, inputs.time_zone))
    if episodes:
        parts.append(pl.DataFrame(episodes, schema))
    if not parts:
        return schema.to_frame()
    return pl.concat(parts).sort("person", "raised_at", "kind", "start", maintain_order=True)


def _tell_of_zoneless(zoned: list[str], without: list[str], people: int) -> None:
    if zoned and without and len(without) == people:
        refuse(phrase("bad.no_zones", people=without[:3], zoned=zoned), "zones")
    note_count("note.no_zone", len(without), people=without)


def _measured(inputs: Inputs, steps: list[tuple[str, "Step"]]) -> pl.DataFrame:
    types = {
        "beyond_m": pl.Float64,
        "distance_m": pl.Float64,
        "radius_m": pl.Float64,
        "shape": pl.UInt8,
        "outside": pl.Boolean,
        "sharp": pl.Boolean,
    }
    by_person = []
    for person, step in steps:
        if step.distances:
            walker = inputs.people[person]
            by_person.append((*step.distances, is_outside(walker, step.distances), is_sharp(walker, step.distances)))
    columns = [np.concatenate(parts) for parts in zip(*by_person, strict=True)]
    measures = pl.DataFrame(columns, types, orient="col", nan_to_null=True)
    return in_order(inputs.fixes).hstack(measures).with_columns(pl.col("shape").cat.to(SHAPES))
