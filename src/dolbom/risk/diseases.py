"""What differs from one disease to another."""

from dataclasses import dataclass

from dolbom.tables import spelling


@dataclass(frozen=True)
class Disease:
    """`watch_days` is the longest incubation, and `ill_days` how long a case counts as current.

    A case infects `reproduction` others, who fall ill a serial interval later: its mean and deviation are in days.
    """

    name: str
    other_names: str
    watch_days: int
    ill_days: int
    serial_mean: float
    serial_sd: float
    reproduction: float


DISEASES = {
    disease.name: disease
    for disease in (
        Disease("covid-19", "covid 코로나 코로나19 코로나바이러스감염증-19", 14, 14, 5.0, 3.0, 2.5),
        Disease("influenza", "flu 인플루엔자 독감", 4, 7, 2.2, 1.3, 1.3),
        Disease("measles", "홍역", 21, 14, 11.7, 2.0, 12),
        Disease("norovirus", "노로 노로바이러스 노로바이러스감염증", 3, 7, 3.0, 1.7, 2),
    )
}


def known_as(name: str) -> str:
    """Our name for a disease, or `name` itself if we have none."""
    names = {spelling(word): key for key, it in DISEASES.items() for word in (key, *it.other_names.split())}
    return names.get(spelling(name), name)
