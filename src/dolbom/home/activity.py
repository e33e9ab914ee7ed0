"""Which rows of a log are activity. A sensor going back to rest is not."""

import polars as pl

from dolbom.tables import collecting_notes, note, note_count, tally
from dolbom.tables.schema import answer
from dolbom.tables.vocabulary import EVENTS
from dolbom.words import phrase

AT_REST = (
    *("off", "0", "false", "no", "n", "closed", "close", "clear", "cleared", "idle", "inactive", "vacant", "absent"),
    *("nomotion", "notdetected", "unavailable", "unknown", "offline"),
    *(
        "꺼짐",
        "닫힘",
        "해제",
        "미감지",
        "비감지",
        "감지안됨",
        "없음",
        "움직임없음",
        "활동없음",
        "부재",
        "대기",
        "정지",
        "오프라인",
    ),
)
ACTIVE = (
    "on",
    "1",
    "true",
    "yes",
    "y",
    "open",
    "opened",
    "active",
    "motion",
    "detected",
    "켜짐",
    "열림",
    "감지",
    "움직임",
)


def fired(events: pl.DataFrame) -> pl.Series | None:
    """How many times each row's sensor fired, or None where each row is once."""
    if "count" not in events and "state" not in events:
        return None
    table = EVENTS.filled(events)
    states = table["state"].drop_nulls().unique().sort()
    resting = [state for state in states if answer(state) in AT_REST]
    tally(_tell_of_unknown, states=states.to_list())
    counts = table["count"].fill_null(1).set(table["state"].is_in(resting), 0)
    note_count("note.at_rest", int((counts == 0).sum()))
    return counts


def _tell_of_unknown(states: list[str]) -> None:
    seen = sorted(set(states))
    if len(seen) > 1 and (unknown := [state for state in seen if answer(state) not in AT_REST + ACTIVE]):
        note(phrase("note.unknown_states", states=unknown[:5]))


def movements(events: pl.DataFrame) -> pl.DataFrame:
    """The rows in which a sensor fired, as they stand, and with no note of the others."""
    with collecting_notes():
        counts = fired(events)
    return events if counts is None else events.filter(counts > 0)


def activity(events: pl.DataFrame) -> pl.DataFrame:
    """The events in which a sensor fired, in order."""
    counts, table = fired(events), EVENTS.filled(events).select("person", "time", "sensor", "count", "label")
    return (table if counts is None else table.filter(counts > 0)).sort(pl.all())
