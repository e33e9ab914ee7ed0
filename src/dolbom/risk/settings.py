"""The paper's figures."""

from dataclasses import dataclass
from typing import Literal

from dolbom.tables import refuse
from dolbom.words import phrase


@dataclass(frozen=True)
class Settings:
    """Severity gives `age_weight` to age and the rest to days. ISR gives `severity_weight` to severity.

    A place's mean severity is over `all` its visitors, or over the `affected` ones only.
    """

    age_weight: float = 0.7
    severity_weight: float = 0.5
    safe_area_m2: float = 10
    living_radius_m: float = 1000
    average: Literal["all", "affected"] = "all"
    clusters: int = 5

    def __post_init__(self) -> None:
        for name in ("age_weight", "severity_weight"):
            if not 0 <= getattr(self, name) <= 1:
                refuse(phrase("bad.range", value=getattr(self, name), low=0, high=1), name)
