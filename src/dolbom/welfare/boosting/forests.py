"""For each programme, a sparse logistic regression and small boosted trees on top of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from dolbom.welfare.boosting import kernels
from dolbom.welfare.methods import Floats, Mask
from dolbom.welfare.survey import LEAST_PEOPLE

Bins = NDArray[np.uint8]
MOST_OF_A_SIDE = 6000


@dataclass(frozen=True)
class Settings:
    """A weight must be `lasso` standard errors from nothing. Trees start from a share `linear` of the regression."""

    rounds: int = 100
    rate: float = 0.06
    ridge: float = 6.0
    least_gain: float = 1.0
    tried: float = 0.2
    linear: float = 0.5
    lasso: float = 0.7
    linear_ridge: float = 30.0


class Inputs(NamedTuple):
    """People by inputs, as numbers for the regression and as bins for the trees.

    The last inputs may be in `bins` alone, where a yes or no takes a quarter of the room. `of` gives them in both.
    """

    x: Floats
    bins: Bins

    def of(self, rows: NDArray[Any]) -> "Inputs":
        bins = self.bins[rows]
        return Inputs(np.hstack([self.x[rows], bins[:, self.x.shape[1] :]]), bins)

    def first(self, count: int) -> "Inputs":
        return Inputs(self.x[:, :count], self.bins[:, :count])


class Target(NamedTuple):
    """What one forest learns: `y` among the people in `among`, without the inputs that are `barred`."""

    y: Mask
    among: Mask
    barred: slice


class Forests(NamedTuple):
    """Each array has a row for each programme. `centre` is about the mean of each input that has a weight."""

    weights: Floats
    centre: Floats
    bias: Floats
    splits: NDArray[np.int32]
    values: Floats

    @classmethod
    def fit(cls, inputs: Inputs, targets: Iterable[Target], settings: Settings, rng: np.random.Generator) -> Self:
        # Threads round a sum differently, and the trees would then differ from one machine or worker to another.
        with threadpool_limits(1, "blas"):
            parts = zip(*(_fit(inputs, target, settings, rng) for target in targets), strict=True)
        return cls(*map(np.stack, parts))

    def logits(self, inputs: Inputs) -> Floats:
        z: Floats = self.bias[:, None].repeat(len(inputs.x), axis=1)
        kernels.add_weighted(np.ascontiguousarray(inputs.x.T), self.weights, z)
        kernels.add_forests(np.ascontiguousarray(inputs.bins.T), self.splits, self.values, z)
        return z.T

    def effects(self, inputs: Inputs, programmes: NDArray[np.intp]) -> Floats:
        """For each row, what each input adds to the logit of that row's programme."""
        effects: Floats = (inputs.x - self.centre[programmes]) * self.weights[programmes]
        kernels.add_paths(inputs.bins, self.splits, self.values, programmes, effects)
        return effects

    def check(self, programmes: int, inputs: int) -> None:
        """Raises `ValueError` unless the kernels, which check no index, can read these arrays."""
        trees = programmes, *self.values.shape[1:2]
        shapes = [(programmes, inputs)] * 2 + [(programmes,), (*trees, kernels.SPLITS, 3), (*trees, kernels.NODES)]
        if (
            [part.shape for part in self] != shapes
            or [part.dtype.name for part in self] != ["float32"] * 3 + ["int32", "float32"]
            or not all(np.isfinite(part).all() for part in self)
            or not ((self.splits >= 0) & (self.splits < [inputs, 256, 2])).all()
        ):
            raise ValueError("the trees do not fit the inputs")


def _fit(inputs: Inputs, target: Target, it: Settings, rng: np.random.Generator) -> Forests:
    # Users and others are sampled apart, so that a rare programme keeps all of its users.
    sides = [np.flatnonzero(target.among & (target.y == side)) for side in (False, True)]
    kept = [rng.choice(side, min(len(side), MOST_OF_A_SIDE), replace=False) for side in sides]
    rows = np.sort(np.concatenate(kept)) if target.among.any() else np.arange(1)
    y = target.y[rows].astype(np.float32)
    weight = np.array([len(side) / max(len(some), 1) for side, some in zip(sides, kept, strict=True)], np.float32)
    weight = weight[y.astype(int)] / max(weight.min(), 1)
    x, bins = inputs.of(rows)
    x, bins = np.ascontiguousarray(x.T), np.ascontiguousarray(bins.T)
    # What was learnt of a handful of people would be their answers.
    barred = target.barred if len(rows) >= LEAST_PEOPLE else slice(None)
    x[barred] = bins[barred] = 0
    centre: Floats = x @ weight / max(weight.sum(), 1)
    x -= centre[:, None]
    weights, z = kernels.regress(x, y, weight, it.lasso, it.linear_ridge)
    share = (y @ weight + 0.5) / (weight.sum() + 1)
    flat = np.float32((1 - it.linear) * np.log(share / (1 - share)))
    weights *= it.linear
    z = z * it.linear + flat
    splits, values = kernels.grow(bins, y, weight, z, it.rounds, it.rate, it.ridge, it.least_gain, it.tried, rng)
    # Two exact means, of people who differ by one, would give that person away.
    rough = np.where(weights[:-1] != 0, centre.round(1), 0)
    return Forests(weights[:-1], rough, weights[-1] + flat - weights[:-1] @ centre, splits, values)
