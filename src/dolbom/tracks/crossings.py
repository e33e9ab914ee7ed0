"""Following a person out of their zones and back in. An outing ends with a fix inside, or with a lapse in fixes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dolbom.compiling import compiled, inlined
from dolbom.geo import DEGREE_M, Floats
from dolbom.tables.order import Ints
from dolbom.tracks.robust import FIGURES
from dolbom.tracks.robust.figures import BRISK_M_PER_S, FASTEST_M_PER_S
from dolbom.tracks.robust.plane import wrapped
from dolbom.tracks.state import NEVER, OUTING, Outings, OutingState
from dolbom.tracks.walker import Walker
from dolbom.tracks.zones import Distances, is_outside, is_sharp

DWELL_MICROS = 20 * 1_000_000  # a second fix outside confirms the first only after so long
LAPSE_MICROS = 12 * 3600 * 1_000_000  # after so long with no telling fix, an outing is raised anew
SPIKE_M = FIGURES.spike_m  # how far a fix must be from a cell tower's guess to confirm it
Mask = NDArray[np.bool_]


def find_outings(state: OutingState, walker: Walker, distances: Distances) -> tuple[Outings, OutingState]:
    """The outings that `state` has going on, and those that these fixes begin, whether raised or not."""
    outside = is_outside(walker, distances)
    inside = (distances.beyond_m <= 0) & is_sharp(walker, distances)
    going_on = len(state.ongoing)
    room = np.zeros(going_on + np.count_nonzero(outside), OUTING)
    room[:going_on] = state.ongoing
    fixes = (walker.micros, walker.lat, walker.lon, walker.error_m)
    previous = (state.previous, state.previous_lat, state.previous_lon)
    count = follow(room, going_on, previous, *fixes, outside, inside, *distances)
    outings = room[:count].copy()
    ongoing = outings[outings["back"] == NEVER]
    return outings, OutingState(int(walker.micros[-1]), float(walker.lat[-1]), float(walker.lon[-1]), ongoing)


@compiled
def follow(
    outings: Any,
    count: int,
    previous: tuple[int, float, float],
    micros: Ints,
    lat: Floats,
    lon: Floats,
    error_m: Floats,
    outside: Mask,
    inside: Mask,
    beyond_m: Floats,
    distance_m: Floats,
    radius_m: Floats,
    shape: NDArray[np.uint8],
) -> int:
    """Fill in `outings`, of which the first `count` are going on, and return how many there then are."""
    returned = 0  # the outings before this one have a return on record
    for i in range(len(micros)):
        if inside[i]:
            for n in range(returned, count):
                outings[n]["back"] = micros[i]
            returned = count
        elif outside[i]:
            if returned == count or micros[i] - outings[count - 1]["end"] >= LAPSE_MICROS:
                _begin(outings[count], previous, micros[i], lat[i], lon[i], error_m[i])
                count += 1
            outing = outings[count - 1]
            if outing["confirmed"] == NEVER and _confirms(outing, micros[i], lat[i], lon[i]):
                outing["confirmed"] = micros[i]
            outing["end"] = micros[i]
            outing["last_lat"] = lat[i]
            outing["last_lon"] = lon[i]
            outing["last_m"] = distance_m[i]
            if beyond_m[i] > outing["beyond_m"]:
                outing["beyond_m"] = beyond_m[i]
                outing["distance_m"] = distance_m[i]
                outing["radius_m"] = radius_m[i]
                outing["shape"] = shape[i]
        previous = (micros[i], lat[i], lon[i])
    return count


@inlined
def _begin(
    outing: Any, previous: tuple[int, float, float], micros: int, lat: float, lon: float, error_m: float
) -> None:
    previous_micros, previous_lat, previous_lon = previous
    very_first = previous_micros == NEVER
    speed = 0.0 if very_first else _step_m(previous_lat, previous_lon, lat, lon) / ((micros - previous_micros) * 1e-6)
    outing["start"] = micros
    outing["confirmed"] = NEVER
    outing["back"] = NEVER
    outing["first_lat"] = lat
    outing["first_lon"] = lon
    # A phone's very first fix may be an old one that it had kept.
    outing["doubtful"] = very_first or speed > FASTEST_M_PER_S
    # A guess from a cell tower has no accuracy, arrives by a leap and stays put.
    outing["tower_guess"] = error_m == 0 and speed > BRISK_M_PER_S


@inlined
def _confirms(outing: Any, micros: int, lat: float, lon: float) -> bool:
    if micros < outing["start"] + DWELL_MICROS:
        return False
    return not outing["tower_guess"] or _step_m(outing["first_lat"], outing["first_lon"], lat, lon) > SPIKE_M


@inlined
def _step_m(from_lat: float, from_lon: float, lat: float, lon: float) -> float:
    """The length of a short step."""
    east = wrapped(lon - from_lon) * np.cos(np.radians(lat))
    return float(np.sqrt((lat - from_lat) ** 2 + east**2) * DEGREE_M)
