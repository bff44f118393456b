"""How good a face is to recognise from."""

import cv2
import numpy as np

from maskid.faces import align
from maskid.faces.face import Face

_SMALL_PIXELS = 48
_BLURRED = 0.095


def sharpness(face: Face) -> float:
    """Fine detail around the eyes, relative to their contrast: about 0.06 when blurred, 0.2 when crisp."""
    eyes = cv2.GaussianBlur(
        cv2.cvtColor(face.crop[30:66, 24:88], cv2.COLOR_RGB2GRAY).astype(np.float32), (3, 3), 0
    )
    return float(cv2.Laplacian(eyes, cv2.CV_32F).std() / (eyes.std() + 5))


def frontality(face: Face) -> float:
    """1 for a face that looks at the camera, falling to 0 in profile."""
    left, right, nose = align.transform(face.points[:3], face.to_portrait)[:, 0]
    return float(np.clip(1 - abs(nose - (left + right) / 2) / max(right - left, 1), 0, 1))


def quality(face: Face) -> float:
    """A weight in 0..1 that favours sharp, frontal and confident faces."""
    return min(sharpness(face) / 0.2, 1.0) * (0.2 + 0.8 * frontality(face)) * face.confidence


def quality_warnings(face: Face) -> tuple[str, ...]:
    """What makes a face a poor one to enrol."""
    small = min(face.box[2:] - face.box[:2]) < _SMALL_PIXELS
    checks = {
        "The face is small; a closer photo will match better.": small,
        "The face is blurred; a sharper photo will match better.": not small and sharpness(face) < _BLURRED,
        "The face is masked; a bare photo will match better.": face.masked,
    }
    return tuple(warning for warning, applies in checks.items() if applies)
