"""One piece of work on each group of people, with the results, notes and errors of one run over everyone."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import polars as pl

from dolbom import progress, spreading
from dolbom.parts.logs import Log, Part
from dolbom.tables import InputError
from dolbom.tables.tallies import Ledger, keeping_ledger, settle
from dolbom.words import phrase

C = pl.col
T = TypeVar("T")
GROUP_ROWS, GROUPS_A_THREAD = 2_000_000, 4


def by_people(work: Callable[..., T], log: Log, /, *, only: Sequence[str] | None = None, **others: Log) -> list[T]:
    """What `work` gives for each group's rows of `log`, and of the `others` as keywords. Groups are in order of id.

    It must give a person the same whoever else is in the group, and tell of counts through `tables.tallies`.
    """
    logs = [log, *others.values()]
    if not any(it.shelf for it in logs):
        rows, *rest = (it.frame if only is None else it.of(only) for it in logs)
        return [work(rows, **dict(zip(others, rest, strict=True)))]
    groups = _groups(logs)
    if only is not None:
        wanted = set(only)
        groups = [some for group in groups if (some := [it for it in group if it in wanted])] or [[]]
    parts = ([it.part(group) for it in logs] for group in groups)
    running = spreading.spread(partial(_run, work, list(others)), parts)
    done = list(progress.track(running, phrase("progress.groups"), len(groups)))
    # One run would have stopped at the earliest step that fails, and there at the first person.
    failures = [(ledger, result) for ledger, result in done if isinstance(result, InputError)]
    reached, first = min(failures, key=lambda it: len(it[0]), default=done[0])
    settle([ledger for ledger, _ in done], reached)
    if failures:
        raise first
    return [result for _, result in done]


def stacked(work: Callable[..., pl.DataFrame], log: Log, /, **others: Log) -> pl.DataFrame:
    """The groups' tables as one."""
    return pl.concat(by_people(work, log, only=None, **others))


def _groups(logs: Sequence[Log]) -> list[list[str]]:
    """Of about equal rows. A group starts with someone in the first log, so that it is not empty there."""
    sizes = pl.concat(log.sizes.with_columns(leads=n == 0) for n, log in enumerate(logs))
    people = sizes.group_by("person").agg(C("rows").sum(), C("leads").any()).sort("person")
    total, workers = int(people["rows"].sum()), spreading.lent.get()
    count = max(-(-total // GROUP_ROWS), GROUPS_A_THREAD * workers.threads if workers else 1)
    group = pl.when("leads").then((C("rows").cum_sum() - C("rows")) * count // max(total, 1))
    grouped = people.group_by(group=group.forward_fill().backward_fill(), maintain_order=True).agg("person")
    return grouped["person"].to_list() or [[]]


def _run(work: Callable[..., Any], names: Sequence[str], parts: Sequence[Part]) -> tuple[Ledger, Any]:
    rows, *rest = (part.rows() for part in parts)
    with keeping_ledger() as ledger:
        try:
            return ledger, work(rows, **dict(zip(names, rest, strict=True)))
        except InputError as error:
            return ledger, InputError(error.problems)  # without its traceback, which holds on to the rows
