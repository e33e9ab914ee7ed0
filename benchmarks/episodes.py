"""Real homes' logs, and episodes of any length, pace and hour to plant in them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from dolbom.home.sensors import Kind, kind_by_name

MINUTE, HOUR, DAY = 60, 3600, 86400


@dataclass(frozen=True)
class Home:
    """Times are seconds on the local clock. Days are judged after `learn_days`, when those around them have events."""

    person: str
    times: np.ndarray
    sensors: np.ndarray
    learn_days: int
    summed: str | None = None  # the period by which its log is counted

    @property
    def judged(self):
        days = np.unique(self.times // DAY)
        return days[np.isin(days - 1, days) & np.isin(days + 1, days)][self.learn_days :]

    def of_kind(self, *kinds):
        return np.isin(self.sensors, [name for name in np.unique(self.sensors) if kind_by_name(name) in kinds])

    def events(self):
        time = pl.Series(self.times * 10**6).cast(pl.Int64).cast(pl.Datetime("us"))
        log = pl.DataFrame({"person": self.person, "time": time, "sensor": self.sensors}).sort("time")
        if self.summed:
            return log.group_by("person", pl.col("time").dt.truncate(self.summed), "sensor").len("count")
        return log


def tihm(folder):
    logs = {path.name[:5]: pl.read_csv(path, try_parse_dates=True) for path in sorted(Path(folder).glob("*.csv.gz"))}
    homes = [
        Home(person, log["date"].dt.epoch("s").to_numpy(), log["location_name"].to_numpy().astype(str), 21)
        for person, log in logs.items()
    ]
    return [home for home in homes if len(home.judged) >= 7]


def ordonez(path):
    rows = [line.split() for line in Path(path).read_text("utf-8").splitlines()[2:] if line.strip()]
    times = np.array([f"{row[0]}T{row[1]}" for row in rows], "datetime64[s]").astype(int)
    return [Home("ordonez", times, np.array([f"{row[6]} {row[4]}" for row in rows]), 7)]


def insomnia(home, day, rng, hour=2, minutes=90, pace=1.0):
    """Events at random, at `pace` times the home's own in the daytime hours that have any."""
    by_day = (home.times % DAY > 8 * HOUR) & (home.times % DAY < 20 * HOUR) & ~home.of_kind(Kind.EXIT, Kind.BED)
    hourly = by_day.sum() / len(np.unique(home.times[by_day] // HOUR))
    start, count = day * DAY + (hour + rng.uniform(-0.5, 0.5)) * HOUR, rng.poisson(hourly * pace * minutes / 60)
    times = start + rng.uniform(0, minutes * MINUTE, count)
    return times, rng.choice(home.sensors[by_day], count), start, start + (minutes + 30) * MINUTE


def repetition(home, day, rng, hour=14, uses=20, gap_minutes=4, room=False):
    """One sensor is set off once at each use, with gaps that vary by half."""
    kinds = (Kind.ROOM,) if room else (Kind.FOOD, Kind.EXIT, Kind.MEDICINE)
    names = np.unique(home.sensors[home.of_kind(*kinds)])
    start = day * DAY + (hour + rng.uniform(-2, 2)) * HOUR
    times = start + (rng.uniform(0.5, 1.5, uses) * gap_minutes * MINUTE).cumsum()
    return times, np.repeat(rng.choice(names if len(names) else home.sensors), uses), start, times[-1] + 30 * MINUTE


def inactivity(home, day, rng, hour=10, hours=8):
    """Nothing after the next event, unless that is at an exit or just after one. None if no event fits."""
    after = day * DAY + (hour + rng.uniform(-1, 1)) * HOUR
    exits = home.times[home.of_kind(Kind.EXIT)]
    for start in home.times[(home.times >= after) & (home.times < after + 2 * HOUR)]:
        if not ((exits <= start) & (exits > start - 10 * MINUTE)).any():
            return np.empty(0), np.empty(0, str), start, start + hours * HOUR
    return None


def plant(home, make, days, rng, **shape):
    """The home with an episode on each of `days`, and the span in which each should be raised."""
    made = [episode for day in days if (episode := make(home, day, rng, **shape))]
    kept = np.ones(len(home.times), bool)
    for _, _, start, end in made if make is inactivity else ():
        kept &= (home.times <= start) | (home.times > end)
    times = np.concatenate([home.times[kept], *(episode[0].round() for episode in made)])
    sensors = np.concatenate([home.sensors[kept], *(episode[1] for episode in made)])
    return replace(home, times=times, sensors=sensors), [episode[2:] for episode in made]
