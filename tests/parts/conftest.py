from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from typer.testing import CliRunner

import dolbom
from dolbom.cli import app

C = pl.col


def at(day, hour):
    return datetime(2026, 11, day, hour, tzinfo=ZoneInfo("Asia/Seoul"))


def untidy_logs(tables):
    """Each quirk is one person's, or is known only by looking across people."""
    fixes, events, motion = (tables[name] for name in ("fixes", "events", "motion"))
    walker, other = fixes["person"].unique().sort()
    fixes = fixes.filter(C("time") > at(24, 0))
    zoneless = fixes.filter(person=walker).with_columns(person=pl.lit("T-zoneless"))
    stopped = fixes.filter(C("time") < at(25, 9), person=other).with_columns(person=pl.lit("A-stopped"))
    fixes = pl.concat([fixes, zoneless, stopped, zoneless.head(3).with_columns(lat=0.0, lon=0.0)])

    homes = events["person"].unique().sort()
    outage = C("time").is_between(at(25, 20), at(26, 19))
    left = events.filter(C("time") < at(24, 12), person=homes[1]).with_columns(person=pl.lit("A-left"))
    ahead = events.filter(person=homes[4]).tail(1).with_columns(time=at(27, 23) + timedelta(minutes=59))
    events = pl.concat(
        [events.remove(outage), left, left.tail(1).with_columns(time=at(24, 13), sensor=pl.lit("현관")), ahead]
    )
    state = (
        pl.when(person=homes[0])
        .then(pl.lit("odd"))
        .when(C("time").dt.second() == 7, person=homes[3])
        .then(pl.lit("off"))
    )
    beats = tables["heartbeats"]
    beats = pl.concat([beats, beats.head(2).with_columns(person=pl.Series(["Z-stray", "B-stray"]))])
    slow = motion.filter(person=motion["person"][0]).gather_every(10).with_columns(person=pl.lit("Z-slow"))
    return {
        "fixes": fixes,
        "events": events.with_columns(state=state),
        "heartbeats": beats,
        "motion": pl.concat([slow, motion, motion.with_columns(person="A" + C("person"))]),
    }


@pytest.fixture(scope="session")
def centre(tmp_path_factory):
    """A town whose logs are in Parquet and CSV files that overlap, with everyone in each."""
    folder, tables = tmp_path_factory.mktemp("centre"), dolbom.town.generate(100).tables
    logs = untidy_logs(tables)
    for name, log in logs.items():
        rows, third = log.sort("time", maintain_order=True), len(log) // 3
        for n, suffix in enumerate(["parquet", "csv", "parquet"]):
            dolbom.write(rows[n * third : (n + 1) * third + 20], folder / name / f"{n}.{suffix}")
    homes = tables["zones"].select("lat", "lon", place="home of " + C("person"), type=tables["places"]["type"].head(2))
    others = {name: table for name, table in tables.items() if name not in logs}
    others["places"] = pl.concat([tables["places"], homes], how="diagonal_relaxed")
    others["regions"] = homes.select("lat", "lon", region=pl.Series(["가상1동", "가상2동"]))
    others["sensors"] = pl.DataFrame({"sensor": ["현관", "nowhere"], "kind": ["exit", "room"]})
    for name, table in others.items():
        dolbom.write(table, folder / f"{name}.csv")
    return folder


@pytest.fixture
def outcome(centre, tmp_path, monkeypatch):
    """All that a command gives: its exit code, table, messages and the files in OUT. Its paths are relative."""
    monkeypatch.chdir(centre)

    def run(line):
        words = [word.replace("OUT", str(tmp_path / "out")).replace("HERE", str(tmp_path)) for word in line.split()]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        files = {}
        for path in Path(tmp_path, "out").glob("*"):
            files[path.name] = None if path.suffix == ".xlsx" else path.read_text("utf-8")  # a workbook has its date
            path.unlink()
        return {"code": result.exit_code, "table": result.stdout, "messages": result.stderr, **files}

    return run
