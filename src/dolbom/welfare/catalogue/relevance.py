"""How well each text answers a query: query likelihood, with each text's terms smoothed by its neighbours'."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from dolbom.welfare.catalogue import space
from dolbom.welfare.catalogue.terms import Counts, Floats, Terms

WEIGHTS = {"syllable": 0.3, "pair": 1.0, "run": 0.35, "word": 0.9, "sense": 1.8, "need": 0.5}
OWN, BORROWED = 3, 2
# Each text counts as longer by this many average texts, so that a very short one does not win by its shortness.
ADDED_LENGTH = 3
IN_NAME = 3
UNASKED = 0.008


class Relevance:
    def __init__(self, texts: Mapping[str, Counts], names: Mapping[str, Counts], vectors: sparse.csr_array) -> None:
        self._texts = texts
        self._neighbours = space.neighbours(vectors)
        self._rates = {kind: _rates(texts[kind], names[kind]) for kind in WEIGHTS}

    def scores(self, query: Terms) -> Floats:
        """Above 0 where a text shares more with the query than stray syllables."""
        total = np.zeros(self._neighbours.shape[0], np.float32)
        sharing = np.zeros(len(total), bool)
        for kind, weight in WEIGHTS.items():
            rates = self._rates[kind][:, self._texts[kind].known(query[kind])].toarray()
            total += weight * np.log1p(OWN * rates + BORROWED * (self._neighbours @ rates)).sum(axis=1)
            if kind != "syllable":
                sharing |= rates.any(axis=1)
        short = [word for word in query["word"] if len(word) == 1 and not word.isascii()]  # such as 암 or 쌀
        sharing |= self._rates["syllable"][:, self._texts["syllable"].known(short)].sum(axis=1) > 0

        # Of two texts that answer alike, the one about fewer other things is the better.
        senses = self._texts["sense"]
        unasked = senses.rarity.copy()
        unasked[senses.known(query["sense"])] = 0
        scores: Floats = sharing * total / (1 + UNASKED * (senses.matrix.sign() @ unasked))
        return scores


def _rates(texts: Counts, names: Counts) -> sparse.csc_array:
    """Each term's share of each text, over its share of all texts. A term counts once, but for more in a name."""
    present = texts.matrix.sign()
    lengths = present.sum(axis=1)
    shared = [(theirs, texts.columns[term]) for term, theirs in names.columns.items() if term in texts.columns]
    named, ours = np.array(shared, np.int32).reshape(-1, 2).T
    moved = sparse.csr_array((np.ones(len(ours), np.float32), (named, ours)), (len(names.columns), len(texts.columns)))
    rates = space.divided(
        present + (IN_NAME - 1) * names.matrix.sign() @ moved, lengths + ADDED_LENGTH * lengths.mean()
    )
    rates.data *= (lengths.sum() / texts.texts_with)[rates.indices]
    return rates.tocsc()
