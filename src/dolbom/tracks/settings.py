"""What can be set in cleaning and in finding stays."""

from dataclasses import dataclass
from datetime import timedelta

from dolbom.tables import refuse
from dolbom.words import phrase

WORLD = (-90, -180, 90, 180)


@dataclass(frozen=True)
class Settings:
    """`area` is south, west, north and east, in degrees. `window` counts fixes on either side."""

    area: tuple[float, float, float, float] = WORLD
    # The paper's steps
    gap: timedelta = timedelta(minutes=10)
    jump_m: float = 100
    max_speed_kmh: float = 120
    min_step_m: float = 5
    cluster_radius_m: float = 20
    cluster_fixes: int = 15
    window: int = 30
    fill_every: timedelta = timedelta(seconds=30)
    min_angle_deg: float = 45

    def __post_init__(self) -> None:
        if not -90 <= self.area[0] <= self.area[2] <= 90:
            refuse(phrase("bad.area"), "area")
