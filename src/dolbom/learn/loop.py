"""Batches, early stopping, seeds and progress for every network.

The compiled step takes a fixed number of batches, of which only the first few may be real. So it is compiled once for
a network's shape, however many examples there are, and the result is kept on the disk for later runs.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Generic, Literal, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import platformdirs
from jax import Array
from numpy.typing import NDArray

from dolbom import progress
from dolbom.words import Phrase

M = TypeVar("M", bound=eqx.Module)
Examples = Mapping[str, NDArray[Any]]
Example = Mapping[str, Array]
Loss = Callable[[M, Example, Any, Array], Array]

CHUNK_BYTES, CHUNK_BATCHES = 4 << 20, 64


@dataclass(frozen=True)
class Schedule:
    """With validation examples, training stops after `patience` epochs without a better loss on them."""

    epochs: int
    batch_size: int
    optimiser: Literal["adam", "adadelta"] = "adam"
    rate: float = 1e-3
    weight_decay: float = 0.0
    patience: int = 5


@dataclass(frozen=True)
class Fitted(Generic[M]):
    """A trained model, the optimiser's `state` to go on from, and the mean loss after each epoch."""

    model: M
    state: Any
    losses: list[float]
    validation_losses: list[float]

    @property
    def best_epoch(self) -> int:
        return 1 + int(np.nanargmin(self.validation_losses)) if self.validation_losses else len(self.losses)


def build(network: Callable[..., M], *sizes: Any, seed: int) -> M:
    """`network(*sizes, key=...)`, with its first weights drawn from `seed`."""
    _keep_compiled_code()
    return _build(network, sizes, np.uint32(seed % 2**32))


def fit(
    model: M,
    loss: Loss[M],
    examples: Examples,
    schedule: Schedule,
    *,
    seed: int,
    shared: Any = None,
    validation: Examples | None = None,
    state: Any = None,
    label: Phrase | None = None,
) -> Fitted[M]:
    """Minimise the mean of `loss(model, example, shared, key)`. Examples lie along the first axis of each array.

    With `validation`, the model of the best epoch is returned. With a `label`, progress is shown under it.
    """
    _keep_compiled_code()
    rng = np.random.default_rng(seed % 2**32)
    optimiser = _optimiser(schedule.optimiser, schedule.rate, schedule.weight_decay)
    weights, fixed = eqx.partition(model, eqx.is_array)
    state = _start(optimiser, weights) if state is None else state
    best, losses, checks = (weights, state), [], []
    with progress.task(label, schedule.epochs) if label else nullcontext(lambda: None) as advance:
        for _ in range(schedule.epochs):
            sums = []
            for chunk, real in _chunks(examples, rng.permutation(_count(examples)), schedule.batch_size):
                draw = rng.integers(2**32, dtype=np.uint32)
                weights, state, total = _train(fixed, loss, optimiser, weights, state, chunk, real, shared, draw)
                sums.append(total)
            losses.append(sum(map(float, sums)) / max(_count(examples), 1))
            if validation and _count(validation):
                check = predict(eqx.combine(weights, fixed), _at_fixed_key(loss), validation, shared=shared)
                checks.append(float(check.mean()))
            advance()
            since_best = len(checks) - 1 - int(np.nanargmin(checks)) if checks else 0
            if since_best == 0:
                best = weights, state
            elif since_best >= schedule.patience:
                break
    return Fitted(eqx.combine(best[0], fixed), best[1], losses, checks)


def predict(
    model: M, function: Callable[[M, Example, Any], Array], examples: Examples, *, shared: Any = None
) -> NDArray[np.float32]:
    """`function(model, example, shared)` for each of at least one example."""
    _keep_compiled_code()
    weights, fixed = eqx.partition(model, eqx.is_array)
    count = _count(examples)
    size = int(np.clip(CHUNK_BYTES // 4 // _example_bytes(examples), 1, 256))
    parts = [
        _apply(fixed, function, weights, _rows(examples, np.arange(at, at + size) % count), shared)
        for at in range(0, count, size)
    ]
    return np.concatenate(parts)[:count]


def _count(examples: Examples) -> int:
    return len(next(iter(examples.values())))


def _example_bytes(examples: Examples) -> int:
    return sum(array.itemsize * math.prod(array.shape[1:]) for array in examples.values())


def _rows(examples: Examples, rows: NDArray[Any]) -> Examples:
    return {name: array.take(rows, axis=0) for name, array in examples.items()}


def _chunks(examples: Examples, order: NDArray[Any], batch_size: int) -> Iterator[tuple[Examples, np.int32]]:
    """Equal stacks of batches, each with the number of its examples that are not padding."""
    batches = int(np.clip(CHUNK_BYTES // (batch_size * _example_bytes(examples)), 1, CHUNK_BATCHES))
    for at in range(0, len(order), batches * batch_size):
        rows = order[at : at + batches * batch_size]
        yield _rows(examples, np.resize(rows, (batches, batch_size))), np.int32(len(rows))


@partial(jax.jit, static_argnums=(0, 1, 2))
def _train(
    fixed: Any,
    loss: Any,
    optimiser: Any,
    weights: Any,
    state: Any,
    chunk: Example,
    real: Array,
    shared: Any,
    draw: Array,
) -> tuple[Any, Any, Array]:
    size = next(iter(chunk.values())).shape[1]

    def batch_loss(weights: Any, n: Array) -> Array:
        batch = {name: array[n] for name, array in chunk.items()}
        keys = jax.random.split(jax.random.fold_in(jax.random.key(draw), n), size)
        each = jax.vmap(loss, (None, 0, None, 0))(eqx.combine(weights, fixed), batch, shared, keys)
        return jnp.where(n * size + jnp.arange(size) < real, each, 0).sum() / size

    def step(n: Array, carried: tuple[Any, Any, Array]) -> tuple[Any, Any, Array]:
        weights, state, total = carried
        value, gradient = jax.value_and_grad(batch_loss)(weights, n)
        updates, state = optimiser.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state, total + value * size

    result: tuple[Any, Any, Array] = jax.lax.fori_loop(0, -(-real // size), step, (weights, state, jnp.zeros(())))
    return result


@partial(jax.jit, static_argnums=(0, 1))
def _apply(fixed: Any, function: Any, weights: Any, batch: Example, shared: Any) -> Array:
    return jnp.asarray(jax.vmap(function, (None, 0, None))(eqx.combine(weights, fixed), batch, shared))


@partial(jax.jit, static_argnums=0)
def _start(optimiser: Any, weights: Any) -> Any:
    return optimiser.init(weights)


@eqx.filter_jit
def _build(network: Callable[..., M], sizes: tuple[Any, ...], seed: Any) -> M:
    return network(*sizes, key=jax.random.key(seed))


# The next two are cached because compiled code is looked up by the identity of the functions in it.
@cache
def _at_fixed_key(loss: Loss[M]) -> Callable[[M, Example, Any], Array]:
    """The loss with its random draws tied to the example, so that epochs can be compared."""

    def steady(model: M, example: Example, shared: Any) -> Array:
        digest = sum(jax.lax.bitcast_convert_type(x.astype(float), jnp.uint32).sum() for x in example.values())
        return loss(model, example, shared, jax.random.key(digest))

    return steady


@cache
def _optimiser(name: str, rate: float, weight_decay: float) -> Any:
    return {"adam": optax.adamw, "adadelta": optax.adadelta}[name](rate, weight_decay=weight_decay)


@cache
def _keep_compiled_code() -> None:
    if not jax.config.values["jax_compilation_cache_dir"]:
        for name, value in {
            "jax_compilation_cache_dir": str(platformdirs.user_cache_path("dolbom") / "compiled"),
            "jax_persistent_cache_min_compile_time_secs": 0,
        }.items():
            jax.config.update(name, value)  # type: ignore[no-untyped-call]
