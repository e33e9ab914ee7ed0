"""The paper's t-SNE maps, of programmes by their text and of people by their latents."""

import numpy as np
import polars as pl

from dolbom.welfare import survey
from dolbom.welfare.methods import Floats
from dolbom.welfare.model import Model, matrix
from dolbom.welfare.paper import fasttext

C = pl.col
PERPLEXITY, ITERATIONS, MOST_PEOPLE = 30, 1_000, 1_500


def programme_map(programmes: pl.DataFrame, *, unit: str = "jamo", seed: int = 0) -> pl.DataFrame:
    """The `programmes` with an `x` and a `y`, near where their FastText vectors point alike."""
    vectors = fasttext.embed(programmes, unit=unit, seed=seed)
    return programmes.with_columns(_plane(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), seed))


def people_map(model: Model, people: pl.DataFrame, enrolments: pl.DataFrame, *, seed: int = 0) -> pl.DataFrame:
    """An `x` and a `y` for a sample of the enrolled, with the least used `programme` of each, but not who they are."""
    from dolbom.welfare.paper.vae import VaeCf

    if not isinstance(model.recommender, VaeCf):
        raise TypeError(f"{model.method} has no latents")
    rarest = enrolments.sort(pl.len().over("programme"), "programme").unique("person", keep="first").sort("person")
    rarest = rarest.sample(min(len(rarest), MOST_PEOPLE), shuffle=True, seed=seed)
    shown = rarest.select("person").join(people, "person", maintain_order="left")
    x, history = survey.encode(shown, model.asked)[0], matrix(enrolments, shown, model.learnt)
    return rarest.select("programme", *_plane(model.recommender.latents(x, history), seed))


def _plane(vectors: Floats, seed: int) -> list[pl.Series]:
    from sklearn.manifold import TSNE

    points = np.zeros((len(vectors), 2))
    if np.ptp(vectors, axis=0).any():
        # With as many neighbours as there are points, all would be equally near and the map a blank ring.
        perplexity = min(PERPLEXITY, max(1, (len(vectors) - 1) / 3))
        points = TSNE(perplexity=perplexity, max_iter=ITERATIONS, random_state=seed).fit_transform(vectors)
    return [pl.Series(name, axis, pl.Float64) for name, axis in zip("xy", points.T, strict=True)]
