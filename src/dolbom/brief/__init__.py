"""The day's attention list: who and where, why, and what to do, across all five engines."""

from dolbom.brief.assembly import Brief, Section, build, sections
from dolbom.brief.folder import SYNTHETIC_MARK

__all__ = ["SYNTHETIC_MARK", "Brief", "Section", "build", "sections"]
