"""The figures of the `robust` method, in metres and seconds. They are meant to suit every phone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

VERDICTS = ("repeat", "stale", "accuracy", "spike", "stay", "near")
REPEAT, STALE, VAGUE, SPIKE, STAY, NEAR, KEPT = range(7)
Verdicts = NDArray[np.uint8]
# A leap is quicker than a brisk walk, and nobody goes faster than the fastest.
BRISK_M_PER_S, FASTEST_M_PER_S = 3, 55


class Figures(NamedTuple):
    least_error_m: float = 5
    least_unreported_m: float = 10
    most_unreported_m: float = 50
    # A fix with a larger error is used only where it lies this many errors from its neighbours.
    vague_m: float = 100
    telling_errors: float = 2
    # A spike leaps at least this far, and leaps back this soon.
    spike_m: float = 50
    spike_s: float = 300
    # A stop gathers fixes within its radius, plus a share of their error. Its edges are trimmed to its core.
    radius_m: float = 60
    error_share: float = 0.5
    core_m: float = 22
    least_stop_s: float = 200
    # Stops are one when their centres and times are this near, and nothing between them went astray.
    merge_m: float = 60
    merge_s: float = 300
    astray_m: float = 100
    # A silence is time spent where it began, less the way to where it ended.
    walk_m_per_s: float = 1.2
    wake_within_m: float = 3000
    longest_silence_s: float = 3 * 86_400
    # How freely the smoother lets velocity change, in m²/s³, and by what share more for each (m/s)² of speed.
    agility: float = 0.3
    agility_with_speed: float = 1
    min_step_m: float = 5
    track_gap_s: float = 1800
