"""The tables, taken apart into each home's rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from dolbom.geo import Floats
from dolbom.home.activity import fired
from dolbom.home.routine.profile import Profile
from dolbom.home.sensors import Kind, is_hub, kind_by_name
from dolbom.home.silences import HomeLog
from dolbom.tables import Problem, note, note_count, tally
from dolbom.tables.limits import within
from dolbom.tables.order import Ints, by_person
from dolbom.tables.times import on_clock_of
from dolbom.tables.vocabulary import HEARTBEATS, SENSORS
from dolbom.words import phrase

C = pl.col
HEARTBEAT = -1.0


class Rows(NamedTuple):
    """A home's rows in order. A sensor is its place in the profile. One at rest has a count of zero."""

    times: Floats
    sensors: Ints
    counts: Floats

    def at(self, rows: slice | Ints | np.typing.NDArray[np.bool_]) -> "Rows":
        return Rows(self.times[rows], self.sensors[rows], self.counts[rows])


class Home(NamedTuple):
    """Judging is `resumed` after one moment and goes on `until` another. Days since 1970 are `marked` as false."""

    person: str
    profile: Profile
    rows: Rows
    resumed: float
    until: float
    marked: Floats


@dataclass(frozen=True)
class _Log:
    """Everyone's rows. A sensor is its position among the names, counted from 1, and the hub is 0."""

    spans: dict[str, list[int]]
    micros: Ints
    codes: Ints
    counts: Floats | None

    @classmethod
    def of(cls, table: pl.DataFrame, names: pl.Series, counts: pl.Series | None) -> "_Log":
        code = (C("sensor").cast(pl.Enum(names)).to_physical().cast(pl.UInt32) + 1).fill_null(0)
        person = C("person").cast(pl.Enum(_distinct(table, "person").sort()))  # a number is less to move than text
        slim, people, bounds = by_person(table.select(person, "time", code, *[counts] * (counts is not None)))
        spans = dict(zip(people, bounds.tolist(), strict=True))
        given = None if counts is None else slim[counts.name].to_numpy()
        return cls(spans, slim["time"].to_physical().to_numpy(), slim["sensor"].to_numpy(), given)

    def rows(self, person: str, count: float) -> Rows:
        own = slice(*self.spans.get(person, (0, 0)))
        times = self.micros[own] / 1e6
        return Rows(times, self.codes[own], np.full(len(times), count) if self.counts is None else self.counts[own])


class Homes:
    """Each home that has a row, or a profile and a moment to be judged `until`."""

    def __init__(self, tables: Mapping[str, pl.DataFrame], until: datetime | None, profiles: Mapping[str, Profile]):
        events = tables["events"]
        beats = HEARTBEATS.filled(tables.get("heartbeats", events.select("person", "time").clear()))
        hubs = [name for name in beats["sensor"].drop_nulls().unique() if is_hub(name)]
        beats = beats.with_columns(C("sensor").replace(hubs, None))
        names = pl.concat([_distinct(events, "sensor"), _distinct(beats, "sensor")]).unique().sort()
        self._names, self._profiles = ["", *names], profiles
        self._events, self._beats = _Log.of(events, names, fired(events)), _Log.of(beats, names, None)
        self.zone = cast(str, cast(pl.Datetime, events["time"].dtype).time_zone)
        self.until = until and pl.select(on_clock_of(events["time"], until).dt.epoch("us")).item() / 1e6
        self.people = sorted({*self._events.spans, *self._beats.spans, *(profiles if until else ())})

        kinds = SENSORS.filled(tables.get("sensors", pl.DataFrame())).drop_nulls("kind")
        self._given = {(who, name): Kind[kind.upper()] for who, name, kind in kinds["person", "sensor", "kind"].rows()}
        marked = tables.get("false_alerts", pl.DataFrame(schema={"person": pl.String, "date": pl.Date}))
        self._marked = dict(marked.group_by("person").agg(C("date").to_physical()).rows())

        _note_strays(tables, {"person": [*self._events.spans, *profiles], "sensor": self._names})

        ends = [
            edge / 1e6
            for log in (self._events, self._beats)
            if log.spans
            for edge in (log.micros.min(), log.micros.max())
        ]
        ends += [profile.until for profile in profiles.values()] + [self.until] * bool(until)
        self.span: tuple[float, float] = min(ends, default=0), max(ends, default=0)

    def __iter__(self) -> Iterator[Home]:
        repeats = 0
        for person in self.people:
            events = self._events.rows(person, 1.0)
            rows = _in_order(events, self._beats.rows(person, HEARTBEAT))
            repeats += len(events.times) - int((rows.counts != HEARTBEAT).sum())
            until = self.until or rows.times[-1]
            rows = rows.at(slice(np.searchsorted(rows.times, until, "right")))
            codes = np.flatnonzero(np.bincount(rows.sensors)[1:]) + 1
            within("sensors", len(codes), "events")
            names = [self._names[code] for code in codes.tolist()]
            profile = (self._profiles.get(person) or Profile.blank(())).with_sensors(names)
            profile.sensors["named"][1:] = [kind_by_name(name) for name in profile.names]
            for place, name in enumerate(profile.names if self._given else (), 1):
                profile.sensors["given"][place] = self._given_kind(person, name)
            places = np.zeros(codes.max(initial=0) + 1, np.int64)
            places[codes] = [1 + profile.names.index(name) for name in names]
            if len(rows.times) or profile.until:
                rows = Rows(rows.times, places[rows.sensors], np.array(rows.counts))
                yield Home(
                    person, profile, rows, profile.until, until, np.array(self._marked.get(person, ()), np.float64)
                )
        note_count("note.repeated", repeats, "events")

    def logs(self) -> Iterator[tuple[str, HomeLog]]:
        """Each home's rows up to `until`, as the rule on shared outages reads them."""
        for person in self.people:
            events = self._so_far(self._events.rows(person, 1.0))
            beats = self._so_far(self._beats.rows(person, HEARTBEAT))
            exits = events.at(np.flatnonzero(self._exit_codes(person, events.sensors).take(events.sensors)))
            yield person, HomeLog(events.times, exits.times[exits.counts > 0], beats.times, beats.sensors)

    def _so_far(self, rows: Rows) -> Rows:
        return rows.at(slice(np.searchsorted(rows.times, self.until or np.inf, "right")))

    def _exit_codes(self, person: str, codes: Ints) -> np.typing.NDArray[np.bool_]:
        """By code, whether each sensor among a home's `codes` is an exit, going by the sensors table or its name."""
        is_exit = np.bincount(codes) > 0
        for code in np.flatnonzero(is_exit).tolist():
            name = self._names[code]
            is_exit[code] = (self._given_kind(person, name) or kind_by_name(name)) == Kind.EXIT
        return is_exit

    def _given_kind(self, person: str, name: str) -> Kind:
        anyones = self._given.get((None, name), Kind.UNKNOWN)
        return self._given.get((person, name), anyones)


def _note_strays(tables: Mapping[str, pl.DataFrame], known: Mapping[str, list[str]]) -> None:
    for name, column in product(("heartbeats", "sensors", "false_alerts"), known):
        if name in tables and column in tables[name] and (name, column) != ("heartbeats", "sensor"):
            ids = tables[name][column]
            if name == "heartbeats":  # a group of homes has only its own heartbeats, but the other tables whole
                strays = ids.filter(~ids.is_in(known[column]))
                tally(_tell_of_strays, name, count=len(strays), strays=strays.unique().to_list())
            else:
                tally(_tell_of_unknown, name, ids, known=known[column])


def _tell_of_unknown(name: str, ids: pl.Series, known: list[str]) -> None:
    strays = ids.filter(~ids.is_in(known))
    _tell_of_strays(name, len(strays), strays.head(1).to_list())


def _tell_of_strays(name: str, count: int, strays: list[str]) -> None:
    if count:
        note(Problem(phrase("note.not_in_events", count=count, value=min(strays)), name))


def _distinct(table: pl.DataFrame, column: str) -> pl.Series:
    return table.lazy().select(C(column).unique().drop_nulls()).collect().to_series()


def _in_order(events: Rows, beats: Rows) -> Rows:
    """By time and then by sensor, so that the order of the file cannot matter. A repeated row counts once."""
    rows = events
    if len(beats.times):
        rows = Rows._make(map(np.concatenate, zip(events, beats, strict=True)))
        rows = rows.at(rows.times.argsort(kind="stable"))
    tied = np.flatnonzero(rows.times[1:] == rows.times[:-1])
    if not len(tied):
        return rows
    order, among = np.arange(len(rows.times)), np.union1d(tied, tied + 1)
    order[among] = among[np.lexsort(rows.at(among)[::-1])]
    early, late = rows.at(order[tied]), rows.at(order[tied + 1])
    return rows.at(np.delete(order, tied[(early.sensors == late.sensors) & (early.counts == late.counts)]))
