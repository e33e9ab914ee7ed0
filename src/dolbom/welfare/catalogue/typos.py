"""Mending a query's spacing and its slips of one key, by the syllables that follow one another in the catalogue."""

import math
import unicodedata
from collections import Counter, defaultdict
from operator import add

from dolbom.welfare.catalogue.terms import PADDING, Counts, pairs, thesaurus

# As if this many texts had each word of the thesaurus, so that a small catalogue knows them too.
THESAURUS_TEXTS = 5
UNSEEN = 0.2
# A spoken word may end in these, which official prose seldom does.
ENDINGS = "요서야다고는게면가이을를은"
LEAST_GAIN = math.log(20)


class Speller:
    def __init__(self, runs: Counts, within_words: Counts) -> None:
        words = [word for filed in thesaurus().values() for word, _, _ in filed]
        usual = Counter({pair: THESAURUS_TEXTS for word in words for pair in pairs(word)})
        self._seen, self._joined = (
            usual + Counter(dict(zip(counts.columns, counts.texts_with.tolist(), strict=True)))
            for counts in (runs, within_words)
        )
        self._alike = defaultdict(set)
        for syllable in set("".join(self._seen)):
            for rest in _less_a_letter(syllable):
                self._alike[rest].add(syllable)

    def mended(self, query: str) -> str:
        """The plain `query`, with a likelier syllable wherever one makes pairs that no text has."""
        return " ".join(self._word(word) for word in query.split())

    def respaced(self, joined: str) -> str:
        """With a space between two syllables just where most texts have one, or none has them."""
        gaps = ("" if 2 * self._joined[pair] > self._seen[pair] else " " for pair in pairs(joined))
        return "".join(map(add, joined, [*gaps, ""]))

    def _word(self, word: str) -> str:
        stem = word[:-1] if word[-1] in ENDINGS else word
        slips = {at + side for at, pair in enumerate(pairs(stem)) if not self._seen[pair] for side in (0, 1)}
        slips -= {at for padding in PADDING.finditer(word) for at in range(*padding.span())}
        tries = [
            word[:at] + other + word[at + 1 :]
            for at in sorted(slips)
            for rest in _less_a_letter(word[at])
            for other in sorted(self._alike.get(rest, ()))
            if self._is_known(word[:at] + other + word[at + 1 :], at)
        ]
        best = max(tries, key=self._likelihood, default=word)
        return best if self._likelihood(best) - self._likelihood(word) > LEAST_GAIN else word

    def _is_known(self, word: str, at: int) -> bool:
        """Whether the syllable at `at` has been seen beside both of its neighbours."""
        masked = PADDING.sub(lambda padding: " " * len(padding[0]), word)
        return all(self._seen[pair] or " " in pair for pair in pairs(masked[max(at - 1, 0) : at + 2]))

    def _likelihood(self, word: str) -> float:
        parts = PADDING.sub(" ", word).split()
        unseen = math.log(UNSEEN)
        likelihood = sum(math.log(self._seen[pair] + UNSEEN) - unseen for part in parts for pair in pairs(part))
        # Padding is not counted in the texts, though it is in most.
        return likelihood + 2 * LEAST_GAIN * len(PADDING.findall(word))


def _less_a_letter(syllable: str) -> list[str]:
    """Two syllables share one of these where they differ in one letter, or in having a final."""
    if not "가" <= syllable <= "힣":
        return []
    letters = unicodedata.normalize("NFD", syllable).ljust(3)
    return [letters[:at] + "?" + letters[at + 1 :] for at in range(3)]
