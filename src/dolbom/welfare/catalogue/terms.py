"""A text as the terms that it is compared by. Korean joins words freely, so most terms are pieces of words."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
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
LATIN = re.compile(r"[a-z]+")
PARTICLE = re.compile(r"(?<=\w\w)(?:으로|[을를의에과와은는])\b")


def plain(text: str) -> str:
    """Without letter case, character width and punctuation."""
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


def pairs(text: str) -> list[str]:
    return [first + second for first, second in pairwise(text)]


def terms(text: str) -> Terms:
    """Each kind of term in the text. A `pair` of syllables lies within a word, and a `run` may cross a space."""
    text = PADDING.sub(" ", plain(text))
    # Latin letters say little in ones and twos, so such a word counts by its stem.
    words, stems = LATIN.sub(" ", text).split(), [word[:5] for word in LATIN.findall(text)]
    joined = "".join(words)
    meanings = _meanings(text.split())
    return {
        "syllable": list(joined),
        "pair": [pair for word in words for pair in pairs(word) or [word]],
        "run": pairs(joined),
        "word": PARTICLE.sub("", " ".join(words)).split() + stems,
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


def _meanings(words: list[str]) -> list[tuple[str, str]]:
    filed, joined, spaced = thesaurus(), "".join(words), " " + " ".join(words)
    return [
        (sense, need)
        for opening in sorted(filed.keys() & {*pairs(joined), *joined})
        for word, sense, need in filed[opening]
        # A word may be split by a space, but must not be made of the end of one word and the start of the next.
        if word in spaced or (word in joined and re.search(" " + " ?".join(word), spaced))
        for _ in range(joined.count(word))
    ]


class Counts:
    """How often each text has each term of one kind."""

    def __init__(self, columns: dict[str, int], found: list[int], ends: list[int]) -> None:
        self.columns = columns
        shape = len(ends) - 1, len(columns)
        self.matrix = sparse.csr_array((np.ones(len(found), np.float32), np.array(found, np.int32), ends), shape)
        self.matrix.sum_duplicates()
        self.texts_with = np.bincount(self.matrix.indices, minlength=shape[1])
        self.rarity = np.log((shape[0] + 1) / (self.texts_with + 0.5), dtype=np.float32)

    def known(self, some: Iterable[str]) -> list[int]:
        """The columns of those terms that a text has."""
        return sorted({self.columns[term] for term in some if term in self.columns})


def counted(texts: Iterable[str]) -> dict[str, Counts]:
    columns: dict[str, dict[str, int]] = {kind: {} for kind in terms("")}
    found: dict[str, list[int]] = {kind: [] for kind in columns}
    ends = {kind: [0] for kind in columns}
    for text in texts:
        for kind, some in terms(text).items():
            known = columns[kind]
            found[kind] += [known.setdefault(term, len(known)) for term in some]
            ends[kind].append(len(found[kind]))
    return {kind: Counts(columns[kind], found[kind], ends[kind]) for kind in columns}
