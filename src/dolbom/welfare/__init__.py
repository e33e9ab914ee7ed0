"""Welfare programmes that a person does not have and is likely to use."""

from dolbom.welfare.catalogue import Catalogue, search, similar
from dolbom.welfare.evaluation import Evaluation, evaluate
from dolbom.welfare.methods import METHODS
from dolbom.welfare.model import Model, fit
from dolbom.welfare.offers import gaps, recommend
from dolbom.welfare.survey import Question, surveyed

__all__ = [
    "METHODS",
    "Catalogue",
    "Evaluation",
    "Model",
    "Question",
    "evaluate",
    "fit",
    "gaps",
    "recommend",
    "search",
    "similar",
    "surveyed",
]
