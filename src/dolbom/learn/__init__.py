"""The one training loop, and models saved as plain arrays."""

from dolbom.learn.loop import Fitted, Schedule, build, fit, predict
from dolbom.learn.store import pack, restore, unpack

__all__ = ["Fitted", "Schedule", "build", "fit", "pack", "predict", "restore", "unpack"]
