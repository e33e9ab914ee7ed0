"""Logs taken a group of people at a time: in turn when they are too large for memory, or at once on a cluster."""

from dolbom.parts.groups import by_people, stacked
from dolbom.parts.logs import Log
from dolbom.parts.reading import drafted, read
from dolbom.parts.workers import cluster

__all__ = ["Log", "by_people", "cluster", "drafted", "read", "stacked"]
