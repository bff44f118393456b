"""A small grey picture of a face, by which it is followed, and a change of face is noticed.

Correlating one takes about a twentieth of the time that the detector needs for a window.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from maskid.arrays import Floats, Image
from maskid.faces import align
from maskid.faces.face import Face

_SIDE, _REACH = 32, 8  # a patch's side, and how far it is looked for, in its own pixels
_VIEW = 2 * (_SIDE + 2 * _REACH)
_ZOOM = 0.76  # view pixels to one of the portrait
_CENTRE = np.array([56.0, 66.0]) + align.MARGIN
_EYES = slice(2, 16)  # rows that no mask hides


def _view(rgb: Image, affine: Floats) -> Floats:
    """Local contrast, (48, 48), so that the lighting and a mask's plain cloth count for little."""
    grey = cv2.pyrDown(cv2.cvtColor(align.warp(rgb, affine, _VIEW, cv2.BORDER_REPLICATE), cv2.COLOR_RGB2GRAY))
    levels = grey.astype(np.float32)
    return levels - cv2.blur(levels, (9, 9))


def _to_view(face: Face) -> Floats:
    affine = face.to_portrait * _ZOOM
    affine[:, 2] += _VIEW / 2 - _CENTRE * _ZOOM
    return affine


def _peak(before: float, at: float, after: float) -> float:
    """Where a parabola through three neighbouring values is highest, in -0.5..0.5."""
    return 0.5 * (after - before) / max(2 * at - before - after, 1e-6)


@dataclass(frozen=True, eq=False)
class Patch:
    """``view`` is the face with its surroundings, and ``to_view`` (2, 3) the map to it from the picture."""

    view: Floats
    to_view: Floats

    @classmethod
    def of(cls, rgb: Image, face: Face) -> "Patch":
        affine = _to_view(face)
        return cls(_view(rgb, affine), affine)

    def locate(self, rgb: Image, guess: Floats) -> tuple[Floats, float]:
        """How far (2,) the face has moved in another picture, looking near ``guess``; and its likeness."""
        affine = self.to_view.copy()
        linear = affine[:, :2]
        affine[:, 2] -= linear @ guess
        step, likeness = self._find_in(_view(rgb, affine))
        return guess + 2 * step @ linear / (linear[0] @ linear[0]), likeness

    def likeness(self, other: "Patch") -> float:
        """In -1..1: the correlation of the whole face or of its eyes, whichever is lower."""
        return self._find_in(other.view)[1]

    def _find_in(self, view: Floats) -> tuple[Floats, float]:
        own = self.view[_REACH:-_REACH, _REACH:-_REACH]
        scores = cv2.matchTemplate(view, own, cv2.TM_CCOEFF_NORMED)
        x, y = cv2.minMaxLoc(scores)[3]
        place = np.array([x, y], float)
        if 0 < x < 2 * _REACH and 0 < y < 2 * _REACH:
            place += _peak(*scores[y, x - 1 : x + 2].tolist()), _peak(*scores[y - 1 : y + 2, x].tolist())
        found = cv2.getRectSubPix(view, (_SIDE, _SIDE), (place + (_SIDE - 1) / 2).tolist())
        return place - _REACH, min(_correlation(own, found), _correlation(own[_EYES], found[_EYES]))


def _correlation(one: Floats, other: Floats) -> float:
    one, other = one.ravel(), other.ravel()
    return float(one @ other) / max(float(one @ one) * float(other @ other), 1e-6) ** 0.5
