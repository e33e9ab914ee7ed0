"""The baseline: everyone is offered the most used programmes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dolbom.welfare.methods import Floats, Mask, Training


@dataclass(frozen=True)
class Popularity:
    """`shares` is each programme's use among the people whom no rule excludes."""

    shares: Floats

    @classmethod
    def fit(cls, training: Training, seed: int) -> Self:
        using = (training.used & training.eligible).sum(axis=0)
        return cls((using / training.eligible.sum(axis=0).clip(1)).astype(np.float32))

    def chances(self, x: Floats, history: Mask) -> Floats:
        return np.tile(self.shares, (len(history), 1))

    def saved(self) -> tuple[dict[str, Any], list[NDArray[Any]]]:
        return {}, [self.shares]

    @classmethod
    def restored(cls, about: dict[str, Any], arrays: list[NDArray[Any]]) -> Self:
        (shares,) = arrays
        return cls(shares)
