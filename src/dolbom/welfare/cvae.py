"""CVAE-CF, variant 1: a latent z from the programmes that a person has (r), and a latent h from their survey (x)."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from dolbom import learn
from dolbom.learn.loop import Example
from dolbom.welfare.methods import Floats, Mask, Training
from dolbom.words import phrase

Gaussian = tuple[Array, Array]


@dataclass(frozen=True)
class Settings:
    """`beta`, `alpha1` and `alpha2` weigh the three KL terms. A share `negatives` of unused programmes is sampled.

    In training, a share `hidden` of a person's programmes is kept from q(z|r), and all of them a share `cold` of the
    time, so that it learns to fill them in. A share `dropout` of the survey's inputs is blanked.
    """

    units: int = 128
    latent: int = 32
    beta: float = 0.05
    alpha1: float = 0.05
    alpha2: float = 0.05
    negatives: float = 0.5
    hidden: float = 0.3
    cold: float = 0.3
    dropout: float = 0.15
    rate: float = 2e-3


SETTINGS = Settings()


class Network(eqx.Module):
    z_given_r: eqx.nn.MLP
    h_given_r: eqx.nn.MLP
    h_given_x: eqx.nn.MLP
    h_prior: eqx.nn.Linear
    decoder: eqx.nn.MLP
    settings: Settings = eqx.field(static=True)

    def __init__(self, inputs: int, programmes: int, settings: Settings, *, key: Array) -> None:
        keys, units, moments = jax.random.split(key, 5), settings.units, 2 * settings.latent
        self.z_given_r = eqx.nn.MLP(programmes, moments, units // 2, 1, key=keys[0])
        self.h_given_r = eqx.nn.MLP(programmes, moments, units // 2, 1, key=keys[1])
        self.h_given_x = eqx.nn.MLP(inputs, moments, units, 1, key=keys[2])
        self.h_prior = eqx.nn.Linear(inputs, moments, key=keys[3])
        self.decoder = eqx.nn.MLP(moments, programmes, units, 1, key=keys[4])
        self.settings = settings

    def chances(self, example: Example, shared: None) -> Array:
        means = _gaussian(self.z_given_r(example["r"]))[0], _gaussian(self.h_given_x(example["x"]))[0]
        return jax.nn.sigmoid(self.decoder(jnp.concatenate(means)))

    def loss(self, example: Example, shared: None, key: Array) -> Array:
        """-E log p(r|z,h) + β KL(q(z|r) ‖ p(z)) + α1 KL(q(h|x) ‖ p(h|x)) + α2 KL(q(h|x) ‖ q(h|r))."""
        x, r, it = example["x"], example["r"], self.settings
        sizes = np.cumsum([len(x), len(r), len(r), 1, it.latent, it.latent])
        draws = jax.random.uniform(key, (sizes[-1],), minval=1e-6, maxval=1 - 1e-6)
        blank, hide, sample, cold, *noises = jnp.split(draws, sizes[:-1])
        x = x * (blank > it.dropout) / (1 - it.dropout)
        z, h = _gaussian(self.z_given_r(r * (hide > it.hidden) * (cold > it.cold))), _gaussian(self.h_given_x(x))
        drawn = [
            mean + jnp.exp(spread / 2) * jax.scipy.special.ndtri(u)
            for (mean, spread), u in zip((z, h), noises, strict=True)
        ]
        logits = self.decoder(jnp.concatenate(drawn))
        # Sampled negatives weigh for those not sampled, which keeps the output a chance.
        counted = r + (1 - r) * (sample < it.negatives) / it.negatives
        return (
            jnp.sum(counted * (jax.nn.softplus(logits) - r * logits))
            + it.beta * _kl(z, (jnp.zeros(()), jnp.zeros(())))
            + it.alpha1 * _kl(h, _gaussian(self.h_prior(x)))
            + it.alpha2 * _kl(h, _gaussian(self.h_given_r(r)))
        )


def _gaussian(moments: Array) -> Gaussian:
    """A mean and a log variance."""
    mean, spread = jnp.split(moments, 2)
    return mean, spread.clip(-8, 4)


def _kl(q: Gaussian, p: Gaussian) -> Array:
    return jnp.sum(p[1] - q[1] + (jnp.exp(q[1]) + (q[0] - p[0]) ** 2) / jnp.exp(p[1]) - 1) / 2


def train(x: NDArray[np.float32], r: NDArray[np.float32], *, seed: int, settings: Settings = SETTINGS) -> Network:
    """A seventh of the people say when to stop. An epoch is at least 20 steps, however few people there are."""
    order = np.random.default_rng(seed).permutation(len(x))
    schedule = learn.Schedule(epochs=60, batch_size=64, rate=settings.rate, weight_decay=0.05)
    held_out, rest = np.split(order, [len(x) // 7])
    rest = np.resize(rest, max(len(rest), 20 * schedule.batch_size))
    return learn.fit(
        learn.build(Network, x.shape[1], r.shape[1], settings, seed=seed),
        Network.loss,
        {"x": x[rest], "r": r[rest]},
        schedule,
        seed=seed,
        validation={"x": x[held_out], "r": r[held_out]},
        label=phrase("progress.welfare"),
    ).model


@dataclass(frozen=True)
class CvaeCf:
    network: Network

    @classmethod
    def fit(cls, training: Training, seed: int) -> Self:
        return cls(train(training.x, training.used.astype(np.float32), seed=seed))

    def chances(self, x: Floats, history: Mask) -> Floats:
        return learn.predict(self.network, Network.chances, {"x": x, "r": history.astype(np.float32)})

    def saved(self) -> tuple[dict[str, Any], list[NDArray[Any]]]:
        sizes = [self.network.h_given_x.in_size, self.network.z_given_r.in_size]
        weights = jax.tree.leaves(eqx.filter(self.network, eqx.is_array))
        return {"sizes": sizes, "settings": asdict(self.network.settings)}, [np.asarray(it) for it in weights]

    @classmethod
    def restored(cls, about: dict[str, Any], arrays: list[NDArray[Any]]) -> Self:
        return cls(learn.restore(Network, *about["sizes"], Settings(**about["settings"]), weights=arrays))
