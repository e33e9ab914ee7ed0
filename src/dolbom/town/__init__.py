"""A synthetic Korean town, with the truth that was planted in it."""

from dolbom.town.assembly import Town, generate

__all__ = ["Town", "generate"]
