"""The paper's three scores: severity, group safety risk (GSR) and individual safety risk (ISR)."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from dolbom import geo
from dolbom.risk.diseases import Disease
from dolbom.risk.settings import Settings
from dolbom.tables import spelling

C = pl.col
PEOPLE_AT_ONCE = 5_000


def severity(disease: Disease, settings: Settings) -> pl.Expr:
    """Eq. 5 to 7, as a sum. Where the age is unknown, the days take all the weight."""
    days, age = 1 - C("days") / disease.watch_days, (C("age") / 100).clip(0, 1)
    contact = (settings.age_weight * age + (1 - settings.age_weight) * days).fill_null(days)
    return (
        pl.when(C("status") == "infected")
        .then(1.0)
        .when(C("status") == "contact", days >= 0)
        .then(contact)
        .otherwise(0)
    )


def gsr(places: pl.DataFrame, present: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Eq. 8 and 9. `present` has a row for each visitor of a place, with their severity. No area counts as full."""
    averaged = C("severity") if settings.average == "all" else C("severity").filter(C("severity") > 0)
    groups = present.group_by("place").agg(visitors=pl.len(), mean=averaged.mean())
    density = (C("visitors") * settings.safe_area_m2 / C("area_m2")).clip(0, 1).fill_null(1)
    return (
        places.join(groups, "place", how="left", maintain_order="left")
        .with_columns(C("visitors").fill_null(0), gsr=(C("mean") * density).fill_null(0))
        .drop("mean")
    )


def isr(people: pl.DataFrame, places: pl.DataFrame, present: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Eq. 14, as a sum. Adds `isr`, and the `riskiest` of the places around each person."""
    own = present.select("person", "place", nearness=1.0)
    threat = C("nearness") * C("gsr")
    parts = []
    for some, near in _nearby(people, places, settings):
        around = pl.concat([own.join(some, "person", how="semi"), near]).unique(
            ["person", "place"], keep="first", maintain_order=True
        )
        ranked = around.join(places.select("place", "gsr"), "place", maintain_order="left").group_by("person")
        parts.append(ranked.agg(around=threat.mean(), riskiest=C("place").get(threat.arg_max())))
    total = settings.severity_weight * C("severity") + (1 - settings.severity_weight) * C("around").fill_null(0)
    return people.join(pl.concat(parts), "person", how="left", maintain_order="left").with_columns(
        isr=pl.when(C("status") == "infected").then(1.0).otherwise(total),
        riskiest=pl.when(C("around") > 0).then("riskiest"),
    )


def _nearby(
    people: pl.DataFrame, places: pl.DataFrame, settings: Settings
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Everyone, some at a time, with the places of related types within their living radius and how near each is."""
    located = C("lat").is_not_null() & C("lon").is_not_null()
    sites = places.filter(located).sort("place")
    at_home = people.filter(located & bool(len(sites))).with_columns(
        C("living_radius_m").fill_null(settings.living_radius_m)
    )
    none = pl.DataFrame(schema={"person": pl.String, "place": pl.String, "nearness": pl.Float64})
    yield people.join(at_home, "person", how="anti"), none
    if at_home.is_empty():
        return

    from scipy.spatial import KDTree

    tree = KDTree(geo.in_space(sites["lat"], sites["lon"]))
    types = sites["type"].replace({name: spelling(name) for name in sites["type"].drop_nulls().unique()})
    for some in at_home.sort("living_radius_m", "lat").iter_slices(PEOPLE_AT_ONCE):
        radius = some["living_radius_m"].to_numpy()
        homes = KDTree(geo.in_space(some["lat"], some["lon"]))
        pairs = homes.sparse_distance_matrix(tree, radius.max(), output_type="ndarray")
        pairs = pairs[pairs["v"] <= radius[pairs["i"]]]
        i, j = (np.ascontiguousarray(pairs[axis]) for axis in "ij")
        near = pl.DataFrame(
            {"person": some["person"][i], "place": sites["place"][j], "nearness": 1 - pairs["v"] / radius[i]}
        )
        if some["related_types"].null_count() < len(some):
            listed = (
                some["related_types"].str.to_lowercase().str.replace_all(r"[^\w,;|/·]|_", "").str.extract_all(r"\w+")
            )
            near = near.filter(listed[i].is_null() | listed[i].list.contains(pl.lit(types[j])).fill_null(False))
        yield some, near.sort("place")
