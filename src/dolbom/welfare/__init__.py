"""Welfare programmes that a person does not have and is likely to use."""

from dolbom.welfare.evaluation import Evaluation, evaluate
from dolbom.welfare.methods import METHODS
from dolbom.welfare.model import Model, fit
from dolbom.welfare.offers import recommend
from dolbom.welfare.survey import surveyed

__all__ = ["METHODS", "Evaluation", "Model", "evaluate", "fit", "recommend", "surveyed"]
