"""Welfare programmes that a person does not have and is likely to use."""

from dolbom.welfare.catalogue import Catalogue, search, similar
from dolbom.welfare.methods import METHODS
from dolbom.welfare.model import Model, fit
from dolbom.welfare.offers import recommend
from dolbom.welfare.survey import surveyed

__all__ = ["METHODS", "Catalogue", "Model", "fit", "recommend", "search", "similar", "surveyed"]
