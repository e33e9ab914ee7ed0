"""The command's brief and the server's list agree on the same rows, from files or from devices."""

from datetime import timedelta

import polars as pl
import pytest
from centre import ADMIN, detect, load, resident
from homes import at, heartbeats, home, join, rows, up_at_night

import dolbom
from dolbom.service import attention
from dolbom.service.night import jobs
from dolbom.service.registry import importing
from dolbom.service.watching import mass_outages, silence

C = pl.col
NOW = at(39, 21)


def until(moment, seed, *more):
    return join(home(seed=seed).filter(C("time") <= moment), *more)


def homes():
    logs = {
        "well": until(NOW, 0),
        "well-too": until(NOW, 1),
        "also-well": until(NOW, 2),
        "well-again": until(NOW, 3),
        "went-out": until(at(36, 13), 4, rows("현관문", 36, [13.5])),
        "still": until(at(39, 9), 5),
        "up-at-night": until(NOW, 6, up_at_night(39)),
    }
    return pl.concat(log.with_columns(person=pl.lit(person)) for person, log in logs.items())


def fixes():
    """One paces up and down near home, one's phone has just turned up far away, and one has come back."""
    north = {
        "pacing": [0.0012 * abs(step % 8 - 4) / 4 for step in range(60)],
        "out": [0] * 30 + [0.01] * 30,
        "back": [0.005 * (1 - abs(step - 30) / 30) for step in range(60)],
    }
    times = [NOW - timedelta(seconds=30 * ago) for ago in range(60, 0, -1)]
    return pl.concat(
        pl.DataFrame({"person": person, "time": times, "lat": [37.5 + it for it in own], "lon": 127.0})
        for person, own in north.items()
    )


@pytest.fixture
def by_command(tmp_path):
    def listed(tables):
        for name, table in tables.items():
            table.write_parquet(tmp_path / f"{name}.parquet")
        return set(dolbom.brief.build(tmp_path, on=NOW.date()).attention["person", "kind", "urgency"].rows())

    return listed


def by_server():
    for moment in (NOW, NOW + timedelta(seconds=30)):
        detect(moment)
        mass_outages.check(moment)
        silence.check(moment)
    jobs.run(jobs.ask("brief").pk)
    lines = attention.lines([*attention.alerts(ADMIN), *attention.items(ADMIN)])
    return {(it.person.pk, it.kind, it.urgency) for it in lines}


@pytest.fixture(autouse=True)
def evening(monkeypatch):
    monkeypatch.setattr("django.utils.timezone.now", lambda: NOW)


def import_files(tables, monkeypatch=None):
    load("people", pl.concat(it.select("person") for it in tables.values()).unique())
    importing.load(ADMIN, tables, basis="a statute")


def post_from_devices(tables, monkeypatch):
    """Each log arrives at the time of its last row."""
    for name in ("events", "fixes"):
        for (person,), own in tables[name].group_by("person"):
            monkeypatch.setattr("django.utils.timezone.now", own["time"].max)
            resident(person)({name: own.drop("person").with_columns(C("time").dt.to_string("%+")).to_dicts()})
    monkeypatch.setattr("django.utils.timezone.now", lambda: NOW)
    load("zones", tables["zones"])


@pytest.mark.parametrize("bring", [import_files, post_from_devices])
def test_both_list_the_same_people_with_the_same_urgency(bring, by_command, monkeypatch):
    zones = pl.DataFrame({"person": ["pacing", "out", "back"], "lat": 37.5, "lon": 127.0, "radius_m": 300.0})
    tables = {"events": homes(), "fixes": fixes(), "zones": zones}
    bring(tables, monkeypatch)
    expected = by_command(tables)
    assert by_server() == expected
    assert {("pacing", "wandering", "now"), ("out", "left_zone", "now"), ("still", "inactivity", "now")} <= expected
    assert {"went-out", "up-at-night", "back"} <= {person for person, *_ in expected}


@pytest.mark.parametrize("power_returns", [True, False])
def test_neither_reads_a_power_cut_in_files_as_inactivity_or_dead_hubs(power_returns, by_command):
    cut = C("time").is_between(at(38, 10), at(39, 15) if power_returns else NOW) & (C("person") >= "p3")
    logs = {"events": lambda n: home(seed=n), "heartbeats": lambda n: heartbeats()}
    tables = {
        name: pl.concat(make(n).with_columns(person=pl.lit(f"p{n}")) for n in range(9))
        .filter(C("time") <= NOW)
        .remove(cut)
        for name, make in logs.items()
    }
    import_files(tables)
    assert by_server() == by_command(tables) == set()
    warnings = [it["warning"] for it in attention.latest_brief().sections if it["name"] == "home"]
    assert bool(warnings[0]) != power_returns


@pytest.mark.parametrize("order", [1, -1])
def test_events_and_heartbeats_that_are_imported_one_after_the_other_raise_nothing(order):
    def upto(make, moment):
        return pl.concat(make(n).with_columns(person=pl.lit(f"p{n}")) for n in range(4)).filter(C("time") <= moment)

    events, beats = (lambda n: home(seed=n)), (lambda n: heartbeats())
    import_files({"events": upto(events, at(38, 3)), "heartbeats": upto(beats, at(38, 3))})
    for name, make in (("heartbeats", beats), ("events", events))[::order]:
        detect()
        load(name, upto(make, NOW))
    assert by_server() == set()
