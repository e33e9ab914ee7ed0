"""Every score for every person and place on one day, each with its reason."""

from datetime import date
from typing import NamedTuple

import polars as pl

from dolbom.risk import metrics, state
from dolbom.risk.clusters import cluster
from dolbom.risk.diseases import Disease
from dolbom.risk.settings import Settings
from dolbom.tables import Frame, read_together, reason
from dolbom.tables.times import day
from dolbom.tables.vocabulary import PEOPLE, PLACES

C = pl.col
DIGITS = 9


class Scores(NamedTuple):
    people: pl.DataFrame
    places: pl.DataFrame


class Assessment(NamedTuple):
    """The scores before clustering, with the facts behind them in further columns."""

    people: pl.DataFrame
    places: pl.DataFrame
    disease: Disease


def score(
    people: Frame,
    places: Frame,
    visits: Frame,
    *,
    on: date | str,
    infections: Frame | None = None,
    disease: str | None = None,
    settings: Settings | None = None,
    seed: int = 0,
) -> Scores:
    """People with severity, ISR and exposure, and places with GSR and exposure. Nothing after `on` is used."""
    settings = settings or Settings()
    found = assess(people, places, visits, on=on, infections=infections, disease=disease, settings=settings)
    return Scores(
        cluster(found.people, {"isr": 1}, k=settings.clusters, seed=seed).select(
            "person", "severity", "isr", "exposure", "cluster", "reason"
        ),
        cluster(found.places, {"gsr": 1}, k=settings.clusters, seed=seed).select(
            "place", "gsr", "exposure", "cluster", "reason"
        ),
    )


def assess(
    people: Frame,
    places: Frame,
    visits: Frame,
    *,
    on: date | str,
    infections: Frame | None = None,
    disease: str | None = None,
    settings: Settings | None = None,
) -> Assessment:
    from dolbom.risk import exposure

    settings, on = settings or Settings(), day(on, "on")
    tables = read_together(people=people, places=places, visits=visits, infections=infections)
    records = state.infection_records(tables["people"], tables.get("infections"))
    illness = state.choose_disease(records, disease, on)
    everyone = (
        PEOPLE.filled(tables["people"])
        .select("person", "age", "lat", "lon", "living_radius_m", "related_types")
        .join(state.statuses(records, on, illness), "person", how="left", maintain_order="left")
        .with_columns(C("status").fill_null("clear"))
        .with_columns(severity=metrics.severity(illness, settings))
    )
    present = state.visitors(tables["visits"], on, illness)
    present = present.join(
        everyone.select("person", "status", "status_date", "days", "severity"), "person", maintain_order="left"
    )
    present = exposure.chances(present, illness)

    ill = C("status") == "infected"
    facts = present.group_by("place").agg(
        cases=ill.sum(),
        recent_cases=(ill & (C("days") <= illness.ill_days)).sum(),
        contacts=((C("status") == "contact") & (C("severity") > 0)).sum(),
        onset=C("status_date").filter(ill).max(),
        exposure=exposure.chance(C("hazard")).sum(),
    )
    sites = (
        metrics.gsr(PLACES.filled(tables["places"]).select(*PLACES.by_name), present, settings)
        .join(facts, "place", how="left", maintain_order="left")
        .with_columns(
            C("cases", "recent_cases", "contacts", "exposure").fill_null(0), name=pl.coalesce("name", "place")
        )
    )
    sources = present.group_by("person").agg(
        exposure=exposure.chance(C("hazard").sum()),
        shared=C("place").get(C("hazard").round(DIGITS).arg_max()),
    )
    everyone = (
        metrics.isr(everyone, sites, present, settings)
        .join(sources, "person", how="left", maintain_order="left")
        .with_columns(C("exposure").fill_null(0).round(DIGITS))
        .with_columns(place=pl.when(C("exposure") > 0).then("shared").otherwise("riskiest"))
        .join(
            sites.select("place", "name", "visitors", "cases", "contacts", "onset"),
            "place",
            how="left",
            maintain_order="left",
        )
    )
    return Assessment(
        everyone.with_columns(C("severity", "isr").round(DIGITS), reason=_person_reason()),
        sites.with_columns(C("gsr", "exposure").round(DIGITS), reason=_place_reason(illness.ill_days)),
        illness,
    )


def _or_unknown(column: str) -> pl.Expr:
    return C(column).cast(pl.String).fill_null("?")


def _person_reason() -> pl.Expr:
    status, when = C("status"), _or_unknown("status_date")
    there = {"place": C("name"), "visitors": C("visitors"), "cases": C("cases"), "contacts": C("contacts")}
    return (
        pl.when(status == "infected")
        .then(reason("reason.infected", date=when))
        .when(C("severity") > 0)
        .then(reason("reason.contact", date=when))
        .when(status == "recovered")
        .then(reason("reason.recovered"))
        .when(status == "immune")
        .then(reason("reason.immune"))
        .when(C("exposure") > 0)
        .then(reason("reason.shared_place", **there, onset=_or_unknown("onset")))
        .when(C("place").is_not_null())
        .then(reason("reason.near_place", **there))
        .otherwise(reason("reason.no_exposure"))
    )


def _place_reason(ill_days: int) -> pl.Expr:
    counts = {name: C(name) for name in ("visitors", "cases", "contacts")}
    older = C("cases") - C("recent_cases")
    return (
        pl.when(older > 0)
        .then(
            reason("reason.place_older_cases", **counts, older=older, days=pl.lit(ill_days), onset=_or_unknown("onset"))
        )
        .when(C("cases") > 0, C("contacts") > 0)
        .then(reason("reason.place_cases_contacts", **counts, onset=_or_unknown("onset")))
        .when(C("cases") > 0)
        .then(reason("reason.place_cases", **counts, onset=_or_unknown("onset")))
        .when(C("contacts") > 0)
        .then(reason("reason.place_contacts", **counts))
        .otherwise(reason("reason.place_clear", **counts))
    )
