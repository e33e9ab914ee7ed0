"""Why a programme is offered: what raised its chance most, the rules met, what is left to ask, and how to apply."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from dolbom.tables import encoded, spelling
from dolbom.welfare import survey
from dolbom.welfare.eligibility import MET, Verdicts
from dolbom.welfare.methods import Explaining, Floats, Mask, Recommender
from dolbom.welfare.model import Model
from dolbom.words import Phrase, phrase

Rows = NDArray[np.intp]
MOST_CAUSES = 3
LEAST_EFFECT = 0.1  # on the logit: a tenth more odds
AT_ONCE = 4096


@dataclass(frozen=True)
class Known:
    """What is known of some people: their answers, the inputs made of those, their history, and the rules they meet."""

    answers: survey.Answers
    x: Floats
    history: Mask
    verdicts: Verdicts


def reasons(model: Model, known: Known, people: Rows, programmes: Rows) -> Iterator[str]:
    """A reason for each pair of a row of `known` and a row of `model.programmes`.

    Reasons share most of their parts, so each part is turned into JSON once.
    """
    names, learnt_names = (
        [name or code for name, code in zip(table["name"], table["programme"], strict=True)]
        for table in (model.programmes, model.learnt)
    )
    hows, asked = model.programmes["how_to_apply"].to_list(), len(model.asked)

    @cache
    def label(column: str) -> Phrase | str:
        return next(it.name for it in model.questions if spelling(it.column) == spelling(column))

    @cache
    def lacks(p: int) -> str:
        return encoded(phrase("reason.offer_lacks", programme=names[p]))

    @cache
    def cause(n: int, answer: float) -> str:
        if n < asked:
            return encoded(model.asked[n].said(answer))
        return encoded(phrase("answer.uses", programme=learnt_names[n - asked]))

    @cache
    def plainly(p: int) -> str:
        """What there is to say where nothing about the person stands out."""
        if (column := model.columns[p]) is not None:
            return encoded(phrase("reason.offer_uptake", share=round(model.uptake[column], 2)))
        if model.likeness[p].max(initial=0) >= 1:
            return encoded(phrase("reason.offer_like", programme=learnt_names[model.likeness[p].argmax()]))
        return encoded(phrase("reason.offer_unused")) if model.recommender else "null"

    @cache
    def ending(p: int, verdicts: tuple[int, ...]) -> tuple[str, ...]:
        met, to_ask = [], {}
        for rule, verdict in zip(model.rules[p], verdicts, strict=True):
            if verdict == MET:
                met.append(rule.in_words(label(rule.column)))
            else:
                to_ask[rule.column] = label(rule.column)
        parts = [
            phrase("reason.offer_meets", rules=met) if met else None,
            phrase("reason.offer_to_check", questions=list(to_ask.values())) if to_ask else None,
            phrase("reason.offer_how", how=hows[p]) if hows[p] else None,
        ]
        return tuple(encoded(part) for part in parts if part)

    for at in range(0, len(people), AT_ONCE):
        rows, offered = people[at : at + AT_ONCE], programmes[at : at + AT_ONCE]
        verdicts = {p: [known.verdicts[rule] for rule in model.rules[p]] for p in set(offered.tolist())}
        for row, p, causes in zip(rows.tolist(), offered.tolist(), _causes(model, known, rows, offered), strict=True):
            why = _listing("reason.offer_raised", "causes", starmap(cause, causes)) if causes else plainly(p)
            rest = ending(p, tuple([verdict.item(row) for verdict in verdicts[p]]))
            yield _listing("reason.offer", "parts", (lacks(p), why, *rest))


def _listing(key: str, name: str, parts: Iterable[str]) -> str:
    """The JSON of a phrase whose one value is a list of `parts`, which are JSON already."""
    return f'{{"key":"{key}","{name}":[{",".join(parts)}]}}'


def _causes(model: Model, known: Known, rows: Rows, offered: Rows) -> list[list[tuple[int, float]]]:
    """For each pair, what raised it most: places among the questions and then the programmes, each with its answer."""
    if model.recommender is None:
        return [[] for _ in rows]
    columns = np.array([-1 if column is None else column for column in model.columns])[offered]
    starts, history = survey.starts(model.asked), known.history[rows]
    if isinstance(model.recommender, Explaining):
        each = model.recommender.effects(known.x[rows], history, columns.clip(0))
        effects = np.hstack([np.add.reduceat(each[:, : starts[-1]], starts[:-1], axis=1), each[:, starts[-1] :]])
    else:
        effects = _by_leaving_out(model.recommender, known, rows, columns, starts)
    history[np.arange(len(rows)), columns] = False  # having had it before is no cause for offering it
    answers = known.answers[rows]
    effects *= np.hstack([~np.isnan(answers), history]) & (columns >= 0)[:, None]
    causes: list[list[tuple[int, float]]] = [[] for _ in rows]
    answers = np.column_stack([answers, np.zeros(len(rows))])
    for _ in range(MOST_CAUSES):
        best = effects.argmax(axis=1)
        telling = np.flatnonzero(effects[np.arange(len(rows)), best] >= LEAST_EFFECT)
        said = answers[telling, best[telling].clip(max=len(model.asked))]
        for row, n, answer in zip(telling.tolist(), best[telling].tolist(), said.tolist(), strict=True):
            causes[row].append((n, answer))
        effects[np.arange(len(rows)), best] = 0
    return causes


def _by_leaving_out(recommender: Recommender, known: Known, rows: Rows, columns: Rows, starts: Rows) -> Floats:
    """How far each pair's logit falls without each answer, and without each programme."""
    people, place = np.unique(rows, return_inverse=True)
    both, width = np.hstack([known.x[people], known.history[people]]), starts[-1]
    edges = np.r_[starts, width + 1 + np.arange(known.history.shape[1])]
    owner = np.searchsorted(edges, np.arange(both.shape[1]), "right") - 1

    def logits(inputs: Floats) -> Floats:
        chances = recommender.chances(inputs[:, :width], inputs[:, width:] > 0).clip(1e-6, 1 - 1e-6)
        z: Floats = np.log(chances / (1 - chances))
        return z

    # Only what a person has can be left out.
    who, what = np.nonzero(np.logical_or.reduceat(both != 0, edges[:-1], axis=1))
    whole, effects = logits(both), np.zeros((len(rows), len(edges) - 1), np.float32)
    for at in range(0, len(who), AT_ONCE):
        some, without = who[at : at + AT_ONCE], what[at : at + AT_ONCE]
        fall = whole[some] - logits(both[some] * (owner != without[:, None]))
        trial, pair = np.nonzero(some[:, None] == place)
        effects[pair, without[trial]] = fall[trial, columns[pair]]
    return effects
