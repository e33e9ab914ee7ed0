"""The section on welfare: people who lack what others like them have."""

import polars as pl

from dolbom import welfare
from dolbom.brief.items import Outcome, Request, Tables, items
from dolbom.tables.vocabulary import ENROLMENTS
from dolbom.words import phrase

C = pl.col


def from_welfare(tables: Tables, request: Request) -> Outcome:
    people, enrolments = tables["people"], tables.get("enrolments")
    if enrolments is not None:
        enrolments = ENROLMENTS.filled(enrolments).remove(C("date") > request.on)
    model = welfare.fit(people, enrolments, tables.get("programmes"), tables.get("questions"), seed=request.seed)
    if enrolments is not None and model.recommender:
        people, summary, top = welfare.surveyed(people, enrolments), "summary.welfare", 3
    else:
        # Nearly everyone meets some rules, and may have the programme already.
        summary, top = "summary.welfare_rules", 1
    names = model.programmes.select("programme", name=pl.coalesce("name", "programme"))
    gaps = welfare.gaps(people, enrolments, model=model, top=top, on=request.on).join(names, "programme")
    if request.declined is not None:
        gaps = gaps.join(request.declined, ["person", "programme"], how="anti")
    counts = gaps.group_by("name").len("people").sort("people", "name", descending=[True, False])
    return Outcome(
        items(gaps, kind=pl.lit("welfare_gap"), weight=1 / C("rank")),
        phrase(summary, people=len(people), gaps=gaps["person"].n_unique()),
        counts.head(8),
        model=model,
    )
