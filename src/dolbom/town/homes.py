"""Sensor logs of homes that differ from one another, with sleepless nights and repetition planted in some."""

import numpy as np
import polars as pl

from dolbom.town.plan import DAY, HOUR, MINUTE, Part, moments, stream

DAYS = 35
Logs = list[tuple[int, str]]
# The paper's nursing home: each slot's first and last hour, and the sensors that its activities touch.
TIMETABLE = [
    (6, 7, ["보조침대", "문", "창문"]),
    (7, 8.5, ["문", "냉장고", "서랍"]),
    (8.5, 10, ["문", "창문", "서랍"]),
    (10, 12, ["문", "서랍", "보조침대"]),
    (12.3, 14, ["문", "냉장고"]),
    (14, 16, ["문", "창문", "보조침대"]),
    (16, 17.5, ["문", "냉장고", "서랍"]),
    (18, 19.5, ["문", "냉장고", "창문"]),
    (19.5, 21, ["문", "서랍", "보조침대"]),
    (21, 22, ["문", "보조침대"]),
]
ROOMS, EXTRAS = ["안방", "화장실", "냉장고"], ["거실", "주방", "현관", "약통", "베란다"]
# By a home's position among the homes: the kind planted there, and on which days before the last.
PLANTED = {0: ("insomnia", (1, 0)), 1: ("insomnia", (0,)), 2: ("repetition", (0,))}


def homes(people: pl.Series, seed: int) -> Part:
    """The first home follows the paper's recipe. Each other has its own sensors, hours, pace and nights."""
    events, planted = [], []
    for n, person in enumerate(people):
        rng = stream(seed, f"home {n}")
        logs = _nursing_home(rng) if n == 0 else _own_home(rng)
        if n in PLANTED:
            kind, when = PLANTED[n]
            sensors = sorted({sensor for _, sensor in logs})
            for ago in when:
                first, last, used, actions = (1, 3.7, sensors, 20) if kind == "insomnia" else (14, 15, ["냉장고"], 28)
                logs += _actions(rng, rng.uniform(first, last, actions) * HOUR - ago * DAY, used, most=12)
            planted.append(
                {
                    "kind": kind,
                    "person": person,
                    "what": "up at night" if kind == "insomnia" else "opens the fridge again and again",
                }
            )
        seconds, sensors_fired = zip(*sorted(log for log in logs if log[0] < DAY), strict=True)
        events.append(pl.DataFrame({"person": person, "time": moments(seconds), "sensor": sensors_fired}))
    hours = pl.DataFrame({"time": moments(np.arange((1 - DAYS) * DAY, DAY, HOUR))})
    return Part({"events": pl.concat(events), "heartbeats": people.to_frame().join(hours, how="cross")}, planted)


def _actions(rng: np.random.Generator, starts: np.typing.NDArray[np.float64], sensors: list[str], *, most: int) -> Logs:
    """Each action is 2 to `most` logs of one sensor, 1 to 30 seconds apart."""
    return [
        (int(start + after), sensors[which])
        for start, which in zip(starts, rng.integers(len(sensors), size=len(starts)), strict=True)
        for after in rng.integers(1, 31, rng.integers(2, most + 1)).cumsum()
    ]


def _nursing_home(rng: np.random.Generator) -> Logs:
    return [
        log
        for day in range(1 - DAYS, 1)
        for first, last, sensors in TIMETABLE
        for log in _actions(rng, day * DAY + rng.uniform(first, last, rng.integers(1, 11)) * HOUR, sensors, most=20)
    ]


def _own_home(rng: np.random.Generator) -> Logs:
    sensors = ROOMS + rng.choice(EXTRAS, rng.integers(1, len(EXTRAS) + 1), replace=False).tolist()
    rises, retires, pace, at_night = rng.uniform(5, 8), rng.uniform(20.5, 23), rng.uniform(2, 5), rng.uniform(0, 1)
    logs: Logs = []
    for day in range(1 - DAYS, 1):
        first, last = rng.normal([rises, retires], 0.3)
        logs += _actions(
            rng, day * DAY + rng.uniform(first, last, rng.poisson(pace * (last - first))) * HOUR, sensors, most=6
        )
        for start in day * DAY + rng.uniform(0, rises, rng.poisson(at_night)) * HOUR:
            logs += [(int(start), "안방"), (int(start + MINUTE), "화장실"), (int(start + 5 * MINUTE), "안방")]
    return logs
