"""dlib's detectors, landmark predictor and recogniser, behind the same interfaces as the others."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import dlib
import numpy as np

from maskid.arrays import Floats, Image
from maskid.errors import ModelError
from maskid.media.images import resize
from maskid.models.recognisers import Recogniser

# From the standard 112-pixel crop to dlib's 150-pixel chip: the mean over 100 LFW faces.
_CROP_TO_CHIP = np.array([[1.484, 0, -9.1], [0, 1.484, -31.9]])
_HOG_MARGIN = 0.3  # below this, HOG finds more badges and folds than faces
_CNN_FACE = 40
_CNN_PIXELS = 400  # the CNN takes seconds on anything larger
CENTRE_FILE = Path(__file__).with_name("dlib_centre.txt")  # written by `python -m benchmarks.calibrate`


def _load(kind: Callable[[str], Any], path: Path) -> Any:
    try:
        return kind(str(path))
    except RuntimeError:
        raise ModelError(
            f"{path} is missing, damaged or not the dlib model it should be. Replace it."
        ) from None


class ShapePredictor:
    def __init__(self, path: Path) -> None:
        self.path, self._predictor = path, _load(dlib.shape_predictor, path)
        self.size = len(self.predict(np.zeros((8, 8, 3), np.uint8), (0, 0, 7, 7)))

    def predict(self, rgb: Image, xyxy: Sequence[int]) -> Floats:
        """The points, shape (n, 2), of the face in a box framed as dlib's HOG detector frames it."""
        shape = self._predictor(np.ascontiguousarray(rgb), dlib.rectangle(*map(int, xyxy)))
        return np.array([(point.x, point.y) for point in shape.parts()], np.float32)


load_shape_predictor = cache(ShapePredictor)


def five_points(landmarks68: Floats) -> Floats:
    """Eye centres, nose tip and mouth corners, shape (5, 2)."""
    return np.stack([landmarks68[36:42].mean(0), landmarks68[42:48].mean(0), *landmarks68[[30, 48, 54]]])


class DlibDetector:
    """HOG, and the much slower CNN when HOG finds nobody, as happens with masks."""

    def __init__(self, path: Path, landmarks: Path) -> None:
        self.path, self._landmarks = path, load_shape_predictor(landmarks)
        self._hog = dlib.get_frontal_face_detector()
        self._cnn = _load(dlib.cnn_face_detection_model_v1, path)
        self._lock = threading.Lock()

    def detect(self, rgb: Image, min_score: float) -> Floats:
        longest = max(rgb.shape)
        if min(rgb.shape[:2]) < _CNN_FACE // 2:
            return np.empty((0, 15), np.float32)
        with self._lock:
            zoom = 1.6 if longest <= 800 else 1.0  # HOG needs faces of 80 pixels
            boxes, margins, _ = self._hog.run(seen := resize(rgb, zoom), 0, _HOG_MARGIN)
            found = list(zip(boxes, margins, strict=True))
            if not found and min(rgb.shape[:2]) * (zoom := min(1.0, _CNN_PIXELS / longest)) >= _CNN_FACE:
                seen = resize(rgb, zoom)
                found = [(face.rect, face.confidence) for face in self._cnn(seen, 0)]
        rows = np.empty((len(found), 15), np.float32)
        for row, (box, margin) in zip(rows, found, strict=True):
            xyxy = [box.left(), box.top(), box.right(), box.bottom()]
            points = five_points(self._landmarks.predict(seen, xyxy))
            row[:] = [*np.divide(xyxy, zoom), 0.7 + 0.3 * np.tanh(margin), *(points.ravel() / zoom)]
        return rows


class DlibRecogniser(Recogniser):
    """dlib's vectors lie far from the origin, so their mean is taken off to make a cosine meaningful."""

    def __init__(self, path: Path) -> None:
        self.path, self._network = path, _load(dlib.face_recognition_model_v1, path)
        self._lock = threading.Lock()
        self.centre: Floats = np.loadtxt(CENTRE_FILE, np.float32)

    def run(self, crops: Sequence[Image]) -> Floats:
        chips = [cv2.warpAffine(c, _CROP_TO_CHIP, (150, 150), borderMode=cv2.BORDER_REPLICATE) for c in crops]
        with self._lock:
            vectors = np.array([self._network.compute_face_descriptor(chip) for chip in chips], np.float32)
        return (vectors - self.centre)[:, None]


load_recogniser = cache(DlibRecogniser)
