"""Shared outages in centres made of real homes: false ones, planted ones, and stillness that must still be found.

python benchmarks/outages.py TIHM_ACTIVITY_FOLDER [--tuning] [--only false|planted|stillness] [--homes N ...]

Every third home is set aside, and the figures are for those. The constants were chosen with `--tuning`, on the others.
The events are real. The heartbeats, outages and stillness are made up.
"""

import argparse
import warnings
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from episodes import DAY, HOUR, MINUTE, tihm

import dolbom
from dolbom.home.detection import survey_silences
from dolbom.home.outage_history import find_outages
from dolbom.home.sensors import Kind, kind_by_name

C = pl.col
CENTRES = {3: 20, 6: 10, 20: 4, 100: 2, 500: 1}  # homes in a centre, and how many such centres are made
FALSE_REPEATS = 8  # times as many centres for false outages, which are rare and quick to count
LEARN_DAYS = 21
WEEKS = 8  # after the learning, each with one planted outage
DAYS = LEARN_DAYS + 7 * WEEKS
FIRST_DAY = 20_000  # since 1970
SHARES = {"all": 1, "a third": 1 / 3, "a tenth": 1 / 10}
OUTAGE_HOURS = (4, 12, 48)
FLEETS = ((10, 30, 60), (60,), (30,), (10,))  # minutes between heartbeats of a centre's hubs, for centres in turn
LOST_HEARTBEATS = 0.02
SENSORS = ["back-door", "bathroom", "bedroom", "fridge-door", "front-door", "hallway", "kitchen", "lounge"]
EXITS = [code for code, name in enumerate(SENSORS) if kind_by_name(name) == Kind.EXIT]


@dataclass(frozen=True)
class Home:
    """Times are seconds from the start of the centre's log. A sensor is its position in SENSORS."""

    events: np.ndarray
    sensors: np.ndarray
    heartbeats: np.ndarray

    def without_events(self, start, end):
        kept = (self.events <= start) | (self.events >= end)
        return replace(self, events=self.events[kept], sensors=self.sensors[kept])

    def cut_off(self, start, end):
        kept = (self.heartbeats <= start) | (self.heartbeats >= end)
        return replace(self.without_events(start, end), heartbeats=self.heartbeats[kept])

    def gone_out(self, start, end):
        home = self.without_events(start, end)
        place = np.searchsorted(home.events, start, "right")
        events, sensors = np.insert(home.events, place, [start, end]), np.insert(home.sensors, place, EXITS[-1:] * 2)
        return replace(home, events=events, sensors=sensors)

    def last_indoors(self, before):
        """The last event before then, unless it is over three hours old or came within half an hour of an exit."""
        place = np.searchsorted(self.events, before)
        if not place or before - self.events[place - 1] > 3 * HOUR:
            return None
        last = self.events[place - 1]
        lately = self.sensors[np.searchsorted(self.events, last - 30 * MINUTE) : place]
        return None if np.isin(lately, EXITS).any() else last


def stretch(real, fleet, rng):
    """A real home's whole days, repeated from a random one on and moved by up to an hour, with a hub's heartbeats."""
    first, last = real.times[0] // DAY + 1, real.times[-1] // DAY
    whole = (real.times >= first * DAY) & (real.times < last * DAY)
    period = (last - first) * DAY
    shift = rng.integers(last - first) * DAY + rng.integers(-HOUR, HOUR)
    laps = np.arange(DAYS * DAY // period + 3)
    events = (real.times[whole] - first * DAY - shift + period * laps[:, np.newaxis]).ravel()
    sensors = np.tile(np.searchsorted(SENSORS, real.sensors[whole]), len(laps))
    kept = (events >= 0) & (events < DAYS * DAY)

    interval = rng.choice(fleet) * MINUTE
    beats = np.arange(rng.integers(interval), DAYS * DAY - MINUTE, interval)
    beats = (beats + rng.integers(30, size=len(beats)))[rng.random(len(beats)) > LOST_HEARTBEATS]
    home = Home(events[kept], sensors[kept], beats)
    for gap in np.flatnonzero(np.diff(events) > DAY):  # a real gap of over a day is taken for a dead hub
        home = home.cut_off(events[gap], events[gap + 1])
    return home


def centres(real, size, count):
    for number in range(count):
        rng = np.random.default_rng([size, number])
        order, fleet = rng.permutation(len(real)), FLEETS[number % len(FLEETS)]
        yield [stretch(real[order[n % len(real)]], fleet, rng) for n in range(size)], rng


def log(times):
    """The person and time of each home's rows."""
    people = pl.Series([str(n) for n in range(len(times))]).gather(np.repeat(range(len(times)), list(map(len, times))))
    moments = pl.Series((np.concatenate(times).astype(np.int64) + FIRST_DAY * DAY) * 10**6).cast(pl.Datetime("us"))
    return pl.DataFrame({"person": people, "time": moments.dt.replace_time_zone("Asia/Seoul")})


def tables(homes, beating):
    sensors = pl.Series("sensor", SENSORS).gather(np.concatenate([home.sensors for home in homes]))
    events = log([home.events for home in homes]).with_columns(sensors)
    return {"events": events, "heartbeats": log([home.heartbeats for home in homes]) if beating else None}


def silence_findings(given, shared_outages):
    """The home's number, the kind and the time raised of each finding of inactivity or a silent device."""
    found = dolbom.home.detect(**given, learn_days=LEARN_DAYS, shared_outages=shared_outages)
    raised = C("raised_at").dt.replace_time_zone(None).dt.epoch("s") - FIRST_DAY * DAY
    silences = found.filter(C("kind").is_in(["inactivity", "device_silent"]))
    return silences.select(C("person").cast(int), "kind", raised).rows()


def weekly_starts(rng):
    """A moment in each week after the learning, spread evenly over the hours of the day."""
    hours = (rng.permutation(WEEKS) + rng.random(WEEKS)) * 24 / WEEKS
    return ((LEARN_DAYS + 7 * np.arange(WEEKS)) * DAY + hours * HOUR).astype(int)


def false_outages(real, size, beating):
    count, hours = CENTRES[size] * FALSE_REPEATS, []
    for homes, _ in centres(real, size, count):
        outages = find_outages([survey_silences(**tables(homes, beating))])
        for outage in outages:
            declared = min(start for start, _ in outage.spans.values())
            hours.append((outage.end - declared).total_seconds() / HOUR)
    months = count * DAYS / 30
    lasting = f", median {np.median(hours):.1f} h" if hours else ""
    print(f"  {len(hours) / months:.3f} false outages a month ({len(hours)} in {months:.0f}{lasting})")


def planted_outages(real, size, beating):
    """A finding is false if a home that was cut off has it by 12 hours after the end, and its untouched log has not."""
    cases = [(name, hours) for name, share in SHARES.items() for hours in OUTAGE_HOURS if share * size >= 3]
    counts = {case: np.zeros(2, int) for case in cases}
    for homes, rng in centres(real, size, CENTRES[size]):
        untouched = set(silence_findings(tables(homes, beating), shared_outages=False))
        starts = weekly_starts(rng)
        for name, hours in cases:
            planted, windows = list(homes), {n: [] for n in range(size)}
            for start in starts:
                for n in rng.choice(size, round(SHARES[name] * size), replace=False):
                    planted[n] = planted[n].cut_off(start, start + hours * HOUR)
                    windows[n].append((start, start + (hours + 12) * HOUR))
            given = tables(planted, beating)
            for column, shared_outages in enumerate((False, True)):
                new = set(silence_findings(given, shared_outages)) - untouched
                counts[name, hours][column] += sum(start < at <= end for n, _, at in new for start, end in windows[n])
    for (name, hours), (before, after) in counts.items():
        removed = f"{1 - after / before:.0%}" if before else "none"
        print(f"  {name}, {hours} h: {removed} removed ({before} false findings, then {after})")


def make_still(homes, number, moment, hours=24):
    """Take out a home's events after its last one indoors. Gives the span in which that should be raised, if any."""
    if (start := homes[number].last_indoors(moment)) is None:
        return []
    homes[number] = homes[number].without_events(start, start + hours * HOUR)
    return [(number, start, start + hours * HOUR)]


def alone(homes, rng):
    """One resident at a time, every other day, at any hour."""
    moments = [(day + rng.random()) * DAY for day in range(LEARN_DAYS, DAYS - 2, 2)]
    return [span for turn, moment in enumerate(moments) for span in make_still(homes, turn % len(homes), moment)]


def on_a_holiday(homes, rng):
    """Two thirds go out for the day, and one of the others stops moving that morning."""
    spans = []
    for midnight in weekly_starts(rng) // DAY * DAY:
        order = rng.permutation(len(homes))
        for n in order[: 2 * len(homes) // 3]:
            homes[n] = homes[n].gone_out(*(midnight + rng.uniform([8, 17], [10, 21]) * HOUR).astype(int))
        spans += make_still(homes, order[-1], midnight + rng.uniform(8, 12) * HOUR)
    return spans


def on_a_late_morning(homes, rng):
    """Nobody moves from 05:00 until 08:30 to 10:00, and one resident has not moved since the night before."""
    spans = []
    for midnight in weekly_starts(rng) // DAY * DAY:
        homes[:] = [home.without_events(midnight + 5 * HOUR, midnight + rng.uniform(8.5, 10) * HOUR) for home in homes]
        spans += make_still(homes, rng.integers(len(homes)), midnight + rng.uniform(-1, 1) * HOUR)
    return spans


def a_third_at_once(homes, rng):
    """A third of the residents stop moving within four hours of each other."""
    spans = []
    for start in weekly_starts(rng):
        for n in rng.choice(len(homes), round(len(homes) / 3), replace=False):
            spans += make_still(homes, n, start + rng.uniform(0, 4) * HOUR)
    return spans


def beside_an_outage(homes, rng):
    """Half of the homes are cut off for two days, and one of the other residents stops moving 3 to 24 h later."""
    spans = []
    for start in weekly_starts(rng):
        order = rng.permutation(len(homes))
        for n in order[: len(homes) // 2]:
            homes[n] = homes[n].cut_off(start, start + 2 * DAY)
        spans += make_still(homes, order[-1], start + rng.uniform(3, 24) * HOUR)
    return spans


def after_an_outage(homes, rng):
    """All homes are cut off for 12 hours, and one stays still for a day more. The delay counts from the return."""
    spans = []
    for start in weekly_starts(rng):
        end = start + 12 * HOUR
        spans += [(n, end, end + DAY) for n, _, _ in make_still(homes, rng.integers(len(homes)), start, hours=39)]
        homes[:] = [home.cut_off(start, end) for home in homes]
    return spans


STILLNESS = {
    "alone": alone,
    "on a holiday": on_a_holiday,
    "on a late morning": on_a_late_morning,
    "a third within 4 h": a_third_at_once,
    "beside an outage": beside_an_outage,
    "after an outage": after_an_outage,
}


def stillness(real, size, beating):
    for name, plant in STILLNESS.items():
        delays = {False: [], True: []}
        for homes, rng in centres(real, size, CENTRES[size]):
            spans = plant(homes, rng)
            given = tables(homes, beating)
            for shared_outages, own in delays.items():
                raised = {n: [] for n in range(size)}
                for n, kind, at in silence_findings(given, shared_outages):
                    if kind == "inactivity":
                        raised[n].append(at)
                for n, start, end in spans:
                    own.append(min((at - start for at in raised[n] if start < at <= end), default=np.inf) / MINUTE)
        before, after = (np.array(own) for own in delays.values())
        missed = (np.isfinite(before) & ~np.isfinite(after)).sum()
        later = np.isfinite(after) & (after > before)
        by = f" by {np.median(after[later] - before[later]):.0f} min" if later.any() else ""
        change = f"{missed} newly missed, {later.sum()} later{by}"
        print(f"  {name}: {len(before)} planted, {recall(before)}, then {recall(after)}; {change}")


def recall(minutes):
    found = minutes[np.isfinite(minutes)]
    return f"{len(found)} found" + (f" in {np.median(found):.0f} min" if len(found) else "")


PARTS = {"false": false_outages, "planted": planted_outages, "stillness": stillness}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--homes", type=int, nargs="+", choices=CENTRES, default=list(CENTRES), help="sizes of centre")
    arguments = parser.parse_args()
    homes = tihm(arguments.folder)
    set_aside = homes[2::3]
    others = [home for n, home in enumerate(homes) if n % 3 != 2]
    for size in arguments.homes:
        for beating in (False, True):
            print(f"{size} homes, {'with' if beating else 'no'} heartbeats", flush=True)
            for part in [arguments.only] if arguments.only else PARTS:
                PARTS[part](others if arguments.tuning else set_aside, size, beating)


if __name__ == "__main__":
    warnings.simplefilter("ignore", dolbom.InputNote)
    main()
