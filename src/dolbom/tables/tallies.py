"""Notes and refusals that speak of everyone, and so must wait until every group of people has been counted."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from dolbom.tables.problems import Problem, collected, note
from dolbom.words import phrase

NAMED = 5


@dataclass(frozen=True)
class Tally:
    tell: Callable[..., None]
    same: tuple[Any, ...]
    sums: dict[str, Any]


class Ledger(list[Any]):
    """One group's notes and tallies, in the order that they came."""


def tally(tell: Callable[..., None], *same: object, **sums: object) -> None:
    """Call `tell`, at once or with the `sums` of all groups: numbers, lists, or dicts of those.

    Call this even with nothing to tell, so that totals are whole and every group's notes have one order.
    """
    if isinstance(ledger := collected.get(), Ledger):
        ledger.append(Tally(tell, same, sums))
    else:
        tell(*same, **sums)


def note_count(key: str, count: int, source: str = "", *, days: int = 0, **sums: object) -> None:
    """A note on so many rows or people, if there are any. Of a list, it names the first few."""
    tally(_note_count, key, source, days, count=count, **sums)


def _note_count(key: str, source: str, days: int, **sums: Any) -> None:
    if sums["count"]:
        facts = {name: value[:NAMED] if isinstance(value, list) else value for name, value in sums.items()}
        note(Problem(phrase(key, **facts, **({"days": days} if days else {})), source))


@contextmanager
def keeping_ledger() -> Iterator[Ledger]:
    token = collected.set(ledger := Ledger())
    try:
        yield ledger
    finally:
        collected.reset(token)


def settle(ledgers: Sequence[Ledger], as_far_as: Ledger) -> None:
    """Tell what one run over everyone would have told, had it come as far as one of the groups did."""
    totals: dict[Hashable, Any] = {}
    for ledger in ledgers:
        for name, entry in _named(ledger).items():
            if isinstance(entry, Tally) and name in totals:
                entry = replace(entry, sums=_sum(totals[name].sums, entry.sums))
            totals[name] = entry
    reached = _named(as_far_as)
    for name, entry in totals.items():
        if isinstance(entry, Problem):
            note(entry)
        elif name in reached:
            tally(entry.tell, *entry.same, **entry.sums)


def _named(ledger: Ledger) -> dict[Hashable, Any]:
    """Tallies of two groups belong together if they have the same teller, words and turn."""
    named: dict[Hashable, Any] = {}
    turns = Counter[Hashable]()
    for entry in ledger:
        name: Hashable = (
            (entry.tell, *(it for it in entry.same if isinstance(it, str))) if isinstance(entry, Tally) else repr(entry)
        )
        turns[name] += 1
        named[name, turns[name]] = entry
    return named


def _sum(a: Any, b: Any) -> Any:
    if isinstance(a, dict):
        return a | {name: _sum(a[name], value) if name in a else value for name, value in b.items()}
    return a + b
