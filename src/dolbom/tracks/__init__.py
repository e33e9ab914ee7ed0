"""GPS tracks: cleaning, and findings when a person leaves their safe zones."""

from dolbom.tracks.chain import METHODS, STEPS, Settings, clean
from dolbom.tracks.zones import from_zones, wandering

__all__ = ["METHODS", "STEPS", "Settings", "clean", "from_zones", "wandering"]
