"""The paper's cleaning chain. Each step takes ordered fixes, and splits their tracks or drops some of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl

from dolbom import geo, progress
from dolbom.tables import Frame, note, pick, read, refuse
from dolbom.tracks.order import in_order
from dolbom.words import phrase

C = pl.col
SPACE = ("x", "y", "z")


@dataclass(frozen=True)
class Settings:
    """`area` is south, west, north and east, in degrees. `window` counts fixes on either side."""

    area: tuple[float, float, float, float] = (-90, -180, 90, 180)
    gap: timedelta = timedelta(minutes=10)
    jump_m: float = 100
    max_speed_kmh: float = 120
    min_step_m: float = 5
    cluster_radius_m: float = 20
    cluster_fixes: int = 15
    window: int = 30
    min_angle_deg: float = 45

    def __post_init__(self) -> None:
        if not -90 <= self.area[0] <= self.area[2] <= 90:
            refuse(phrase("bad.area"), "area")


def clean(
    fixes: Frame, *, method: str = "seq-dbscan", steps: Sequence[str] | None = None, settings: Settings | None = None
) -> pl.DataFrame:
    """Each person's fixes without the noise, as tracks numbered from 0. `steps` replaces the method's own order."""
    order = pick(METHODS, method, "method")
    chosen = [(name, pick(STEPS, name, "steps")) for name in (order if steps is None else steps)]
    table = in_order(read(fixes, "fixes"))
    at = geo.in_space(table["lat"], table["lon"])
    table = table.with_columns(**dict(zip(SPACE, at.T, strict=True)), track=C("person").rle_id().cast(pl.Int64))
    total, dropped = len(table), []
    for name, step in progress.track(chosen, phrase("progress.cleaning"), len(chosen)):
        before, table = len(table), step(table, settings or Settings())
        dropped += [f"{name} {before - len(table):,}"] if len(table) < before else []
    if dropped:
        note(phrase("note.cleaned", count=total - len(table), total=total, steps=dropped))
    return table.select("person", C("track").rle_id().over("person").cast(pl.Int64), "time", "lat", "lon")


def _step_m() -> pl.Expr:
    return pl.sum_horizontal(C(*SPACE).diff() ** 2).sqrt()


def _split(fixes: pl.DataFrame, where: pl.Expr) -> pl.DataFrame:
    return fixes.with_columns(track=(where | (C("track").diff() != 0)).fill_null(False).cum_sum().cast(pl.Int64))


def _arrays(fixes: pl.DataFrame) -> tuple[geo.Floats, np.typing.NDArray[np.int64]]:
    return fixes.select(SPACE).to_numpy(order="c", writable=True), fixes["track"].to_numpy(writable=True)


def _within_area(fixes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    south, west, north, east = settings.area
    lon = C("lon").is_between(west, east) if west <= east else (C("lon") >= west) | (C("lon") <= east)
    return fixes.filter(C("lat").is_between(south, north), lon)


def _split_at_gaps(fixes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    return _split(fixes, C("time").diff() >= settings.gap)


def _split_at_jumps(fixes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    return _split(fixes, _step_m() >= settings.jump_m)


def _reachable(fixes: pl.DataFrame, *, least_m: float = 0, most_kmh: float = np.inf) -> pl.DataFrame:
    from dolbom.tracks.kernels import reachable

    at, track = _arrays(fixes)
    return fixes.filter(reachable(at, fixes["time"].dt.epoch().to_numpy() / 1e6, track, float(least_m), most_kmh / 3.6))


def _drop_too_fast(fixes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    return _reachable(fixes, most_kmh=settings.max_speed_kmh)


def _drop_too_near(fixes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    return _reachable(fixes, least_m=settings.min_step_m)


def _drop_clusters(fixes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Drop each cluster but for its front and back: as many fixes as it takes the person to walk its radius."""
    from dolbom.tracks.kernels import sequenced_clusters

    at, track = _arrays(fixes)
    cluster = sequenced_clusters(at, track, float(settings.cluster_radius_m), settings.cluster_fixes, settings.window)
    members = (
        fixes.with_row_index()
        .with_columns(cluster=cluster, step_m=pl.when(C("track").diff() == 0).then(_step_m()))
        .with_columns(C("step_m").mean().over("person"))
        .filter(C("cluster") >= 0)
        .with_columns((C(axis) - C(axis).mean()).over("cluster") for axis in SPACE)
    )
    radius_m = pl.sum_horizontal(C(*SPACE) ** 2).sqrt().max()
    ends = (radius_m / C("step_m").first()).fill_nan(1).ceil().clip(1)
    position = pl.int_range(pl.len())
    middle = members.filter(((position >= ends) & (position < pl.len() - ends)).over("cluster"))
    keep = np.ones(len(fixes), bool)
    keep[middle["index"].to_numpy()] = False
    return fixes.filter(keep)


def _drop_sharp_turns(fixes: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    from dolbom.tracks.kernels import without_sharp_turns

    return fixes.filter(without_sharp_turns(*_arrays(fixes), np.cos(np.radians(settings.min_angle_deg))))


STEPS: dict[str, Callable[[pl.DataFrame, Settings], pl.DataFrame]] = {
    "range": _within_area,
    "time": _split_at_gaps,
    "far": _split_at_jumps,
    "speed": _drop_too_fast,
    "near": _drop_too_near,
    "seq-dbscan": _drop_clusters,
    "angle": _drop_sharp_turns,
}
METHODS = {"seq-dbscan": ("range", "time", "far", "speed", "near", "seq-dbscan", "angle")}
