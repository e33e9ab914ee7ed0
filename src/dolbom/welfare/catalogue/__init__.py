"""Finding programmes by their words."""

from dolbom.welfare.catalogue.space import likeness

__all__ = ["likeness"]
