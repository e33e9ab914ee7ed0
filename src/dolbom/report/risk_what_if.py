"""The what-ifs that the page works out on the user's own people and places."""

from typing import Any

import numpy as np
import polars as pl

from dolbom.geo import Floats
from dolbom.risk import Assessment, what_if
from dolbom.risk.mixing import Bools
from dolbom.tables import in_words
from dolbom.words import Language

C = pl.col
AIR_CHANGES_PER_H = 6
MOST_LINKS = 1_000_000  # between people and places. Every what-if goes through all of them again


def trials(found: Assessment, places: pl.DataFrame, lang: Language) -> dict[str, Any]:
    """The paper's two `visits`, and `measures` at one place, from `places` with the riskiest first."""
    places = public(found, places)
    too_large = len(found.mixing.links.person) > MOST_LINKS
    if too_large or places.is_empty() or not found.severity.any():
        return {"visits": [], "measures": None, "too_large": too_large}
    riskiest, safest = places.row(0, named=True), places.row(-1, named=True)
    healthy = found.state.well & (found.contacts.degree == 0)
    latest_first = -np.nan_to_num(found.state.onset, nan=-np.inf)
    visits = [
        _visit(found, "healthy_visits", healthy, found.isr, riskiest) if riskiest["gsr"] else None,
        _visit(found, "case_visits", found.state.ill, latest_first, safest),
    ]
    worst = places.sort("exposure", descending=True, maintain_order=True).row(0, named=True)
    return {
        "visits": list(filter(None, visits)),
        "measures": measures(found, worst, lang) if worst["exposure"] else None,
        "too_large": False,
    }


def public(found: Assessment, places: pl.DataFrame) -> pl.DataFrame:
    """Those in use, other than homes, which are neither closed nor open to visitors."""
    homes = found.centre.places["place"].filter(found.centre.rooms["group"] == "household")
    return places.filter(C("people") > 0, ~C("place").is_in(homes.implode()))


def _visit(found: Assessment, name: str, among: Bools, order: Floats, place: dict[str, Any]) -> dict[str, Any] | None:
    """The visit of the first in `order`, `among` those who do not go there already."""
    links, rows = found.mixing.links, np.flatnonzero(among)
    rows = rows[~np.isin(rows, links.person[links.place == found.centre.row_of("place", place["place"])])]
    if not len(rows):
        return None
    people = found.centre.people["person", "name"][rows].with_columns(row=rows, order=order[rows])
    person = people.sort("order", "person").row(0, named=True)
    row, changes = person["row"], what_if(found, person=person["person"], place=place["place"])
    before = {
        ("person", "isr"): found.isr[row],
        ("person", "cluster"): found.people_clusters.labels[row],
        **{("place", measure): place[measure] for measure in ("gsr", "cluster", "exposure")},
    }
    named = C("id") == C("subject").replace({"person": person["person"], "place": place["place"]})
    after = {(it["subject"], it["measure"]): it["after"] for it in changes.filter(named).to_dicts()}
    others = changes.remove(named).unique(["subject", "id"])["subject"]
    return {
        "name": name,
        "person": person,
        "place": place,
        "rows": [(*key, value, after.get(key, value)) for key, value in before.items()],
        "others": {"people": (others == "person").sum(), "places": (others == "place").sum()},
    }


def measures(
    found: Assessment, place: dict[str, Any], lang: Language, air_changes: float = AIR_CHANGES_PER_H
) -> dict[str, Any]:
    outcomes = {
        "close": what_if(found, close=place["place"]),
        "ventilate": what_if(found, ventilate=place["place"], air_changes_per_h=air_changes),
    }
    whole = pl.concat(
        changes.filter(subject="outbreak", measure="expected_cases").with_columns(
            measure=pl.lit(name), averted=C("before") - C("after")
        )
        for name, changes in outcomes.items()
    )
    return {"place": place, "rows": in_words(whole, lang).to_dicts(), "air_changes": air_changes}
