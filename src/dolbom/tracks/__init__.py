"""GPS tracks: cleaning, stays and what follows from them, and findings of leaving a zone or wandering."""

from dolbom.tracks.chain import STEPS
from dolbom.tracks.checkpoints import Checkpoint, HistoryNeeded
from dolbom.tracks.cleaning import METHODS, clean, stays
from dolbom.tracks.comparison import ORDERS, compare
from dolbom.tracks.detection import checkpoint, wandering, watch
from dolbom.tracks.editing import edit
from dolbom.tracks.settings import Settings
from dolbom.tracks.whereabouts import flows, places, visits

__all__ = [
    "METHODS",
    "ORDERS",
    "STEPS",
    "Checkpoint",
    "HistoryNeeded",
    "Settings",
    "checkpoint",
    "clean",
    "compare",
    "edit",
    "flows",
    "places",
    "stays",
    "visits",
    "wandering",
    "watch",
]
