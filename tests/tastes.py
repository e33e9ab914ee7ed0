"""People who like either meals or sport, say so in their survey, and use two or three programmes of that kind."""

import numpy as np
import polars as pl

PROGRAMMES = pl.DataFrame(
    {
        "programme": [f"{taste}{n}" for taste in ("meal", "sport") for n in range(3)],
        "keywords": [
            "노인 식사 배달",
            "노인 식사 식당",
            "노인 식사 반찬",
            "운동 교실 걷기",
            "운동 교실 수영",
            "운동 교실 체조",
        ],
    }
)


def two_tastes(count):
    rng = np.random.default_rng(0)
    people = pl.DataFrame(
        {
            "person": [f"p{n:04}" for n in range(count)],
            "age": rng.integers(65, 95, count),
            "sex": rng.choice(["male", "female"], count),
            "taste": rng.choice(["meal", "sport"], count),
            "소득": rng.integers(10, 300, count),
        }
    )
    rows = [
        (person, f"{taste}{n}")
        for person, taste in people.select("person", "taste").rows()
        for n in rng.permutation(3)[: rng.integers(2, 4)]
    ]
    return people, pl.DataFrame(rows, ["person", "programme"], orient="row")
