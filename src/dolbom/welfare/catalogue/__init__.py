"""Finding programmes by their words."""

from dolbom.welfare.catalogue.finding import Catalogue, search, similar
from dolbom.welfare.catalogue.space import likeness

__all__ = ["Catalogue", "likeness", "search", "similar"]
