"""A fitted recommender, and its file."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom.tables import Frame, note, read_together, refuse
from dolbom.tables.vocabulary import PROGRAMMES
from dolbom.welfare import survey
from dolbom.welfare.eligibility import screen
from dolbom.welfare.methods import DEFAULT, Recommender, Training, recommender
from dolbom.words import phrase

KIND = "welfare"


@dataclass(frozen=True)
class Model:
    """Of the people it learnt from, `sharing[a]` gave answer `a`, and `using[a, p]` of those used programme `p`.

    It holds no row of any person.
    """

    method: str
    recommender: Recommender
    questions: list[survey.Question]
    programmes: pl.DataFrame
    sharing: NDArray[np.int64]
    using: NDArray[np.int64]

    def to_bytes(self) -> bytes:
        from dolbom import learn

        described, arrays = self.recommender.saved()
        about = {
            "method": self.method,
            "recommender": described,
            "questions": [asdict(question) for question in self.questions],
            "programmes": self.programmes.to_dicts(),
            "sharing": self.sharing.tolist(),
            "using": self.using.tolist(),
        }
        return learn.pack(KIND, about, arrays)

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "model") -> Self:
        from dolbom import learn

        about, weights = learn.unpack(data, KIND, source)
        try:
            programmes = pl.DataFrame(about["programmes"], PROGRAMMES.schema("UTC"))
            return cls(
                about["method"],
                recommender(about["method"]).restored(about["recommender"], weights),
                [survey.Question(**question) for question in about["questions"]],
                programmes,
                np.array(about["sharing"]),
                np.array(about["using"]),
            )
        except (KeyError, TypeError, ValueError):
            refuse(phrase("bad.model", kind=KIND), source)


def fit(
    people: Frame,
    enrolments: Frame,
    programmes: Frame | None = None,
    questions: Frame | None = None,
    *,
    method: str = DEFAULT,
    seed: int = 0,
) -> Model:
    """Learn who uses which programme, from survey answers and from enrolments, past and present."""
    learner = recommender(method)
    tables = read_together(people=people, enrolments=enrolments, programmes=programmes, questions=questions)
    if tables["enrolments"].is_empty():
        refuse(phrase("bad.no_enrolments"), "enrolments")
    known = survey.surveyed(tables["people"], tables["enrolments"]).sort("person")
    if len(known) < len(tables["people"]):
        note(phrase("note.not_surveyed", count=len(tables["people"]) - len(known)))
    listed = tables.get("programmes", tables["enrolments"].select("programme").unique())
    catalogue = PROGRAMMES.filled(listed).select(*PROGRAMMES.by_name).sort("programme")
    asked = survey.questions_of(known, tables.get("questions"))
    x, answers = survey.encode(known, asked)
    used = matrix(tables["enrolments"], known, catalogue)
    fitted = learner.fit(Training(x, used, ~screen(known, catalogue)[0], asked, catalogue), seed)
    using = (answers.T @ used.astype(np.float32)).astype(np.int64)
    return Model(method, fitted, asked, catalogue, answers.sum(axis=0), using)


def matrix(enrolments: pl.DataFrame, people: pl.DataFrame, programmes: pl.DataFrame) -> NDArray[np.bool_]:
    """People by programmes: who has an enrolment in which."""
    pairs = (
        enrolments.select("person", "programme")
        .join(people.select("person").with_row_index("row"), "person")
        .join(programmes.select("programme").with_row_index("column"), "programme")
    )
    enrolled = np.zeros((len(people), len(programmes)), bool)
    enrolled[pairs["row"].to_numpy(), pairs["column"].to_numpy()] = True
    return enrolled
