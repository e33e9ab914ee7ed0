"""Infection risk of people and places."""

from dolbom.risk.clusters import cluster
from dolbom.risk.diseases import DISEASES
from dolbom.risk.scoring import Assessment, Scores, assess, score
from dolbom.risk.settings import Settings

__all__ = ["DISEASES", "Assessment", "Scores", "Settings", "assess", "cluster", "score"]
