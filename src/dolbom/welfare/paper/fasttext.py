"""A programme as the mean FastText vector of its keywords."""

import re
import unicodedata
from importlib.util import find_spec
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom.tables import pick, refuse
from dolbom.words import phrase

METHODS = ("cvae-cf-2", "cvae-cf-2-syllables")
DIMENSIONS = 300
# The Unicode form, and the shortest and longest n-gram. The decomposed form spells a syllable as two or three jamo.
UNITS: dict[str, tuple[Literal["NFD", "NFC"], int, int]] = {"jamo": ("NFD", 3, 6), "syllables": ("NFC", 1, 3)}


def installed() -> bool:
    return find_spec("gensim") is not None


def embed(programmes: pl.DataFrame, *, unit: str = "jamo", seed: int = 0) -> NDArray[np.float32]:
    """A row for each programme, learnt from these programmes' own text, spelt in `jamo` or `syllables`.

    A programme with no keywords is placed by its name and description, and one with neither by its id.
    """
    form, shortest, longest = pick(UNITS, unit, "unit")
    if not installed():
        refuse(phrase("bad.needs_gensim"))
    from gensim.models import FastText

    def words(*texts: str | None) -> list[str]:
        composed = unicodedata.normalize("NFKC", " ".join(filter(None, texts))).lower()
        return [unicodedata.normalize(form, word) for word in re.findall(r"[^\W_]+", composed)]

    rows = programmes.to_dicts()
    keywords = [words(row.get("keywords")) for row in rows]
    prose = [words(row.get("name"), row.get("description")) or words(row["programme"]) or ["?"] for row in rows]
    vectors = FastText(
        [own + rest for own, rest in zip(keywords, prose, strict=True)],
        vector_size=DIMENSIONS,
        alpha=0.1,
        window=5,
        epochs=5,
        sg=1,
        min_count=1,
        min_n=shortest,
        max_n=longest,
        bucket=50_000,  # the default takes 2.4 GB
        workers=1,  # more would make the result depend on their timing
        seed=seed,
    ).wv
    return np.array([vectors[own or rest].mean(axis=0) for own, rest in zip(keywords, prose, strict=True)], np.float32)
