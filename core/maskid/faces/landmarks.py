"""dlib's 68 landmarks, for mask synthesis and eyebrows. The default method does without them."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from maskid.arrays import Floats, Image
from maskid.errors import ModelError
from maskid.faces import align
from maskid.faces.face import Face
from maskid.models import catalogue, download
from maskid.models.dlib_models import ShapePredictor, load_shape_predictor
from maskid.progress import Progress, silent

PORTRAIT_BOX = tuple(edge + align.MARGIN for edge in (12, 28, 100, 116))
"""Where dlib's HOG detector would frame the face of a portrait, as its predictors expect."""


@dataclass(frozen=True)
class Landmarker:
    predictor: ShapePredictor

    def on_portrait(self, portrait: Image) -> Floats:
        """Points (68, 2) in a portrait."""
        return self.predictor.predict(portrait, PORTRAIT_BOX)

    def on_photo(self, face: Face) -> Floats:
        """Points (68, 2) in the picture that the face was found in."""
        return align.transform(self.on_portrait(face.portrait), cv2.invertAffineTransform(face.to_portrait))

    def __reduce__(self) -> tuple[Callable[[], "Landmarker"], tuple[()]]:
        return load_landmarker, ()


def load_landmarker(progress: Progress = silent) -> Landmarker:
    """The predictor that ``MASKID_LANDMARKS`` names, else the makers', downloaded when first needed."""
    given = os.environ.get("MASKID_LANDMARKS")
    path = Path(given).expanduser() if given else download.obtain(catalogue.DLIB_LANDMARKS, progress)
    predictor = load_shape_predictor(path)
    if predictor.size != 68:
        raise ModelError(
            f"{path} predicts {predictor.size} points, not 68. Use {catalogue.DLIB_LANDMARKS.name}."
        )
    return Landmarker(predictor)


def typical_landmarks() -> Floats:
    """A schematic frontal face in the crop, (68, 2): enough to place a mask without dlib."""

    def ring(centre: Floats, radii: tuple[float, float], count: int, turn: float = 2 * np.pi) -> Floats:
        angles = np.linspace(0, turn, count, endpoint=turn < 0)
        return centre - np.column_stack([np.cos(angles), np.sin(angles)]) * radii

    left, right, nose = align.CROP_POINTS[:3]
    bridge, mouth = (left + right) / 2, align.CROP_POINTS[3:].mean(0)
    jaw = ring(bridge, (41, 69), 17, -np.pi)
    brows = [np.linspace(eye - (13, 9), eye - (-13, 9), 5) for eye in (left, right)]
    ridge, nostrils = np.linspace(bridge, nose, 4), np.linspace(nose - (8, -7), nose - (-8, -7), 5)
    eyes = [ring(eye, (7, 3), 6) for eye in (left, right)]
    return np.vstack([jaw, *brows, ridge, nostrils, *eyes, ring(mouth, (15, 7), 12), ring(mouth, (12, 2), 8)])
