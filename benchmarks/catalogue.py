"""Search and similar programmes on the 복지로 catalogue, beside TF-IDF: python benchmarks/catalogue.py FOLDER"""

import random
import sys
import time
import unicodedata
import warnings
import zlib
from functools import partial

import numpy as np
import polars as pl
import timing
from sklearn.feature_extraction.text import TfidfVectorizer

import dolbom
from dolbom.welfare import Catalogue
from dolbom.welfare.paper import fasttext

LETTERS = [[chr(code) for code in range(*ends)] for ends in ((0x1100, 0x1113), (0x1161, 0x1176), (0x11A8, 0x11C3))]


class Ours:
    def __init__(self, names, summaries):
        ids = [str(row) for row in range(len(summaries))]
        self.catalogue = Catalogue(pl.DataFrame({"programme": ids, "description": summaries}).with_columns(name=names))

    def search(self, query):
        try:
            return self.catalogue.search(query)["programme"].cast(int).to_list()
        except dolbom.InputError:  # a name that is all padding
            return []

    def similar(self, row, top=10):
        return self.catalogue.similar(str(row), top=top)["programme"].cast(int).to_list()


class TfIdf:
    def __init__(self, names, summaries):
        self.vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3), sublinear_tf=True)
        self.rows = self.vectorizer.fit_transform(summaries if names is None else names + " " + summaries)
        self.by_term = self.rows.T.tocsr()

    def search(self, query):
        return self.nearest(self.vectorizer.transform([query]), 10)

    def similar(self, row, top=10):
        return self.nearest(self.rows[row], top)

    def nearest(self, vector, top):
        return np.argsort(-(vector @ self.by_term).toarray()[0], kind="stable")[:top].tolist()


class FastText:
    """The paper's embedding of programmes."""

    def __init__(self, names, summaries, unit):
        vectors = fasttext.embed(pl.DataFrame({"programme": names, "name": names, "description": summaries}), unit=unit)
        self.rows = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def similar(self, row, top=10):
        return np.argsort(-(self.rows @ self.rows[row]), kind="stable")[:top].tolist()


def theme_precisions(method, table):
    """Of each programme with a theme, and NaN for the rest."""
    names = table["name"].to_list()
    themes = [set((text or "").split("|")) - {"", "서민금융"} for text in table["themes"]]
    index = method(table["name"], table["description"])

    def precision(row):
        others = [other for other in index.similar(row, len(table)) if themes[other] and names[other] != names[row]]
        return sum(bool(themes[row] & themes[other]) for other in others[:5]) / 5

    return np.array([precision(row) if themes[row] else np.nan for row in range(len(table))])


def reciprocal_ranks(index, table, typed=str):
    """`index` has seen no name."""
    names = table["name"].to_list()
    hits = {name: [names[row] == name for row in index.search(typed(name))] for name in dict.fromkeys(names)}
    return np.array([1 / (hits[name].index(True) + 1) if True in hits[name] else 0 for name in names])


def unspaced(text):
    return text.replace(" ", "")


def mistyped(text):
    """One letter of one syllable becomes any other."""
    chance = random.Random(text)
    at = chance.choice([at for at, syllable in enumerate(text) if "가" <= syllable <= "힣"] or [None])
    if at is None:
        return text
    letters = list(unicodedata.normalize("NFD", text[at]))
    place = chance.randrange(len(letters))
    letters[place] = chance.choice([letter for letter in LETTERS[place] if letter != letters[place]])
    return text[:at] + unicodedata.normalize("NFC", "".join(letters)) + text[at + 1 :]


def tuning_half(table):
    return np.array([zlib.crc32(name.encode()) % 2 == 0 for name in table["name"]])


def accuracy(method, table):
    tuning, index = tuning_half(table), method(None, table["description"])
    results = {"theme P@5": theme_precisions(method, table), "search MRR@10": reciprocal_ranks(index, table)}
    results |= {typed.__name__: reciprocal_ranks(index, table, typed) for typed in (unspaced, mistyped)}
    for what, each in results.items():
        error = np.nanstd(each) / np.sqrt(np.isfinite(each).sum())
        halves = f"tuning half {np.nanmean(each[tuning]):.3f}, other half {np.nanmean(each[~tuning]):.3f}"
        print(f"{method.__name__}, {what}: {halves}, all {np.nanmean(each):.3f} ± {error:.3f}", flush=True)


def cpu_seconds(work):
    began = time.process_time()
    return work(), time.process_time() - began


def speed(method, table, times):
    """A larger catalogue pairs each name with several summaries."""
    summaries = pl.concat(table["description"].shuffle(seed) if seed else table["description"] for seed in range(times))
    index, building = cpu_seconds(partial(method, pl.concat([table["name"]] * times), summaries))
    line = f"{method.__name__}, {len(summaries)} programmes:"
    for ask, questions in ((index.search, table["name"][:200]), (index.similar, range(200))):
        first, *rest = (cpu_seconds(partial(ask, question))[1] for question in questions)
        line += f" {ask.__name__} ready in {building + first:.2f} s, then {1000 * np.median(rest):.1f} ms;"
    print(line, flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", dolbom.InputNote)
    programmes = dolbom.read(sys.argv[1], "programmes")
    for unit in fasttext.UNITS if fasttext.installed() else ():
        precision = np.nanmean(theme_precisions(partial(FastText, unit=unit), programmes))
        print(f"FastText over {unit}, theme P@5: all {precision:.3f}", flush=True)
    for words in (("search", "독거노인 식사"), ("similar", "기초연금")):
        timing.show(words[0], [timing.run("welfare", *words, "--programmes", sys.argv[1]) for _ in range(3)])
    for each in (Ours, TfIdf):
        accuracy(each, programmes)
        for size in (1, 10):
            speed(each, programmes, size)
