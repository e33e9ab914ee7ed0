"""The section on welfare: people who lack what others like them have."""

import polars as pl

from dolbom import welfare
from dolbom.brief.items import Outcome, Request, Tables, Urgency, items
from dolbom.tables import encoded
from dolbom.tables.vocabulary import ENROLMENTS
from dolbom.words import phrase

C = pl.col
LEAST_CHANCE, MOST_EACH = 0.6, 3


def from_welfare(tables: Tables, request: Request) -> Outcome:
    enrolments = ENROLMENTS.filled(tables["enrolments"]).remove(C("date") > request.on)
    model = welfare.fit(
        tables["people"], enrolments, tables.get("programmes"), tables.get("questions"), seed=request.seed
    )
    known = welfare.surveyed(tables["people"], enrolments)
    offers = welfare.recommend(known, enrolments, model=model, top=MOST_EACH, on=request.on)
    actions = [
        encoded(phrase("action.welfare_gap_how", how=how) if how else phrase("action.welfare_gap"))
        for how in model.programmes["how_to_apply"]
    ]
    catalogue = model.programmes.select("programme", name=pl.coalesce("name", "programme"), action=pl.Series(actions))
    gaps = offers.filter(C("score") >= LEAST_CHANCE).join(catalogue, "programme", maintain_order="left")
    counts = gaps.group_by("name").len("people").sort("people", "name", descending=[True, False])
    return Outcome(
        items(gaps, kind=pl.lit("welfare_gap"), urgency=Urgency.WEEK.value, weight="score"),
        phrase("summary.welfare", people=len(known), gaps=gaps["person"].n_unique()),
        counts.head(8),
    )
