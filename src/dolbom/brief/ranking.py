"""One list out of the sections' items."""

import polars as pl

from dolbom.brief.items import Tables
from dolbom.kinds import KINDS, Urgency
from dolbom.tables.vocabulary import PEOPLE, PLACES

C = pl.col
CONTACT = ("name", "phone", "address", "region")


def rank(items: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    """Urgent items first, each followed by the rest of its person's, with a way to reach them.

    Scores of different engines cannot be compared, so within an urgency the kinds take turns, each with its weightiest.
    """
    subject = ("person", "place", "region")
    ordered = (
        items.sort("weight", *subject, "reason", descending=[True, False, False, False, False], nulls_last=True)
        .with_columns(turn=pl.int_range(pl.len()).over("urgency", "kind"))
        .sort("urgency", "turn", C("kind").cast(pl.Enum(list(KINDS))))
        .with_row_index("position")
        .sort(C("position").min().over(subject), "position")
    )
    people = PEOPLE.filled(tables.get("people", pl.DataFrame())).select("person", *CONTACT, "age", "nurse")
    places = PLACES.filled(tables.get("places", pl.DataFrame())).select("place", *CONTACT)
    known = pl.concat([people.drop_nulls("person"), places.drop_nulls("place")], how="diagonal")
    return ordered.join(known, ["person", "place"], how="left", nulls_equal=True, maintain_order="left").select(
        pl.int_range(1, pl.len() + 1).alias("rank"),
        "person",
        "place",
        pl.coalesce("region", "region_right"),
        "kind",
        "reason",
        "action",
        C("urgency").replace_strict({level.value: level.name.lower() for level in Urgency}, return_dtype=pl.String),
        "name",
        C("age").floor().cast(pl.Int64),
        "phone",
        "address",
        "nurse",
        "programme",
    )
