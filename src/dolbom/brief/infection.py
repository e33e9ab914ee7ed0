"""The sections on infection: people and places today, and regions in the weeks ahead."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from dolbom import forecast, risk
from dolbom.brief import movement
from dolbom.brief.items import Outcome, Request, Tables, items
from dolbom.risk.scoring import people_scores, place_details
from dolbom.risk.state import current_diseases
from dolbom.tables import encoded, note, reason, refuse
from dolbom.words import phrase

C = pl.col
ELDERLY, CHARTED = 65, 8
LEAST_EXPOSURE = 0.03
CLUSTER_CASES, CLUSTER_SHARE = 2, 0.1
LIKELY, LEAST_WEEKLY_CASES, STALE = 0.6, 5, timedelta(days=21)


def from_risk(tables: Tables, request: Request) -> Outcome:
    found = risk.assess_each(
        tables["people"],
        tables["places"],
        movement.visits(tables, request),
        infections=tables.get("infections"),
        on=request.on,
        disease=request.diseases,
        settings=request.settings,
    )
    known = request.settings.known_diseases
    unscored = [it for it in current_diseases(found[0].centre.records, request.on, known) if it not in known]
    outcome = _of_disease(found[0]) if len(found) == 1 else _of_several(found)
    return replace(outcome, warning=phrase("outbreak.unscored", names=unscored[:CHARTED])) if unscored else outcome


def _of_several(found: Sequence[risk.Assessment]) -> Outcome:
    rows, summaries, charted = [], [], []
    for it in found:
        outcome, label = _of_disease(it), it.disease.label
        # A reason is JSON already, so it is set into the other as it is.
        opening = encoded(phrase("reason.for_disease", disease=label, what=0)).removesuffix("0}")
        rows.append(outcome.items.with_columns(reason=opening + C("reason") + "}"))
        summaries.append(outcome.summary)
        charted.append(outcome.evidence.head(CHARTED // len(found) or 1))
    return Outcome(pl.concat(rows), phrase("summary.each", parts=summaries), pl.concat(charted))


def _of_disease(found: risk.Assessment) -> Outcome:
    everyone = people_scores(found).with_columns(
        age=found.centre.people["age"],
        days=-found.state.onset,
        case=found.state.ill,
        contact=found.contacts.degree == 1,
    )
    sites, ill, contact = place_details(found), C("case") & (C("days") <= found.disease.ill_days), C("contact")
    people = items(
        everyone.filter(ill | contact | (C("exposure") >= LEAST_EXPOSURE)),
        kind=pl.lit("infection_risk"),
        pressing=(ill | contact) & (C("age") >= ELDERLY),
        weight=C("isr") + C("exposure") + (C("age").fill_null(0) / 100) - ill * C("days").fill_nan(0) / 1000,
        action=pl.when(ill).then(None).otherwise(reason("action.exposed", days=pl.lit(found.disease.watch_days))),
    )
    share = C("recent_cases") / C("visitors")
    clusters = sites.filter(C("recent_cases") >= CLUSTER_CASES)
    places = items(
        clusters,
        kind=pl.lit("place_risk"),
        pressing=share >= CLUSTER_SHARE,
        weight=C("recent_cases") * share,
    )
    summary = phrase(
        "summary.risk",
        disease=found.disease.label,
        days=found.disease.ill_days,
        **everyone.select(cases=ill.sum(), contacts=contact.sum()).row(0, named=True),
        places=len(clusters),
    )
    worst = sites.filter(C("visitors") > 0).sort(C("recent_cases") * share, "gsr", "visitors", "place", descending=True)
    evidence = worst.head(CHARTED).select("name", "contacts", "visitors", cases="recent_cases")
    return Outcome(pl.concat([places, people]), summary, evidence)


def from_forecast(tables: Tables, request: Request) -> Outcome:
    """Rising: the next week will probably outdo the last, which outdid the one before by more than chance."""
    cases = forecast.new_cases(tables["cases"].filter(C("date") <= request.on), cumulative=request.cumulative)
    last = cases.drop_nulls("cases").select(C("date").max()).item()
    if last is None or request.on - last > STALE:
        refuse(phrase("bad.stale_cases", days=STALE.days, on=request.on), "cases")
    # Weeks end on the last day with counts, so that the newest days are not left out.
    flows, weekday = movement.flows(tables, request), last.isoweekday()
    outlook = forecast.outlook(cases, flows, weekly=True, cumulative=False, week_end=weekday, seed=request.seed)
    series = outlook.question.series
    ahead = outlook.summary.with_columns(C(pl.Int64).cast(float)).select(
        "region", date="target_end_date", low="low_95", middle="median", high="high_95", chance="chance_of_rise"
    )
    # The series scales a week with missing days up to seven. A reason gives the sums that the file has.
    weeks_ago = (last - C("date")).dt.total_days() // 7
    reported = cases.group_by("region").agg(
        summed_now=C("cases").filter(weeks_ago == 0).sum(),
        summed_before=C("cases").filter(weeks_ago == 1).sum(),
        end=C("date").filter(C("cases").is_not_null()).max(),
    )
    regions = (
        pl.DataFrame({"region": series.regions, "before": series.cases[-2].round(), "now": series.cases[-1].round()})
        .fill_nan(None)
        .join(reported, "region", maintain_order="left")
        .with_columns(partial=C("now").is_null() & (C("summed_now") > 0), now=pl.coalesce("now", "summed_now"))
        .join(ahead.filter(C("date") == C("date").min()), "region", maintain_order="left")
        .with_columns(weight=(C("now") - C("before")) / (C("now") + C("before")).clip(1).sqrt())
    )
    # A forecast sets aside a sudden jump and a week that is mostly missing, so those are listed on their counts.
    jumped = (C("weight") >= 3) & (C("partial") | (C("now") >= 3 * C("before")))
    rising = regions.filter(
        C("summed_now") >= LEAST_WEEKLY_CASES,
        C("summed_now") > C("summed_before"),
        jumped | ((C("chance") >= LIKELY) & (C("weight") >= 2)),
    )
    sums = {"now": C("summed_now"), "before": C("summed_before")}
    week = (
        pl.struct(key=pl.lit("reason.week_of"), date=C("end").dt.to_string("%m-%d"))
        if cases["date"].dt.weekday().n_unique() < 4
        else pl.struct(
            key=pl.lit("reason.days"), start=pl.lit(f"{last - timedelta(6):%m-%d}"), end=pl.lit(f"{last:%m-%d}")
        )
    )
    rows = items(
        rising,
        kind=pl.lit("rising_cases"),
        pressing=(C("now") >= 2 * C("before")) & (C("weight") >= 3),
        reason=pl.when("partial")
        .then(reason("reason.rising_so_far", week=week, **sums))
        .when(C("chance") < LIKELY)
        .then(reason("reason.jump", week=week, **sums))
        .otherwise(
            reason("reason.rising_cases", week=week, **sums, chance="chance", low="low", middle="middle", high="high")
        ),
    )
    shown = (
        (rising if len(rising) else regions)
        .sort("weight", descending=True, nulls_last=True, maintain_order=True)
        .head(3 if len(rising) else 1)
    )
    history = pl.DataFrame(
        {
            "region": series.regions * len(series.ends[-12:]),
            "date": np.repeat(np.array(series.ends[-12:], "datetime64[D]"), len(series.regions)),
            "cases": series.cases[-12:].ravel().round(),
        }
    )
    evidence = shown.select("region").join(
        pl.concat([history, ahead.drop("chance")], how="diagonal_relaxed").sort("date"),
        "region",
        maintain_order="left_right",
    )
    unjudged = regions.filter(C("before").is_null() | C("partial") | (C("end") <= last - timedelta(7)))
    unjudged = unjudged.join(rising, "region", how="anti", maintain_order="left")
    if len(unjudged):
        note(phrase("note.unjudged_regions", count=len(unjudged), regions=unjudged["region"][:5].to_list()))
    summary = phrase("summary.forecast", regions=len(regions) - len(unjudged), rising=len(rising), end=last)
    return Outcome(rows, summary, evidence.fill_nan(None))
