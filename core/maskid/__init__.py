"""Recognise people who wear face masks. Start with `Gallery`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from maskid.errors import InputError, MaskidError, ModelError, StoreError

if TYPE_CHECKING:
    from maskid.gallery import Gallery
    from maskid.gallery.enrolment import Outcome
    from maskid.gallery.identifier import Candidate, Identification
    from maskid.matching.methods import Voting

__all__ = [
    "Candidate",
    "Gallery",
    "Identification",
    "InputError",
    "MaskidError",
    "ModelError",
    "Outcome",
    "StoreError",
    "Voting",
]

# Imported on first use, so that `maskid --help` does not wait for OpenCV and DuckDB.
_HOMES = {
    "Candidate": "gallery.identifier",
    "Gallery": "gallery",
    "Identification": "gallery.identifier",
    "Outcome": "gallery.enrolment",
    "Voting": "matching.methods",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'maskid' has no attribute {name!r}")
    return getattr(import_module(f"maskid.{_HOMES[name]}"), name)
