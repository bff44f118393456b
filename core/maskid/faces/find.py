"""Faces of any size and at any quarter turn.

A scan of the whole picture proposes places. Each is then looked at again in a small window, upright and
at a fixed size, which confirms it and gives landmarks that do not depend on how the photo was framed.
"""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from maskid.arrays import Floats, Image
from maskid.faces import align
from maskid.faces.face import Face
from maskid.media.images import resize
from maskid.models.detectors import BOX, POINTS, SCORE, Detector
from maskid.parallel import map_ordered

ACCEPT = 0.5
"""The confidence from which a detection is a face."""
PROPOSE = 0.25
"""The confidence from which a place deserves a second look."""
_SURE = 0.75  # below this, the face may be lying on its side or upside down
_TURN_MARGIN = 0.05
WINDOW = 128
_FILL = 0.6  # the share of a window that its face's box spans
_SMALL = 256
_MAX_PROPOSALS = 1000


def find_faces(detector: Detector, rgb: Image) -> list[Face]:
    """Every face in a picture, largest first."""
    rows = _search(detector, rgb)
    faces = [Face.from_detection(rgb, row) for row in rows]
    return sorted((face for face in faces if face.area > 0), key=lambda face: -face.area)


def _search(detector: Detector, rgb: Image) -> Floats:
    rows = _confirm(detector, rgb, scan(detector, rgb))
    return rows


def scan(detector: Detector, rgb: Image, side: int = 640, min_score: float = PROPOSE) -> Floats:
    """Detections (n, 15), best first, in the whole picture shrunk to at most ``side`` pixels."""
    longest = max(rgb.shape[:2])
    if longest <= _SMALL:
        return suppress(_detect_scaled(detector, rgb, 160 / longest, min_score))
    fine = _detect_scaled(detector, rgb, min(1, side / longest), min_score)
    coarse = _detect_scaled(detector, rgb, 128 / longest, min_score)
    return suppress(np.concatenate([fine, coarse]))


def _detect_scaled(detector: Detector, rgb: Image, scale: float, min_score: float, pad: int = 0) -> Floats:
    small = resize(rgb, scale)
    step = np.divide(rgb.shape[1::-1], small.shape[1::-1])
    if pad:
        small = cv2.copyMakeBorder(small, pad, pad, pad, pad, cv2.BORDER_CONSTANT)
    affine = np.column_stack([np.diag(step), (0.5 - pad) * step - 0.5])
    return _moved(detector.detect(small, min_score), affine)


def _moved(rows: Floats, affine: Floats) -> Floats:
    """Detections in another frame. Boxes keep their size under a turn, instead of growing round it."""
    centres = align.transform((rows[:, 0:2] + rows[:, 2:4]) / 2, affine)
    halves = (rows[:, 2:4] - rows[:, 0:2]) / 2 * align.scale_of(affine)
    if abs(affine[1, 0]) > abs(affine[0, 0]):
        halves = halves[:, ::-1]
    points = align.transform(rows[:, POINTS].reshape(-1, 5, 2), affine).reshape(-1, 10)
    return np.hstack([centres - halves, centres + halves, rows[:, SCORE, None], points])


def overlaps(boxes: Floats, others: Floats) -> Floats:
    """The share of the smaller box that each pair of xyxy boxes has in common, shape (n, m)."""
    a, b = boxes[:, None], others[None]
    common = np.clip(np.minimum(a[..., 2:4], b[..., 2:4]) - np.maximum(a[..., :2], b[..., :2]), 0, None).prod(
        -1
    )
    areas = np.minimum((a[..., 2:4] - a[..., :2]).prod(-1), (b[..., 2:4] - b[..., :2]).prod(-1))
    return common / np.maximum(areas, 1e-6)


def suppress(rows: Floats) -> Floats:
    """Keep the most confident of each group of overlapping detections, best first."""
    xywh = np.hstack([rows[:, 0:2], rows[:, 2:4] - rows[:, 0:2]])
    return rows[np.array(cv2.dnn.NMSBoxes(xywh.tolist(), rows[:, SCORE].tolist(), 0, 0.35), int)]


def roll_of(row: Floats) -> float:
    """How far a detected face is turned from upright, in radians."""
    affine = align.similarity(row[POINTS].reshape(5, 2), align.CROP_POINTS)
    return float(np.arctan2(affine[1, 0], affine[0, 0]))


def look_again(
    detector: Detector, rgb: Image, row: Floats, roll: float | None = None, window: int = WINDOW
) -> Floats | None:
    """Detect afresh in a window around ``row``, turned by ``roll``. None if no face is there."""
    roll = roll_of(row) if roll is None else roll
    zoom = window * _FILL / max(row[2] - row[0], row[3] - row[1], 1.0)
    turn = zoom * np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    affine = np.column_stack([turn, window / 2 - turn @ (row[0:2] + row[2:4]) / 2])
    rows = detector.detect(align.warp(rgb, affine, window), PROPOSE)
    off_centre = np.abs((rows[:, 0:2] + rows[:, 2:4] - window) / 2).max(1)
    rows = rows[(off_centre < 0.22 * window) & ((rows[:, 2:4] - rows[:, 0:2]).max(1) > 0.3 * window)]
    if not len(rows):
        return None
    best = rows[rows[:, SCORE].argmax()]
    votes = rows[overlaps(rows, best[None])[:, 0] > 0.8]
    pooled = np.average(votes, axis=0, weights=votes[:, SCORE] ** 2)
    pooled[SCORE] = best[SCORE]
    return _moved(pooled[None], cv2.invertAffineTransform(affine))[0]


def _confirm(detector: Detector, rgb: Image, proposals: Floats) -> Floats:
    rows = map_ordered(partial(look_again, detector, rgb), proposals[:_MAX_PROPOSALS])
    return suppress(
        np.array([row for row in rows if row is not None and row[SCORE] >= ACCEPT]).reshape(-1, 15)
    )


def main_face(faces: Sequence[Face], shape: Sequence[int]) -> Face | None:
    """The subject of a photo of ``shape``: the face that is largest and nearest the middle."""
    return max(faces, key=lambda face: prominence(face, shape), default=None)


def prominence(face: Face, shape: Sequence[int]) -> float:
    """A face's area, discounted by its distance from the middle of the picture."""
    offset = ((face.box[:2] + face.box[2:]) / 2) / (shape[1], shape[0]) - 0.5
    return face.area * float(np.exp(-8 * offset @ offset))
