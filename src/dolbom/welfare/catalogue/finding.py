"""A catalogue of programmes, ready to be asked."""

from functools import cached_property

import numpy as np
import polars as pl

from dolbom.tables import Frame, note, read, refuse, spelling
from dolbom.tables.vocabulary import PROGRAMMES
from dolbom.welfare.catalogue import audience, space
from dolbom.welfare.catalogue.relevance import Relevance
from dolbom.welfare.catalogue.terms import Floats, counted, plain, terms
from dolbom.welfare.catalogue.typos import Speller
from dolbom.words import phrase

C = pl.col
LONGEST_QUERY = 200
SHOWN = "programme", "name", "region", "score", "description", "how_to_apply"


class Catalogue:
    """Reads the names, keywords and descriptions once, and then answers in milliseconds.

    A `region` keeps the programmes that its residents may use, national ones included. A `stage` of life keeps those
    that are for it, or for no stage in particular.
    """

    def __init__(self, programmes: Frame) -> None:
        self.programmes = PROGRAMMES.filled(read(programmes, "programmes"))
        if self.programmes.is_empty():
            refuse(phrase("bad.no_programmes"), "programmes")
        # A table with no names has them as its ids, unless those are codes.
        name = C("name").fill_null(pl.when(C("programme").str.contains(r"[가-힣]|^\D+$")).then("programme"))
        title = pl.concat_str(name, "keywords", separator=" ", ignore_nulls=True)
        text = pl.concat_str(title, "description", separator=" ", ignore_nulls=True)
        names, self._titles, texts = self.programmes.select(name.fill_null(""), title=title, text=text)
        self._names = np.array([spelling(name) for name in names], object)
        self._counts = counted(texts)
        self._vectors = space.vectors(self._counts)

    def search(self, query: str, *, region: str | None = None, stage: str | None = None, top: int = 10) -> pl.DataFrame:
        """The programmes that best answer `query`. The best one's score is 1."""
        if len(query) > LONGEST_QUERY:
            refuse(phrase("bad.long_query", most=LONGEST_QUERY), "query")
        wanted = terms(typed := plain(query))
        if not wanted["word"]:
            refuse(phrase("bad.no_query"), "query")
        if (mended := self._speller.mended(typed)) != typed:
            note(phrase("note.read_as", value=mended))
            wanted = {kind: some + wanted[kind] for kind, some in terms(mended).items()}
        if " " not in mended or min(map(len, mended.split())) == 1:
            respaced = terms(self._speller.respaced(mended.replace(" ", "")))
            for kind in ("pair", "word"):
                wanted[kind] += [term for term in respaced[kind] if len(term) > 1]
        scores = self._relevance.scores(wanted)
        scores[self._names == spelling(query)] = 1.01 * scores.max() or 1
        found = self._best(scores, region, stage, top)
        return found.with_columns((C("score") / C("score").max()).round(3))

    def similar(
        self, programme: str, *, region: str | None = None, stage: str | None = None, top: int = 10
    ) -> pl.DataFrame:
        """The others most like the programme with this id, or those with this name. A score runs from 0 to 1."""
        meant = (self.programmes["programme"] == programme.strip()).to_numpy()
        if not meant.any() and spelling(programme):
            meant = self._names == spelling(programme)
        if not meant.any():
            refuse(phrase("bad.no_such_programme", value=programme), "programme")
        rows = np.flatnonzero(meant)
        by_terms = self._vectors @ self._vectors[rows].mean(axis=0)
        scores = (by_terms + self._topics @ self._topics[rows].mean(axis=0)) / 2
        return self._best(scores * (by_terms > 0) * ~meant, region, stage, top).with_columns(C("score").round(3))

    def _best(self, scores: Floats, region: str | None, stage: str | None, top: int) -> pl.DataFrame:
        if top < 1:
            refuse(phrase("bad.below", value=top, low=1), "top")
        kept = scores > 0
        if region:
            kept &= audience.for_region(self.programmes, region)
        if stage:
            kept &= audience.for_stage(self.programmes, stage)
        rows = np.flatnonzero(kept)
        rows = rows[np.argsort(-scores[rows], kind="stable")[:top]]
        if not len(rows):
            note(phrase("note.nothing_found"))
        found = self.programmes[rows].with_columns(score=scores[rows].astype(float))
        return found.select(pl.int_range(1, pl.len() + 1).alias("rank"), *SHOWN)

    @cached_property
    def _relevance(self) -> Relevance:
        return Relevance(self._counts, counted(self._titles), self._vectors)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._counts["run"], self._counts["pair"])

    @cached_property
    def _topics(self) -> Floats:
        return space.topics(self._vectors)


def search(
    query: str, programmes: Frame, *, region: str | None = None, stage: str | None = None, top: int = 10
) -> pl.DataFrame:
    """The programmes that best answer `query`. For more than one query, keep a `Catalogue`."""
    return Catalogue(programmes).search(query, region=region, stage=stage, top=top)


def similar(
    programme: str, programmes: Frame, *, region: str | None = None, stage: str | None = None, top: int = 10
) -> pl.DataFrame:
    """The programmes most like the one with this id or name."""
    return Catalogue(programmes).similar(programme, region=region, stage=stage, top=top)
