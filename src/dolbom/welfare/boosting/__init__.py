"""The default recommender. For each programme it learns the chance of use, given the survey and the other programmes.

Four sets of forests share the work: with a history or without, and for a whole survey or a part of one. A blank in a
whole survey says something, since a question is skipped for a cause. A blank in a part of one says less.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dolbom import progress
from dolbom.welfare import survey
from dolbom.welfare.boosting.forests import Forests, Inputs, Settings, Target
from dolbom.welfare.methods import Floats, Mask, Training
from dolbom.words import phrase

WHOLE, PART = Settings(), Settings(rounds=60, rate=0.18, ridge=20)
MOST_CUTS = 100
# Among the people who stand for parts of surveys: how far the share kept reaches below 0, and who keeps the basics.
NO_SURVEY, REGISTERED = 0.15, 0.6
SURELY_A_PART = 1.0  # a logit. In doubt, a survey is whole
CASES = list(product((False, True), repeat=2))  # whether the survey is a part, and whether there is a history


@dataclass(frozen=True)
class Boosting:
    """`starts` is as in `survey.starts`, and `cuts` has a row for each of the inputs in `numbers`.

    `judge` tells a part of a survey from a whole one.
    """

    starts: NDArray[np.int64]
    numbers: NDArray[np.int64]
    cuts: Floats
    judge: Forests
    forests: Sequence[Forests]

    @classmethod
    def fit(cls, training: Training, seed: int) -> Self:
        rng, x, used = np.random.default_rng(seed % 2**32), training.x, training.used
        (count, width), starts = x.shape, survey.starts(training.questions)
        numbers = starts[:-1][np.array([question.numeric for question in training.questions], bool)]
        cuts = np.array([_cuts(x[x[:, n + 1] > 0, n]) for n in numbers], np.float32).reshape(-1, MOST_CUTS)
        inputs, everyone = _inputs(x.copy(), used, numbers, cuts), np.ones(count, bool)
        forests: list[Forests] = []
        blanks = []
        with progress.task(phrase("progress.welfare"), len(CASES) * used.shape[1]) as advance:

            def targets(part: bool, history: bool) -> Iterator[Target]:
                for p in range(used.shape[1]):
                    # A part of a survey may lack the answer to a rule, so its chance includes that of qualifying.
                    among = everyone if part else training.eligible[:, p]
                    yield Target(used[:, p], among, slice(width + p, width + p + 1) if history else slice(0))
                    advance()

            for part, history in CASES:
                if part and not history:
                    _hide_answers(inputs, training.questions, rng)
                if not history:
                    blanks.append(_answered(inputs.x[:20_000], starts))
                seen = inputs if history else inputs.first(width)
                settings = PART if part else WHOLE
                # With few inputs there is no time to save by trying only some.
                it = replace(settings, tried=max(settings.tried, 20 / seen.bins.shape[1]))
                forests.append(Forests.fit(seen, targets(part, history), it, rng))
        return cls(starts, numbers, cuts, _judge(blanks[0], blanks[1], rng), forests)

    def chances(self, x: Floats, history: Mask) -> Floats:
        z = np.empty(history.shape, np.float32)
        for forests, rows, inputs in self._cases(x, history):
            z[rows] = forests.logits(inputs)
        chances: Floats = 1 / (1 + np.exp(-z.clip(-30, 30)))
        return chances

    def effects(self, x: Floats, history: Mask, programmes: NDArray[np.intp]) -> Floats:
        effects = np.zeros((len(x), x.shape[1] + history.shape[1]), np.float32)
        for forests, rows, inputs in self._cases(x, history):
            effects[rows, : inputs.x.shape[1]] = forests.effects(inputs, programmes[rows])
        return effects

    def _cases(self, x: Floats, history: Mask) -> Iterator[tuple[Forests, Mask, Inputs]]:
        """Each set of forests, with the people whom it serves and their inputs."""
        inputs = _inputs(x, history, self.numbers, self.cuts)
        answered = _answered(x, self.starts)
        _tell_how_much_is_known(inputs, answered)
        parts = self.judge.logits(answered)[:, 0] > SURELY_A_PART
        for (part, known), forests in zip(CASES, self.forests, strict=True):
            if (rows := (parts == part) & (history.any(axis=1) == known)).any():
                yield forests, rows, inputs.first(forests.weights.shape[1]).of(rows)

    def saved(self) -> tuple[dict[str, Any], list[NDArray[Any]]]:
        return {}, [self.starts, self.numbers, self.cuts, *chain(self.judge, *self.forests)]

    @classmethod
    def restored(cls, about: dict[str, Any], arrays: list[NDArray[Any]]) -> Self:
        starts, numbers, cuts, *rest = arrays
        size = len(Forests._fields)
        judge, *forests = (Forests(*rest[at : at + size]) for at in range(0, len(rest), size))
        judge.check(1, len(starts))
        for (_, history), each in zip(CASES, forests, strict=True):
            each.check(len(forests[0].bias), starts[-1] + history * len(forests[0].bias))
        return cls(starts, numbers, cuts, judge, forests)


def _cuts(values: Floats) -> Floats:
    """Between neighbouring answers, with several people on each side, so that no cut gives one person's answer away."""
    ordered = np.sort(values)[survey.LEAST_PEOPLE - 1 : 1 - survey.LEAST_PEOPLE]
    edges = np.unique(ordered)
    if len(edges) > MOST_CUTS:
        edges = np.unique(np.quantile(ordered, np.linspace(0, 1, MOST_CUTS), method="lower"))
    between = (edges[:-1] + ordered[np.searchsorted(ordered, edges[:-1], "right")]) / 2
    return np.pad(between, (0, MOST_CUTS - len(between)), constant_values=np.inf)


def _inputs(x: Floats, history: Mask, numbers: NDArray[np.int64], cuts: Floats) -> Inputs:
    bins = np.hstack([x > 0, history]).view(np.uint8)
    for n, between in zip(numbers, cuts, strict=True):
        # The bin says whether the number was asked, so the trees have no use for the input that follows it.
        bins[:, n], bins[:, n + 1] = (1 + between.searchsorted(x[:, n])) * bins[:, n + 1], 0
    return Inputs(x, bins)


def _hide_answers(inputs: Inputs, questions: Sequence[survey.Question], rng: np.random.Generator) -> None:
    """Each person keeps their own share of their answers, and some keep none. Age, sex and region are mostly known."""
    kept, starts = rng.uniform(-NO_SURVEY, 1, len(inputs.x)), survey.starts(questions)
    registered = np.where(rng.random(len(kept)) < REGISTERED, 1, kept)
    for question, (first, end) in zip(questions, pairwise(starts), strict=True):
        hidden = rng.random(len(kept)) > (registered if question.column in survey.BASICS else kept)
        inputs.x[hidden, first:end] = inputs.bins[hidden, first:end] = 0
    _tell_how_much_is_known(inputs, _answered(inputs.x, starts))


def _tell_how_much_is_known(inputs: Inputs, answered: Inputs) -> None:
    """An answer counts for more when it is one of few. Trees learn that from the first bin, which has no other use."""
    inputs.bins[:, 0] = answered.bins[:, -1]


def _answered(x: Floats, starts: NDArray[np.int64]) -> Inputs:
    """Which questions each person answered, and then what share of them."""
    answered = np.logical_or.reduceat(x > 0, starts[:-1], axis=1)
    share = answered.sum(axis=1) / len(starts)
    return Inputs(
        np.column_stack([answered, share]).astype(np.float32), np.column_stack([answered, 100 * share]).astype(np.uint8)
    )


def _judge(whole: Inputs, parts: Inputs, rng: np.random.Generator) -> Forests:
    both = Inputs(np.vstack([whole.x, parts.x]), np.vstack([whole.bins, parts.bins]))
    part = np.arange(len(both.x)) >= len(whole.x)
    settings = Settings(rounds=40, rate=0.4, ridge=1, tried=1, linear=1, lasso=1.5, linear_ridge=0.3)
    return Forests.fit(both, [Target(part, np.ones_like(part), slice(0))], settings, rng)
