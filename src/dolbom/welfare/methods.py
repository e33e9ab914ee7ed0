"""What every recommender is given and must give back."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom.tables import pick
from dolbom.welfare.survey import Question

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

# Named and not imported, so that a method's libraries load only when it is used.
METHODS = {
    "boosting": "dolbom.welfare.boosting:Boosting",
    "popularity": "dolbom.welfare.popularity:Popularity",
    "mf": "dolbom.welfare.paper.mf:Mf",
    "vae-cf": "dolbom.welfare.paper.vae:VaeCf",
    "cvae-cf": "dolbom.welfare.paper.vae:CvaeCf",
    "cvae-cf-2": "dolbom.welfare.paper.vae:CvaeCfJamo",
    "cvae-cf-2-syllables": "dolbom.welfare.paper.vae:CvaeCfSyllables",
}
DEFAULT = "boosting"


@dataclass(frozen=True)
class Training:
    """`x` is the survey, as `survey.encode` gives it for `questions`. `used` and `eligible` are people by `programmes`.

    A person is eligible unless a rule excludes them. Rules are applied outside a method, which need not heed them.
    """

    x: Floats
    used: Mask
    eligible: Mask
    questions: Sequence[Question]
    programmes: pl.DataFrame


class Recommender(Protocol):
    @classmethod
    def fit(cls, training: Training, seed: int) -> Self: ...

    def chances(self, x: Floats, history: Mask) -> Floats:
        """People by programmes, from 0 to 1. A person's row depends on no other person."""

    def saved(self) -> tuple[dict[str, Any], list[NDArray[Any]]]:
        """A description that JSON can hold, and arrays. Neither has a row of any person."""

    @classmethod
    def restored(cls, about: dict[str, Any], arrays: list[NDArray[Any]]) -> Self:
        """From what `saved` gave. Raises `KeyError`, `TypeError` or `ValueError` if it was something else."""


@runtime_checkable
class Explaining(Protocol):
    """A recommender that can account for its chances. Any other is asked again without each answer, which is slower."""

    def effects(self, x: Floats, history: Mask, programmes: NDArray[np.intp]) -> Floats:
        """For each row, what each column of `x` and then of `history` adds to the logit of that row's programme."""


def recommender(method: str) -> type[Recommender]:
    found: type[Recommender] = pkgutil.resolve_name(pick(METHODS, method, "method"))
    return found
