"""Being out near home at a night hour when the person is not usually out."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from dolbom.compiling import compiled
from dolbom.geo import Floats
from dolbom.tables.order import Ints
from dolbom.tracks.homes import AT_HOME_M, REMEMBERED_DAYS, Days
from dolbom.tracks.marks import metres_apart
from dolbom.tracks.state import ERROR, HOUR, KNOWN, LAT, LON, NightEpisode, NightState, T

HOURS_DAYS = 3  # days with marks before any hour can be unusual
NEW_DAYS = 7  # the latest nights are not yet a habit, or a second bad night would pass as usual
USUAL_SHARE = 0.08  # an hour is usual if they were out around it on this share of days
NIGHT_TO = 5  # o'clock; the night is from midnight until then
LATE_HOUR = 23  # o'clock; this hour is night too for someone who has only just set out
SET_OUT_S = 3600  # how long "only just" lasts; a silence this long also begins a new time out
OUT_S = 300  # a shorter time out is not counted
WALKABLE_M = 3000  # farther off, they are more likely to be away on a visit, which a zone tells of
SAME_NIGHT_S = 2 * 3600  # marks that are no further apart are one episode


def find_nights_out(state: NightState, marks: Floats, days: Days) -> tuple[list[NightEpisode], NightState]:
    """The episodes among these marks, after the one that `state` has open."""
    hours_out = np.concatenate([state.hours_out, np.zeros((len(days.finished_dates), 24), np.bool_)])
    set_out = state.set_out.copy()
    hits, at_home_s, previous_s = odd_hours(
        marks, days.bounds, days.homes, days.earlier, hours_out, set_out, state.at_home_s, state.previous_s
    )

    episodes = [state.episode] if state.episode else []
    for start, row, away_m, usual_days, earlier_days in hits.tolist():
        mark = marks[int(row)].copy()
        if episodes and mark[T] - episodes[-1].last_mark[T] <= SAME_NIGHT_S:
            episodes[-1] = replace(episodes[-1], last_mark=mark, far_m=max(episodes[-1].far_m, away_m))
        else:
            episodes.append(
                NightEpisode(int(start), int(mark[KNOWN]), mark, away_m, int(usual_days), int(earlier_days))
            )
    still_open = bool(episodes) and previous_s - episodes[-1].last_mark[T] <= SAME_NIGHT_S
    episode = episodes[-1] if still_open else None
    return episodes, NightState(hours_out[-REMEMBERED_DAYS - 1 :], set_out, at_home_s, previous_s, episode)


@compiled
def odd_hours(
    marks: Floats,
    bounds: Ints,
    homes: Floats,
    earlier_days: int,
    hours_out: NDArray[np.bool_],
    set_out: Floats,
    at_home_s: float,
    previous_s: float,
) -> tuple[Floats, float, float]:
    """A row for each mark at an odd hour, and the new `at_home_s` and `previous_s`. Arrays of state change in place.

    A row has when the time out began, the mark's row, the metres from home, and on how many of how many earlier days
    they were out around that hour.
    """
    found = np.empty((len(marks), 5))
    count = 0
    forgotten = max(earlier_days - REMEMBERED_DAYS, 0)  # days that have no row in `hours_out`
    for n in range(len(bounds) - 1):
        day = earlier_days + n
        today = day - forgotten
        oldest = max(today - REMEMBERED_DAYS, 0)
        settled = max(day - NEW_DAYS, HOURS_DAYS) - forgotten
        for i in range(bounds[n], bounds[n + 1]):
            now_s = marks[i, T]
            silence_s = now_s - previous_s
            previous_s = now_s
            away_m = metres_apart(homes[n, LAT], homes[n, LON], marks[i, LAT], marks[i, LON])
            if away_m <= AT_HOME_M + marks[i, ERROR]:
                set_out[:] = np.nan
                at_home_s = now_s
                continue
            if np.isnan(set_out[T]) or silence_s > SET_OUT_S:
                for column in range(len(set_out)):
                    set_out[column] = marks[i, column]
            if now_s - set_out[T] < OUT_S:
                continue
            hour = int(marks[i, HOUR])
            for near in range(hour - 1, hour + 2):
                hours_out[today, near % 24] = True
            night = hour < NIGHT_TO or (hour == LATE_HOUR and now_s - at_home_s < SET_OUT_S)
            if not night or day < HOURS_DAYS or away_m >= WALKABLE_M:
                continue
            if _days_out(hours_out, oldest, settled, hour) / (settled - oldest) < USUAL_SHARE:
                found[count, 0] = set_out[KNOWN]
                found[count, 1] = i
                found[count, 2] = away_m
                found[count, 3] = _days_out(hours_out, oldest, today, hour)
                found[count, 4] = today - oldest
                count += 1
    return found[:count], at_home_s, previous_s


@compiled
def _days_out(hours_out: NDArray[np.bool_], start: int, stop: int, hour: int) -> int:
    count = 0
    for day in range(start, stop):
        if hours_out[day, hour]:
            count += 1
    return count
