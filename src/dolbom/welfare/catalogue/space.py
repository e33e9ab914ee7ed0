"""Texts as vectors, in which those about the same need lie close together."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from dolbom.welfare.catalogue.terms import Counts, Floats, counted

WEIGHTS = {"syllable": 1.0, "pair": 1.0, "word": 0.7, "sense": 1.5, "need": 2.0}
TOPICS = 100
NEIGHBOURS = 30
# Neighbours are found through terms that at most this many texts have, so the work grows in step with the texts.
COMMON = 300
TEXTS_AT_ONCE = 1000


def likeness(texts_a: Sequence[str], texts_b: Sequence[str]) -> Floats:
    """How alike each of `texts_a` (rows) is to each of `texts_b` (columns), from 0 to 1. A blank is like nothing."""
    both = vectors(counted([*texts_a, *texts_b]))
    alike: Floats = (both[: len(texts_a)] @ both[len(texts_a) :].T).toarray().clip(0, 1)
    return alike


def vectors(counts: Mapping[str, Counts]) -> sparse.csr_array:
    """A row of length 1 for each text: TF-IDF, with the root of both."""
    parts = []
    for kind, weight in WEIGHTS.items():
        part = counts[kind].matrix.sqrt()
        part.data *= weight * np.sqrt(counts[kind].rarity)[part.indices]
        parts.append(part)
    whole = sparse.hstack(parts, format="csr")
    return divided(whole, np.sqrt(whole.power(2).sum(axis=1)))


def topics(rows: sparse.csr_array) -> Floats:
    """Latent semantic analysis by a randomised SVD: a short row of length 1 for each text."""
    # scikit-learn has this, but takes longer to import than a whole search.
    spread = np.random.default_rng(0).standard_normal((rows.shape[0], TOPICS + 20), np.float32)
    with threadpool_limits(1):  # on matrices this narrow, threads only wait for one another
        for _ in range(4):
            basis = np.linalg.qr(spread).Q
            spread = rows @ (rows.T @ basis)
        variances, axes = np.linalg.eigh(basis.T @ spread)
        latent = (basis @ axes * np.sqrt(variances.clip(0)))[:, -TOPICS:]
    unit: Floats = latent / np.linalg.norm(latent, axis=1, keepdims=True).clip(1e-3)
    return unit


def neighbours(rows: sparse.csr_array) -> sparse.csr_array:
    """For each text, weights that sum to 1 on the few others that are nearest."""
    telling = rows[:, np.bincount(rows.indices, minlength=rows.shape[1]) <= COMMON]
    by_term = telling.T.tocsr()
    blocks = []
    for first in range(0, rows.shape[0], TEXTS_AT_ONCE):
        block = telling[first : first + TEXTS_AT_ONCE] @ by_term
        for row in range(block.shape[0]):
            span = slice(block.indptr[row], block.indptr[row + 1])
            alike = block.data[span]
            alike[block.indices[span] == first + row] = 0
            if len(alike) > NEIGHBOURS:
                alike[np.argpartition(alike, -NEIGHBOURS)[:-NEIGHBOURS]] = 0
        block.eliminate_zeros()
        blocks.append(block.copy())  # lets go of the full block's memory
    weights = sparse.vstack(blocks, format="csr").power(2)
    return divided(weights, weights.sum(axis=1))


def divided(rows: sparse.csr_array, by: Floats) -> sparse.csr_array:
    """Each row over its number, in place."""
    rows.data /= np.repeat(by, np.diff(rows.indptr))
    return rows
