"""The outbreak as one viewer may see it."""

from datetime import date
from pathlib import Path
from typing import Any

import polars as pl
from django.db.models import Q, QuerySet

from dolbom.service import analysis
from dolbom.service.access import ADMIN, OFFICER, Viewer
from dolbom.service.models import Resident
from dolbom.service.registry import records
from dolbom.tables import InputError, Problem, to_bytes
from dolbom.tables.vocabulary import PLACES
from dolbom.words import phrase, say

C = pl.col
ROLES = (ADMIN, OFFICER)
SUGGESTED, ASKED_AT_ONCE = 20, 500
CALL_COLUMNS = ("person", "name", "phone", "age", "last_exposure", "place_name", "monitor_until", "exposure")


def figures(
    viewer: Viewer, part: str, on: date, disease: str | None = None, *, action: str = "view", **options: Any
) -> dict[str, Any]:
    """One of the parts in `infection.figures`, without the people whom the viewer may not name."""
    viewer.require(*ROLES)
    found: dict[str, Any] = analysis.ask("infection.figures.of", part, on, disease, **options)
    if ids := [it["person"] for it in found.get("people", ())]:
        named = viewer.named().filter(pk__in=ids) if len(ids) <= ASKED_AT_ONCE else viewer.named()
        allowed = set(named.values_list("pk", flat=True))
        found["people"] = [it for it in found["people"] if it["person"] in allowed]
        viewer.log(action, [it["person"] for it in found["people"]], "risk")
    return found


def call_list(viewer: Viewer, on: date, disease: str | None) -> bytes:
    """Every contact to monitor, as an Excel file."""
    rows = figures(viewer, "contacts", on, disease, action="export").get("people", [])
    cells = [
        it | {"place_name": it["place_name"] or it["place"], "exposure": round(100 * it["exposure"], 1)} for it in rows
    ]
    sheet = {say(phrase(f"calls.{column}")): [it[column] for it in cells] for column in CALL_COLUMNS}
    return to_bytes(pl.DataFrame(sheet), Path("contacts.xlsx"))


def label(key: str, name: str | None) -> str:
    """How a person or place is suggested, so that namesakes can be told apart."""
    return f"{name} ({key})" if name and name != key else key


def people_like(viewer: Viewer, text: str) -> list[Resident]:
    viewer.require(*ROLES)
    like = Q(name__icontains=text) | Q(pk__icontains=text) | Q(phone__contains=text) | Q(pk__in=_keys_in(text))
    found = list(_present(viewer).filter(like).order_by("name", "pk")[:SUGGESTED]) if text else []
    if found:
        viewer.log("view", [it.pk for it in found], "risk")
    return found


def places_like(viewer: Viewer, text: str) -> list[str]:
    viewer.require(*ROLES)
    labels = (label(*row) for row in _places().iter_rows())
    return sorted(it for it in labels if text.casefold() in it.casefold())[:SUGGESTED]


def person_called(viewer: Viewer, text: str) -> str:
    like = _present(viewer).filter(Q(pk__in=_keys_in(text)) | Q(name=text))
    return _meant(text, list(like.values_list("pk", "name")), "person") or _refuse("unknown_person", text, "person")


def place_called(text: str) -> str | None:
    like = _places().filter(C("place").is_in(_keys_in(text)) | (C("name") == text))
    return _meant(text, like.rows(), "place")


def known_place(text: str) -> str:
    return place_called(text) or _refuse("unknown_place", text, "place")


def _present(viewer: Viewer) -> QuerySet[Resident]:
    return viewer.named().filter(standing=Resident.Standing.ACTIVE)


def _places() -> pl.DataFrame:
    return PLACES.filled(records.stored("places"))["place", "name"]


def _keys_in(text: str) -> list[str]:
    """The ids that the text may be, or be the label of. A name or an id may itself hold brackets."""
    return [text, *(text[n + 2 : -1] for n in range(len(text)) if text.startswith(" (", n))]


def _meant(text: str, rows: list[Any], column: str) -> str | None:
    keys: list[str] = [key for key, name in rows if text in (key, label(key, name))]
    keys = keys or [key for key, name in rows if name == text]
    return _refuse("namesakes", text, column) if keys[1:] else next(iter(keys), None)


def _refuse(why: str, text: str, column: str) -> str:
    raise InputError([Problem(phrase(f"case.{why}", value=text), column=column)])
