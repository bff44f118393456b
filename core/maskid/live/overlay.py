"""Boxes and names, drawn on a picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from maskid.arrays import Image
from maskid.faces.find import overlaps
from maskid.live.lettering import ink

_NAMED, _UNKNOWN = (11, 114, 133), (73, 80, 87)
_LONGEST = 32


@dataclass(frozen=True)
class Label:
    """``box`` is xyxy. With no ``name``, the box says "Unknown" or, while ``pending``, an ellipsis."""

    box: tuple[int, int, int, int]
    name: str | None
    masked: bool = False
    pending: bool = False

    @property
    def text(self) -> str:
        if self.pending:
            return "…"
        name = self.name or "Unknown"
        return (name if len(name) <= _LONGEST else name[: _LONGEST - 1] + "…") + " · masked" * self.masked


@lru_cache(maxsize=256)
def _tag(text: str, size: int, colour: tuple[int, int, int]) -> Image:
    share = ink(text, size)[..., None] / 255
    return (share * 255 + (1 - share) * colour).astype(np.uint8)


def tag_of(label: Label, shape: tuple[int, ...]) -> Image:
    """The lettering of a label, sized for a picture of ``shape``. Only the first call for a text is slow."""
    return _tag(label.text, max(13, max(shape[:2]) // 32), _NAMED if label.name else _UNKNOWN)


def draw_labels(rgb: Image, labels: Iterable[Label], mirror: bool = False) -> Image:
    """A copy of a picture with the labels on it. ``mirror`` flips the picture and boxes, but not the text."""
    canvas = cv2.flip(rgb, 1) if mirror else rgb.copy()
    height, width = canvas.shape[:2]
    line = max(2, max(height, width) // 320)
    tags, taken = [], np.empty((0, 4), int)
    for label in labels:
        left, top, right, bottom = label.box
        if mirror:
            left, right = width - right, width - left
        cv2.rectangle(canvas, (left, top), (right, bottom), (255, 255, 255), line + 2)
        cv2.rectangle(canvas, (left, top), (right, bottom), _NAMED if label.name else _UNKNOWN, line)
        tag = tag_of(label, canvas.shape)[:height, :width]
        x = max(0, min(left - line, width - tag.shape[1]))
        # Above the box, or below it where the picture's edge or a neighbour's name is in the way.
        rows = [max(0, min(y, height - len(tag))) for y in (top - len(tag), bottom) if y >= 0] or [0]
        places = np.array([(x, y, x + tag.shape[1], y + len(tag)) for y in rows])
        taken = np.vstack([taken, places[overlaps(places, taken).any(axis=1).argmin()]])
        tags.append(tag)
    for (left, top, right, bottom), tag in zip(
        taken, tags, strict=True
    ):  # last, so that no box crosses a name
        canvas[top:bottom, left:right] = tag
    return canvas
