"""Charts and pages."""

from dolbom.report.page import brief_page, write_brief

__all__ = ["brief_page", "write_brief"]
