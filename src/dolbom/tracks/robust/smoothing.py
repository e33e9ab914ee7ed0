"""A constant-velocity Kalman filter, and the Rauch-Tung-Striebel pass back over it."""

from dolbom.geo import Floats
from dolbom.tracks.robust.figures import Figures
from dolbom.tracks.robust.plane import ERROR, T, X, Y, compiled, inlined

STATE = 7  # east, north, their velocities, and the covariance that both axes share
UNKNOWN_SPEED = 100.0


@compiled
def smooth(path: Floats, state: Floats, figures: Figures) -> None:
    """Put each fix's smoothed east and north in the first two columns of `state`. A fix with no error stays put."""
    x, y, u, v = path[0, X], path[0, Y], 0.0, 0.0
    pp, pv, vv = _variance(path[0, ERROR], figures), 0.0, UNKNOWN_SPEED
    for i in range(len(path)):
        if i:
            dt = path[i, T] - path[i - 1, T]
            pp, pv, vv = _ahead(pp, pv, vv, dt, u * u + v * v, figures)
            gain = 1 / (pp + _variance(path[i, ERROR], figures))
            east, north = (path[i, X] - x - dt * u) * gain, (path[i, Y] - y - dt * v) * gain
            x, y, u, v = x + dt * u + pp * east, y + dt * v + pp * north, u + pv * east, v + pv * north
            pp, pv, vv = pp - pp * pp * gain, pv - pp * pv * gain, vv - pv * pv * gain
        state[i, 0], state[i, 1], state[i, 2], state[i, 3], state[i, 4], state[i, 5], state[i, 6] = (
            x,
            y,
            u,
            v,
            pp,
            pv,
            vv,
        )
    for i in range(len(path) - 2, -1, -1):
        dt, pp, pv, vv = path[i + 1, T] - path[i, T], state[i, 4], state[i, 5], state[i, 6]
        a, b, c = _ahead(pp, pv, vv, dt, state[i, 2] ** 2 + state[i, 3] ** 2, figures)
        scale = 1 / (a * c - b * b)
        for axis in range(2):
            place = state[i + 1, axis] - state[i, axis] - dt * state[i, axis + 2]
            pace = state[i + 1, axis + 2] - state[i, axis + 2]
            place, pace = (c * place - b * pace) * scale, (a * pace - b * place) * scale
            state[i, axis] += (pp + dt * pv) * place + pv * pace
            state[i, axis + 2] += (pv + dt * vv) * place + vv * pace


@inlined
def _variance(error: float, figures: Figures) -> float:
    return max(error, figures.least_error_m) ** 2 if error else 0.0


@inlined
def _ahead(
    pp: float, pv: float, vv: float, dt: float, speed_squared: float, figures: Figures
) -> tuple[float, float, float]:
    noise = figures.agility * (1 + figures.agility_with_speed * speed_squared) * dt
    return pp + dt * (2 * pv + dt * (vv + noise * (1 / 3))), pv + dt * (vv + noise / 2), vv + noise
