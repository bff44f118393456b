"""The enrolled people: the store and the matching pipeline, brought together."""

from maskid.gallery.gallery import Gallery

__all__ = ["Gallery"]
