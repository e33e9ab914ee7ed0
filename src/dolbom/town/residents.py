"""Who lives in the town, what they answered, and which programmes they use."""

import numpy as np
import polars as pl

from dolbom import geo
from dolbom.town.plan import CENTRE, DISTRICTS, Part, days, stream

C = pl.col
KINDS = {
    "소득수준": "category",
    "독거": "yes_no",
    "당뇨": "yes_no",
    "고혈압": "yes_no",
    "거동불편": "yes_no",
    "우울점수": "ordinal",
}
# code, name, keywords, least age, required answer, who tends to use it, and the share of them who do
PROGRAMMES = [
    ("pension", "기초연금", "노인 소득 연금", 65, None, C("소득수준") == "하", 1.0),
    ("meals", "도시락 배달", "노인 식사 재가", 65, "독거", C("거동불편") == "예", 0.7),
    ("check-in", "안부 확인", "독거 노인 안전", 65, "독거", C("age") >= 75, 0.6),
    ("diabetes", "당뇨 교실", "당뇨 교육 영양", None, "당뇨", pl.lit(True), 0.5),
    ("pressure", "고혈압 등록관리", "고혈압 투약", None, "고혈압", pl.lit(True), 0.6),
    ("counselling", "마음건강 상담", "우울 상담", None, None, C("우울점수") >= 10, 0.5),
    ("rehab", "방문 재활", "재활 운동 재가", None, "거동불편", pl.lit(True), 0.4),
    ("memory", "치매 조기검진", "치매 검진", 60, None, C("age") >= 75, 0.45),
    ("exercise", "건강 체조", "운동 신체활동", None, None, C("거동불편") == "아니오", 0.25),
]


def district_centres() -> geo.Floats:
    """East and north of the town's centre, in metres: four districts across and two down."""
    return np.array([(1500.0 * (n % 4 - 1.5), 1500.0 * (n // 4 - 0.5)) for n in range(len(DISTRICTS))])


def residents(count: int, seed: int) -> pl.DataFrame:
    rng, numbers = stream(seed, "residents"), range(1, count + 1)
    district, age = rng.permutation(count) % len(DISTRICTS), rng.normal(73, 10, count).clip(30, 99).astype(int)
    east, north = (district_centres()[district] + rng.uniform(-700, 700, (count, 2))).T
    lat, lon = geo.moved(*CENTRE, east_m=east, north_m=north)

    def yes(share: float | geo.Floats) -> np.typing.NDArray[np.str_]:
        return np.where(rng.random(count) < share, "예", "아니오")

    return pl.DataFrame(
        {
            "person": [f"SYN-{n:04}" for n in numbers],
            "name": [f"가상주민 {n}" for n in numbers],
            "phone": [f"000-{n // 10_000:04}-{n % 10_000:04}" for n in numbers],
            "address": [f"{DISTRICTS[d]} {n}번지" for n, d in zip(numbers, district, strict=True)],
            "nurse": [f"가상간호사 {1 + d // 2}" for d in district],
            "age": age,
            "sex": rng.choice(["male", "female"], count, p=[0.42, 0.58]),
            "region": np.array(DISTRICTS)[district],
            "lat": lat.round(6),
            "lon": lon.round(6),
            "소득수준": rng.choice(["하", "중", "상"], count, p=[0.4, 0.45, 0.15]),
            "독거": yes(age / 220),
            "당뇨": yes(0.25),
            "고혈압": yes(age / 150),
            "거동불편": yes((age / 125) ** 3),
            "우울점수": rng.negative_binomial(2, 0.3, count).clip(0, 27),
        }
    ).with_columns(pl.when(C("age") >= 65).then("우울점수"))  # only the elderly are asked


def welfare(people: pl.DataFrame, seed: int) -> Part:
    """Everyone elderly on a low income has the pension, but for a few."""
    rng, enrolled = stream(seed, "welfare"), []
    for code, _, _, least_age, requires, typical, share in PROGRAMMES:
        eligible = people.filter(C("age") >= (least_age or 0), C(requires) == "예" if requires else True)
        chance = eligible.with_columns(chance=pl.when(typical).then(share).otherwise(0.05))["chance"].to_numpy()
        enrolled.append(eligible.filter(rng.random(len(eligible)) < chance).select("person", programme=pl.lit(code)))
    owed = people.filter(C("age") >= 72, C("소득수준") == "하")["person"]
    missing = owed.gather(rng.choice(len(owed), max(len(people) // 400, 1), replace=False)).sort()
    enrolments = pl.concat(enrolled).remove(C("person").is_in(missing.implode()), programme="pension")
    programmes = pl.DataFrame(
        [row[:5] for row in PROGRAMMES], ["programme", "name", "keywords", "min_age", "requires"], orient="row"
    )
    tables = {
        "programmes": programmes.with_columns(name="가상 " + C("name"), how_to_apply=pl.lit("가상 행정복지센터")),
        "questions": pl.DataFrame({"column": list(KINDS), "kind": list(KINDS.values())}),
        "enrolments": enrolments.with_columns(date=days(-rng.integers(30, 900, len(enrolments)))),
    }
    return Part(
        tables, [{"kind": "welfare_gap", "person": person, "what": "has no basic pension"} for person in missing]
    )
