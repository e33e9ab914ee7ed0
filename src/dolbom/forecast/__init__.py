"""Regional forecasts of cases, with intervals."""

from dolbom.forecast.prediction import LEVELS, METHODS, predict
from dolbom.forecast.series import new_cases

__all__ = ["LEVELS", "METHODS", "new_cases", "predict"]
