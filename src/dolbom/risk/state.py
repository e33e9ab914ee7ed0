"""How things stood on one day: each person's status, and who had been where."""

from datetime import date, timedelta

import polars as pl

from dolbom.risk.diseases import DISEASES, Disease, known_as
from dolbom.tables import note, pick, refuse
from dolbom.tables.vocabulary import INFECTIONS, VISITS
from dolbom.words import phrase

C = pl.col
# Of two statuses on one day, the later one here holds.
COURSE = pl.Enum(["clear", "contact", "immune", "infected", "recovered"])


def infection_records(people: pl.DataFrame, infections: pl.DataFrame | None) -> pl.DataFrame:
    """Statuses from both places where they may be, with each disease under our name for it."""
    if infections is None and "status" not in people:
        if "status_date" in people:
            refuse(phrase("bad.no_status"), "people")
        note(phrase("note.no_status"))
    given = [
        INFECTIONS.filled(table).select(*INFECTIONS.by_name) for table in (people, infections) if table is not None
    ]
    records = pl.concat(given)
    if blank := len(records.filter(C("status").is_null(), C("status_date").is_not_null())):
        note(phrase("note.blank_status", count=blank))
    records = records.drop_nulls("status")
    names = {name: known_as(name) for name in records["disease"].drop_nulls().unique()}
    return records.with_columns(C("disease").replace(names))


def choose_disease(records: pl.DataFrame, name: str | None, on: date) -> Disease:
    """The disease called `name`, or else the only one in the records, or in the current ones, or else COVID-19."""
    known = records.drop_nulls("disease").remove(C("status_date") > on)
    longest = max(max(disease.watch_days, disease.ill_days) for disease in DISEASES.values())
    current = known.remove(C("status_date") < on - timedelta(longest))
    named = (current if len(current) else known)["disease"].unique().sort().to_list()
    if name is None and len(named) > 1:
        refuse(phrase("bad.which_disease", diseases=named))
    return pick(DISEASES, known_as(name or next(iter(named), "covid-19")), "disease")


def statuses(records: pl.DataFrame, on: date, disease: Disease) -> pl.DataFrame:
    """Each person's latest `status` up to the day, with its `status_date` and the `days` since."""
    relevant = records.remove(C("disease") != disease.name)
    if len(relevant) < len(records):
        note(
            phrase("note.other_disease", count=len(records) - len(relevant), disease=phrase(f"disease.{disease.name}"))
        )
    if later := relevant.select((C("status_date") > on).sum()).item():
        note(phrase("note.later_status", count=later, on=on))
    undated = C("status_date").is_null() & C("status").is_in(["infected", "contact"])
    if count := relevant.select(undated.sum()).item():
        note(phrase("note.undated_status", count=count))
    # Being named as a contact does not end an illness or an immunity.
    own = pl.when(C("status") != "contact").then(pl.struct("status", "days")).forward_fill().over("person").struct
    holds = (own["status"] == "immune") | (own["status"] == "infected") & (own["days"] <= disease.ill_days)
    return (
        relevant.remove(C("status_date") > on)
        .with_columns(days=pl.when(undated).then(0).otherwise((on - C("status_date")).dt.total_days()))
        .sort("days", C("status").cast(COURSE), descending=[True, False])
        .remove(C("status") == "contact", holds)
        .unique("person", keep="last")
        .select("person", "status", "status_date", "days")
    )


def visitors(visits: pl.DataFrame, on: date, disease: Disease) -> pl.DataFrame:
    """Each person and place, once, where they belong or were at some time that still matters on the day."""
    since = on - timedelta(max(disease.watch_days, disease.ill_days))
    first, last = pl.coalesce("start", "end").dt.date(), pl.coalesce("end", "start").dt.date()
    return VISITS.filled(visits).remove((first > on) | (last < since)).select("person", "place").unique().sort(pl.all())
