"""A text as the terms that it is compared by. Korean joins words freely, so most terms are pieces of words."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float32]
Terms = dict[str, list[str]]

# Any programme may be called a "support project", and its purpose is put in the same few turns of phrase.
PADDING = re.compile(
    r"지원|사업|지급|운영|제공|도모|[을를]? ?(?:위하여|위한|위해|통하여|통한|통해)|에게|에 ?대한|에 ?따른"
    r"|[하함]으로써|하고자|합니다|하여|하고|\b(?:및|등|함|기여)\b"
)
PARTICLE = re.compile(r"(?<=\w\w)(?:으로|[을를의에과와은는])\b")


def plain(text: str) -> str:
    """Without letter case, character width and punctuation."""
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


def pairs(text: str) -> list[str]:
    return [first + second for first, second in pairwise(text)]


def terms(text: str) -> Terms:
    """Each kind of term in the text. A `pair` of syllables lies within a word, and a `run` may cross a space."""
    words = PADDING.sub(" ", text := plain(text)).split() or text.split()
    joined = "".join(words)
    runs = pairs(joined)
    meanings = _meanings(words, joined, runs)
    return {
        "syllable": list(joined),
        "pair": [pair for word in words for pair in pairs(word) or [word]],
        "run": runs,
        "word": PARTICLE.sub("", " ".join(words)).split(),
        "sense": [sense for sense, _ in meanings],
        "need": [need for _, need in meanings if need != "other"],
    }


@cache
def thesaurus() -> dict[str, list[tuple[str, str, str]]]:
    """Each word with its sense and its need, filed under its first two syllables."""
    filed = defaultdict(list)
    for need, senses in tomllib.loads((files(__package__) / "thesaurus.toml").read_text("utf-8")).items():
        for words in map(str.split, senses):
            for word in words:
                filed[word[:2]].append((word, words[0], need))
    return dict(filed)


def _meanings(words: list[str], joined: str, runs: list[str]) -> list[tuple[str, str]]:
    filed, spaced = thesaurus(), " " + " ".join(words)
    return [
        (sense, need)
        for opening in sorted(filed.keys() & {*runs, *joined})
        for word, sense, need in filed[opening]
        # A word may be split by a space, but must not be made of the end of one word and the start of the next.
        if word in spaced or (word in joined and re.search(" " + " ?".join(word), spaced))
        for _ in range(joined.count(word))
    ]


class Counts:
    """How often each text has each term of one kind."""

    def __init__(self, texts: Iterable[list[str]]) -> None:
        self.columns: dict[str, int] = {}
        found, ends = [], [0]
        for text in texts:
            found += [self.columns.setdefault(term, len(self.columns)) for term in text]
            ends.append(len(found))
        shape = len(ends) - 1, len(self.columns)
        self.matrix = sparse.csr_array((np.ones(len(found), np.float32), np.array(found, np.int32), ends), shape)
        self.matrix.sum_duplicates()
        self.texts_with = np.bincount(self.matrix.indices, minlength=shape[1])


def counted(texts: Iterable[str], kinds: Iterable[str]) -> Mapping[str, Counts]:
    found = [terms(text) for text in texts]
    return {kind: Counts(text[kind] for text in found) for kind in kinds}
