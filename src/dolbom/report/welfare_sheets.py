"""A printable sheet for each person, of the programmes to tell them about."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from dolbom.report.rendering import render
from dolbom.tables import Frame, in_words, read_together
from dolbom.tables.vocabulary import PEOPLE, PROGRAMMES
from dolbom.words import Language, language

C = pl.col
MOST_SHEETS = 1_000


@dataclass(frozen=True)
class Sheet:
    """What the `sheet` macro of `sheet.html` shows. It is handed over, so it has no score and no contact details."""

    person: str
    name: str | None
    nurse: str | None
    offers: list[dict[str, Any]]


def sheets(
    offers: pl.DataFrame, people: Frame, programmes: Frame | None = None, lang: Language | None = None
) -> list[Sheet]:
    """A sheet for each person in a table from `recommend` or `gaps`, in the order in which they first appear."""
    tables = read_together(people=people, programmes=programmes)
    listed = PROGRAMMES.filled(tables.get("programmes", offers.select("programme").unique()))
    rows = in_words(offers.select("person", "programme", "reason"), lang).join(
        listed.select("programme", "name", "description"), "programme", "left", maintain_order="left"
    )
    each = rows.group_by("person", maintain_order=True).agg(
        offers=pl.struct("reason", "description", name=pl.coalesce("name", "programme"))
    )
    who = PEOPLE.filled(tables["people"]).select("person", "name", "nurse")
    return [Sheet(**row) for row in each.join(who, "person", "left", maintain_order="left").to_dicts()]


def sheets_page(
    offers: pl.DataFrame,
    people: Frame,
    programmes: Frame | None = None,
    *,
    on: date | None = None,
    lang: Language | None = None,
) -> str:
    """One HTML file that needs no network, with the first `MOST_SHEETS` people's sheets."""
    lang, everyone = lang or language(), offers["person"].unique(maintain_order=True)
    shown = sheets(offers.filter(C("person").is_in(everyone[:MOST_SHEETS].implode())), people, programmes, lang)
    return render("sheets.html", lang, sheets=shown, unshown=len(everyone) - len(shown), on=on)
