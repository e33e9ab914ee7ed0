"""Which seconds of a log can be judged, and in what unit. Gravity tells the unit, since it is always 1 g."""

import polars as pl

from dolbom.tables import InputError, Problem, note, tally
from dolbom.tables.vocabulary import GRAVITY
from dolbom.words import phrase

C = pl.col
RECENT = "15i"
LEAST_HZ, FULL_HZ, LEAST_S, ENOUGH_S = 10, 18, 3, 60
NEAR_G = (0.55, 1.8)
# With gravity taken out, a second's readings point every way, and their mean is short beside their size.
# And its quiet seconds weigh next to nothing.
STEADY, LIGHTEST_G = 0.6, 0.6
# Clapping or running hides gravity for a while, and the unit is then taken to be what it was.
HELD = "30i"
NAMED = 5


def sizes_of_g(seconds: pl.DataFrame) -> pl.Series:
    """What 1 g reads in each second, going by that second and those just before. Null where it cannot be judged.

    A second has its person, its count of `samples`, the length of their mean (`gravity`) and their mean `size`.
    """
    gravity = C("gravity").rolling_median_by("second", RECENT)
    steady = (C("gravity") / C("size")).fill_nan(0).rolling_median_by("second", RECENT) > STEADY
    coarse = (C("second").diff().median().over("person") > 1).fill_null(False)
    table = seconds.with_columns(
        hz=pl.when(~coarse).then(C("samples").rolling_max_by("second", RECENT)).otherwise(0),
        g=pl.coalesce(pl.when(steady, (gravity * x).is_between(*NEAR_G)).then(1 / x) for x in GRAVITY.values()),
    )
    fast = C("hz") >= LEAST_HZ
    held = C("g").fill_null(0).rolling_max_by("second", HELD)
    g, quiet = (
        pl.coalesce("g", held),
        C("size").rolling_quantile_by("second", RECENT, quantile=0.25, interpolation="lower"),
    )
    table = table.with_columns(g=pl.when(fast, held > 0, quiet > LIGHTEST_G * g).then(g.cast(pl.Float32)))
    usable = (C("g").count() > pl.min_horizontal(pl.len() / 4, ENOUGH_S)).over("person")
    who = {
        "bad.motion_rate": _who(table, ~fast),
        "bad.motion_gravity": _who(table, fast & C("g").is_null()),
        "note.motion_slow": _who(table, fast & (C("hz") < FULL_HZ)),
        "note.motion_unit": _who(table, C("g") > 1),
        "note.motion_short": _who(table, pl.len().over("person") < LEAST_S, least_s=1),
    }
    tally(_tell, who=who, usable=table.select(usable.sum()).item())
    return table["g"]


def _who(table: pl.DataFrame, which: pl.Expr, *, least_s: int = LEAST_S) -> dict[str, int]:
    """Who has how many such seconds. A log's first is often a part of one, so a stray second or two go unmentioned."""
    return dict(table.filter(which).group_by("person").len().filter(C("len") >= least_s).rows())


def _tell(who: dict[str, dict[str, int]], usable: int) -> None:
    problems = []
    for key, seconds in who.items():
        if people := [*sorted(seconds)[:NAMED], *["…"] * (len(seconds) > NAMED)]:
            problems.append(Problem(phrase(key, people=people, seconds=sum(seconds.values()), hz=LEAST_HZ)))
    if not usable and (faults := [it for it in problems if it.what["key"].startswith("bad.")]):
        raise InputError(faults)
    for problem in problems:
        note(problem)
