"""When a log that has stopped is an item itself. No finding is not good news when there is no data.

The command and the server both judge silence here.
"""

from datetime import timedelta
from typing import Unpack

import polars as pl

from dolbom import home
from dolbom.home.detection import Options
from dolbom.kinds import Cause
from dolbom.tables import collecting_notes, reason
from dolbom.tables.reasons import minute

C = pl.col
SILENCE = timedelta(hours=24)  # every working device, and everyone at home, is heard within this


def silences(last_heard: pl.DataFrame, now: pl.Expr, source: str) -> pl.DataFrame:
    """A `device_silent` finding for each person whose last `time` is too long before `now`.

    `source` is `gps`, `sensors` or `motion`.
    """
    hours = (C("end") - C("start")).dt.total_hours()
    spans = last_heard.group_by("person").agg(C("time").max()).with_columns(start="time", end=now)
    return spans.filter(C("end") - C("start") >= SILENCE).with_columns(
        kind=pl.lit("device_silent"),
        ongoing=True,
        cause=pl.lit(Cause.NO_DATA.value),
        weight=-hours,
        reason=reason(f"reason.silent_{source}", last=minute("start"), hours=hours),
    )


def silent_homes(last_moved: pl.DataFrame, findings: pl.DataFrame, now: pl.Expr) -> pl.DataFrame:
    """The `silences` of homes, without those that an ongoing finding already explains."""
    explained = findings.filter(C("ongoing"), (C("kind") == "inactivity") | (C("cause") == Cause.DEAD_HUB.value))
    return silences(last_moved, now, "sensors").join(explained, "person", how="anti")


def who_went_out(events: pl.DataFrame, **options: Unpack[Options]) -> list[str]:
    """Those whose last movement was through an exit."""
    with collecting_notes():
        profiles = home.learn(events, **options)
    return [person for person, profile in profiles.items() if profile.home["out"][0]]


def as_gone_out(silent: pl.DataFrame, people: list[str]) -> pl.DataFrame:
    """The silent homes, with another cause and reason for the `people` who went out."""
    out = C("person").is_in(people)
    return silent.with_columns(
        cause=pl.when(out).then(pl.lit(Cause.WENT_OUT.value)).otherwise("cause"),
        reason=pl.when(out).then(reason("reason.went_out", last=minute("start"))).otherwise("reason"),
    )
