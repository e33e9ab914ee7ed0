"""Welfare for one person at a time, and the catalogue. It runs in the analysis process, which keeps the model."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from dolbom import welfare
from dolbom.report.welfare_sheets import Sheet, sheets
from dolbom.service import clock
from dolbom.service.config import config
from dolbom.service.models import Record, Resident, Snooze, User
from dolbom.service.registry import records
from dolbom.tables import collecting_notes
from dolbom.tables.vocabulary import ENROLMENTS
from dolbom.welfare.survey import column_of

C = pl.col
TOP = 5
NOBODY = pl.DataFrame({"person": ["visitor"]})


class Asked(NamedTuple):
    """A question, the column that holds this person's answer, and that answer as a form gives it."""

    question: welfare.Question
    column: str
    answer: str


class Offers(NamedTuple):
    """`sheet.offers` has a row for each of `programmes`. They are `learnt` unless the rules alone rank them."""

    sheet: Sheet
    programmes: list[tuple[str, float | None]]
    held: list[str]
    learnt: bool


def _listed() -> tuple[str, ...]:
    """The rows themselves say whether what was made of them is still good."""
    return records.json_rows(Record.objects.filter(table="programmes"))


def _model() -> welfare.Model | None:
    file, listed = config().welfare_model, _listed()
    if not (listed or Record.objects.filter(table="enrolments").exists()):
        return None
    return _loaded(file.stat().st_mtime_ns if file.exists() else None, listed)


@lru_cache(1)
def _loaded(written: int | None, listed: tuple[str, ...]) -> welfare.Model | None:
    """Before the first brief there is no model, and the rules speak alone."""
    programmes = records.stored("programmes") if listed else None
    with collecting_notes():
        if written is None:
            return None if programmes is None else welfare.fit(NOBODY, None, programmes)
        model = welfare.Model.from_bytes(config().welfare_model.read_bytes())
        return model if programmes is None else model.offering(programmes)


def _row(person: str | None) -> pl.DataFrame:
    return records.people_frame(Resident.objects.filter(pk=person)) if person else NOBODY


def survey(person: str | None) -> list[Asked] | None:
    """None if there are no programmes to ask for."""
    if (model := _model()) is None:
        return None
    row, found = _row(person), []
    for question in model.questions:
        column, answer = column_of(row, question.column), ""
        if column is not None and column[0] is not None:
            read, answer = question.read(column)[0], str(column[0])
            if not np.isnan(read):
                answer = f"{read:.10g}" if question.numeric else question.choices[int(read)]
        found.append(Asked(question, question.column if column is None else column.name, answer))
    return found


def offers(person: str | None, answers: Mapping[str, str] | None = None) -> Offers | None:
    """For a resident, or with no `person` for a visitor who gave these `answers`."""
    if (model := _model()) is None:
        return None
    row, today = _row(person), clock.today()
    row = row.hstack([pl.Series(name, [answer]) for name, answer in (answers or {}).items() if answer])
    history = ENROLMENTS.filled(records.stored("enrolments", [person or ""])).remove(C("date") > today)
    declined = list(Snooze.objects.filter(person=person or "", until=None).values_list("programme", flat=True))
    with collecting_notes():  # most are about the questions that were left blank
        found = welfare.recommend(
            row, history if len(history) else None, model=model, top=TOP + len(declined), on=today
        )
        found = found.remove(C("programme").is_in(declined)).head(TOP)
        who = row[[name for name in ("person", "name", "nurse") if name in row]]
        if carer := User.objects.filter(residents=person or "").first():  # `nurse` may be only a user name
            who = who.with_columns(nurse=pl.lit(str(carer)))
        made = sheets(found, who, model.programmes.join(found, "programme", how="semi") if len(found) else None)
    names = dict(model.programmes["programme", "name"].rows())
    held = [names.get(it) or it for it in history.remove(C("end") < today)["programme"].unique(maintain_order=True)]
    first = who.row(0, named=True)
    sheet = made[0] if made else Sheet(first["person"], first.get("name"), first.get("nurse"), [])
    return Offers(sheet, found["programme", "score"].rows(), held, model.recommender is not None)


@lru_cache(1)
def _catalogue(listed: tuple[str, ...]) -> welfare.Catalogue:
    return welfare.Catalogue(records.stored("programmes"))


def search(query: str, like: str, region: str, stage: str) -> list[dict[str, object]]:
    """The programmes that answer `query`, or else those `like` one."""
    catalogue = _catalogue(_listed())
    find, what = (catalogue.search, query) if query else (catalogue.similar, like)
    return find(what, region=region or None, stage=stage or None, top=20).to_dicts()
