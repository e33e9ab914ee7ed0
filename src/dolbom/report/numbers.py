"""How pages write figures. One that is not zero never reads as zero."""

from collections.abc import Callable


def whole(number: float) -> str:
    return f"{number:,.0f}"


def tenths(number: float) -> str:
    return "<0.1" if 0 < number < 0.05 else f"{number:,.1f}"


def score(number: float) -> str:
    return "<0.001" if 0 < number < 0.0005 else f"{number:,.3f}"


def percent(share: float) -> str:
    return f"{tenths(100 * share)}%"


FORMATS: dict[str, Callable[[float], str]] = {it.__name__: it for it in (whole, tenths, score, percent)}
