"""What must hold across the cells of a table, and between tables."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from dolbom.tables import cases, licences
from dolbom.tables.draft import CLOCK_ROWS, HEADER, MIDNIGHT, ROW, SHEET, Draft
from dolbom.tables.outlines import PROJECTED
from dolbom.tables.problems import Problem
from dolbom.tables.regions import loose_key, matches
from dolbom.words import phrase

C = pl.col
ORDERED = (("start", "end"), ("date", "end"), ("min_age", "max_age"))


@dataclass(frozen=True)
class Link:
    """A column whose ids belong to another table. Other ids are refused if it is `strict`, and else left out."""

    table: str
    column: str
    target: str
    target_column: str
    strict: bool = True


LINKS = (
    Link("infections", "person", "people", "person"),
    Link("visits", "person", "people", "person"),
    Link("visits", "place", "places", "place"),
    Link("enrolments", "person", "people", "person", strict=False),
    Link("enrolments", "programme", "programmes", "programme"),
    Link("flows", "origin", "cases", "region", strict=False),
    Link("flows", "destination", "cases", "region", strict=False),
)


def check(draft: Draft) -> None:
    """A log's ranges are checked a sheet at a time, since its sheets may never be in memory together."""
    if not draft.table.log:
        check_ranges(draft)
    for early, late in ORDERED:
        if draft.has(early, late) and {early, late} <= set(draft.table.by_name):
            draft.refuse(C(late) < C(early), late, phrase("bad.order", early=early))
    if draft.table.log and draft.has("time") and len(draft.frame) > CLOCK_ROWS:
        dates_alone = MIDNIGHT.all() & MIDNIGHT.any()
        if all(rows.select(dates_alone).item() for rows in (draft.frame.head(CLOCK_ROWS), draft.frame)):
            draft.refuse(MIDNIGHT, "time", phrase("bad.no_clock"))
    if draft.table.log and draft.has("time") and len(draft.origins) > 1:
        _check_namesakes(draft)
    if draft.table.name == "cases" and draft.has("region", "date", "cases"):
        cases.settle(draft)
    if licences.recognises(draft):
        licences.tell_apart(draft)
    if not draft.table.rows_may_repeat:
        _check_repeats(draft)


def check_ranges(draft: Draft) -> None:
    swapped = projected = pl.lit(False)
    bounded = [column for column in draft.table.columns if column.low is not None and draft.has(column.name)]
    fits = [(C(it.name).min() >= it.low) & (C(it.name).max() <= (it.high or float("inf"))) for it in bounded]
    if all(draft.frame.select(fits).row(0) if fits else ()):
        return
    if draft.has("lat", "lon") and "lat" in draft.table.by_name:
        swapped = (C("lat").abs().is_between(90, 180, "right") & (C("lon").abs() <= 90)).fill_null(False)
        draft.refuse(swapped, "lat", phrase("bad.swapped"))
        projected = pl.all_horizontal(C("lat", "lon").abs() > PROJECTED).fill_null(False)
        draft.refuse(projected, "lat", phrase("bad.projected"))
    for column in draft.table.columns:
        value = C(column.name)
        if draft.has(column.name) and column.high is not None:
            outside = ~value.is_between(column.low, column.high)
            what = phrase("bad.range", low=column.low, high=column.high)
            explained = {"lat": swapped | projected, "lon": projected}.get(column.name)
            draft.refuse(outside if explained is None else outside & ~explained, column.name, what)
        elif draft.has(column.name) and column.low is not None:
            draft.refuse(value < column.low, column.name, phrase("bad.below", low=column.low))


def _check_namesakes(draft: Draft) -> None:
    """Sheets named after one file are one person's only if they follow each other in time."""
    unnamed = [n for n, origin in enumerate(draft.origins) if "person" not in origin.headers]
    spans = (
        draft.frame.filter(C(SHEET).is_in(unnamed))
        .group_by("person", SHEET)
        .agg(first=C("time").min(), last=C("time").max())
    )
    overlapping = spans.sort("first", SHEET).filter((C("first") <= C("last").cum_max().shift()).over("person"))
    draft.problems += [Problem(phrase("bad.namesakes"), draft.origins[n].source) for n in overlapping[SHEET]]


def _check_repeats(draft: Draft) -> None:
    required = [column.name for column in draft.table.columns if column.required]
    if not required or not draft.has(*required):
        return
    key = [name for name in draft.table.key if draft.has(name)]
    # Sorting hashes is far quicker than comparing rows, which is left for the few that share one.
    hashes = draft.frame.select(key or [name for name in draft.table.by_name if draft.has(name)]).hash_rows()
    ordered = np.sort(hashes.to_numpy())
    if not len(shared := ordered[1:][ordered[1:] == ordered[:-1]]):
        return
    alike = hashes.is_in(pl.Series(shared).implode())
    again = draft.frame.filter(alike).select(~pl.struct(pl.exclude(ROW, SHEET, HEADER)).is_first_distinct()).to_series()
    draft.drop(alike.scatter(alike.arg_true(), again), "", phrase("note.repeated"))
    if key:
        complete = pl.all_horizontal(C(name).is_not_null() for name in key if name in required)
        draft.refuse(pl.struct(key).is_duplicated() & complete, key[0], phrase("bad.conflict", columns=key))


def link(drafts: Mapping[str, Draft]) -> None:
    """Check each id against the table that it belongs to, where both tables are given."""
    for rule in LINKS:
        if rule.table in drafts and rule.target in drafts:
            draft, target = drafts[rule.table], drafts[rule.target]
            if draft.has(rule.column) and target.has(rule.target_column):
                _link(rule, draft, target)


def _link(rule: Link, draft: Draft, target: Draft) -> None:
    ids, known = C(rule.column), target.frame[rule.target_column].drop_nulls()
    strays = draft.frame.select(rule.column).filter(~ids.is_in(known.implode())).to_series().unique()
    if not len(strays):
        return
    if rule.target_column == "region":
        names, alike = known.unique().to_list(), defaultdict(list)
        for name in names:
            alike[loose_key(name)].append(name)
        # A code has no other names, and thousands of them are too many to compare in pairs.
        meant = {name: ([] if name.isdecimal() else matches(name, names)) or alike[loose_key(name)] for name in strays}
        if several := {name: regions for name, regions in sorted(meant.items()) if len(regions) > 1}:
            what = phrase("bad.which_region", regions=sorted(next(iter(several.values()))), value=next(iter(several)))
            draft.refuse(ids.is_in(list(several)), rule.column, what)
        draft.frame = draft.frame.with_columns(ids.replace({name: to[0] for name, to in meant.items() if to}))
    unknown = ~ids.is_in(known.implode())
    # 7 for 007, or a1 for A1, is a slip rather than somebody else.
    loosely = ids.str.to_lowercase().str.strip_chars_start("0")
    slip = unknown & loosely.is_in(known.str.to_lowercase().str.strip_chars_start("0").implode())
    draft.refuse(slip, rule.column, phrase("bad.id_spelling", target=target.source))
    if rule.strict or draft.frame.select(unknown.all()).item():
        draft.refuse(unknown & ~slip, rule.column, phrase("bad.unknown_id", target=target.source))
    else:
        draft.drop(unknown & ~slip, rule.column, phrase("note.unknown_id", target=target.source))
