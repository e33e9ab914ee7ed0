"""The programmes to offer each person, and why."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from dolbom import progress
from dolbom.tables import Frame, encoded, note, read_together, refuse
from dolbom.tables.times import day
from dolbom.tables.vocabulary import ENROLMENTS
from dolbom.welfare import survey
from dolbom.welfare.eligibility import screen
from dolbom.welfare.model import Model, fit, matrix
from dolbom.words import phrase

C = pl.col
PEOPLE_AT_ONCE = 20_000
SCHEMA = {"person": pl.String, "rank": pl.Int64, "programme": pl.String, "score": pl.Float64, "reason": pl.String}


def recommend(
    people: Frame,
    enrolments: Frame | None = None,
    programmes: Frame | None = None,
    questions: Frame | None = None,
    *,
    model: Model | None = None,
    top: int = 5,
    on: date | str | None = None,
    method: str = "cvae-cf",
    seed: int = 0,
) -> pl.DataFrame:
    """Each person's `top` programmes, among those that no rule excludes and that they do not have.

    With no `model`, one is fitted first. An enrolment that ended before `on` is one that the person no longer has;
    without `on`, every enrolment counts.
    """
    if top < 1:
        refuse(phrase("bad.below", value=top, low=1), "top")
    if model is None:
        if enrolments is None:
            refuse(phrase("bad.model_or_enrolments"))
        model = fit(people, enrolments, programmes, questions, method=method, seed=seed)
    elif programmes is not None or questions is not None:
        refuse(phrase("bad.model_has_them"))
    tables = read_together(people=people, enrolments=enrolments)
    history = ENROLMENTS.filled(tables.get("enrolments", pl.DataFrame(schema=ENROLMENTS.schema("UTC"))))
    if len(new := history.join(model.programmes, "programme", how="anti")):
        note(phrase("note.new_programmes", count=len(new), value=new["programme"][0]))
    current = history if on is None else history.remove(C("end") < day(on, "on"))
    everyone = tables["people"]
    if absent := [it.column for it in model.questions if survey.column_of(everyone, it.column) is None]:
        note(phrase("note.not_asked", columns=absent))
    survey.check_answers(everyone, {it.column: it.kind for it in model.questions})
    slices = progress.track(
        everyone.iter_slices(PEOPLE_AT_ONCE), phrase("progress.offers"), -(-len(everyone) // PEOPLE_AT_ONCE)
    )
    rows = [row for some in slices for row in _offers(model, some, history, current, top)]
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _offers(
    model: Model, people: pl.DataFrame, history: pl.DataFrame, current: pl.DataFrame, top: int
) -> Iterator[tuple[Any, ...]]:
    x, answers = survey.encode(people, model.questions)
    chances = model.recommender.chances(x, matrix(history, people, model.programmes))
    excluded, unanswered = screen(people, model.programmes)
    chances[excluded | matrix(current, people, model.programmes)] = -1
    best = np.argsort(-chances, axis=1, kind="stable")[:, :top]

    # The reason is the person's answer whose sharers most surely use the programme: the lower Wilson bound.
    n, share = model.sharing[:, None].clip(1), model.using / model.sharing[:, None].clip(1)
    surely = (share + 2 / n - 2 * np.sqrt(share * (1 - share) / n + 1 / n**2)) / (1 + 4 / n)
    surely[1:][model.sharing[1:] < survey.LEAST_PEOPLE] = -1
    telling = np.column_stack([np.where(answers, surely.T[column], -2).argmax(axis=1) for column in best.T])
    shared = [phrase("answer.everyone"), *(answer for question in model.questions for answer in question.answers)]
    programmes = model.programmes.to_dicts()
    for row, person in enumerate(people["person"]):
        for rank, (p, a) in enumerate(zip(best[row].tolist(), telling[row].tolist(), strict=True), 1):
            if chances[row, p] < 0:
                break
            programme = programmes[p]
            why = phrase(
                "reason.offer",
                programme=programme["name"] or programme["programme"],
                answer=shared[a],
                sharing=int(model.sharing[a]),
                using=int(model.using[a, p]),
            )
            if to_ask := [question for question, blank in unanswered[p] if blank[row]]:
                why = phrase("reason.offer_to_check", offer=why, questions=to_ask)
            yield person, rank, programme["programme"], round(float(chances[row, p]), 4), encoded(why)
