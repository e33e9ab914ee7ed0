"""A fitted recommender, and its file."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dolbom.tables import Frame, note, pick, read_together, refuse
from dolbom.tables.vocabulary import PROGRAMMES
from dolbom.welfare import survey
from dolbom.words import phrase

if TYPE_CHECKING:
    from dolbom.welfare.cvae import Network

METHODS = {"cvae-cf": None}
KIND = "welfare"


@dataclass(frozen=True)
class Model:
    """Of the people it learnt from, `sharing[a]` gave answer `a`, and `using[a, p]` of those used programme `p`.

    It holds no row of any person.
    """

    network: "Network"
    questions: list[survey.Question]
    programmes: pl.DataFrame
    sharing: NDArray[np.int64]
    using: NDArray[np.int64]

    def chances(self, x: NDArray[np.float32], history: NDArray[np.bool_]) -> NDArray[np.float32]:
        from dolbom import learn

        return learn.predict(self.network, type(self.network).chances, {"x": x, "r": history.astype(np.float32)})

    def to_bytes(self) -> bytes:
        from dolbom import learn

        about = {
            "method": "cvae-cf",
            "inputs": self.network.h_given_x.in_size,
            "settings": asdict(self.network.settings),
            "questions": [asdict(question) for question in self.questions],
            "programmes": self.programmes.to_dicts(),
            "sharing": self.sharing.tolist(),
            "using": self.using.tolist(),
        }
        return learn.pack(KIND, about, self.network)

    @classmethod
    def from_bytes(cls, data: bytes, source: str = "model") -> Self:
        from dolbom import learn
        from dolbom.welfare.cvae import Network, Settings

        about, weights = learn.unpack(data, KIND, source)
        try:
            programmes = pl.DataFrame(about["programmes"], PROGRAMMES.schema("UTC"))
            return cls(
                learn.restore(
                    Network, about["inputs"], len(programmes), Settings(**about["settings"]), weights=weights
                ),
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
    method: str = "cvae-cf",
    seed: int = 0,
) -> Model:
    """Learn who uses which programme, from survey answers and from enrolments, past and present."""
    pick(METHODS, method, "method")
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
    used = matrix(tables["enrolments"], known, catalogue).astype(np.float32)

    from dolbom.welfare.cvae import train

    return Model(train(x, used, seed=seed), asked, catalogue, answers.sum(axis=0), (answers.T @ used).astype(np.int64))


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
