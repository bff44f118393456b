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

VERSION = 3
"""Rises when a change here or in alignment moves portraits, so that caches are not reused across it."""
ACCEPT = 0.5
"""The confidence from which a detection is a face."""
PROPOSE = 0.3
"""The confidence from which a place deserves a second look."""
_FAINT = 0.42  # enough for a face that fills the picture
WINDOW = 128
_FILL = 0.6  # the share of a window that its face's box spans
_SURE = 0.8  # below this confidence, the photo may be lying on its side or upside down
_TURN_MARGIN, _DOUBTFUL_TURN_MARGIN = 0.04, 0.16
_THUMBNAIL, _SMALL, _USUAL, _LARGEST = 160, 256, 640, 2560
_MAX_PROPOSALS = 2000


def find_faces(detector: Detector, rgb: Image) -> list[Face]:
    """Every face in a picture, largest first."""
    faces = [Face.from_detection(rgb, row) for row in _search(detector, rgb)]
    return sorted((face for face in faces if face.area > 0), key=lambda face: -face.area)


def _search(detector: Detector, rgb: Image) -> Floats:
    upright = _search_turned(detector, rgb, 0)
    if len(upright) and (lying := round(-roll_of(upright[0]) / (np.pi / 2)) % 4):
        upright = suppress(np.concatenate([upright, _search_turned(detector, rgb, lying)]))
    if _sureness(upright) >= _SURE:
        return upright
    turns = _better_turns(detector, rgb, upright[0]) if len(upright) else [1, 3, 2]
    upright = upright if len(upright) else _filling_face(detector, rgb)
    turned = max([upright, *(_search_turned(detector, rgb, turn) for turn in turns)], key=_sureness)
    # Most photos are upright, and upside down a forehead can pass for a mask. So a turn must win clearly.
    margin = _TURN_MARGIN if _sureness(turned) >= _SURE else _DOUBTFUL_TURN_MARGIN
    return turned if _sureness(turned) > max(_sureness(upright), _FAINT) + margin else upright


def _sureness(rows: Floats) -> float:
    return float(rows[:3, SCORE].mean()) if len(rows) else 0.0


def _search_turned(detector: Detector, rgb: Image, turns: int) -> Floats:
    """Confirmed detections, best first, of faces that ``turns`` quarter turns would set upright."""
    proposals = scan(detector, rgb, turns=turns)[:_MAX_PROPOSALS]
    rows = np.array(list(map_ordered(partial(refined, detector, rgb), proposals))).reshape(-1, 15)
    return suppress(rows[rows[:, SCORE] >= ACCEPT])


def _better_turns(detector: Detector, rgb: Image, row: Floats) -> list[int]:
    """The quarter turn, if any, at which the surroundings of a doubtful face look more like a face."""
    reach = 0.5 * (row[2:4] - row[0:2]).max()
    left, top, right, bottom = np.clip(row[BOX] + (-reach, -reach, reach + 1, reach + 1), 0, None).astype(int)
    region = rgb[top:bottom, left:right]
    if not region.size:
        return []
    scores = [_detect(detector, region, WINDOW, turn)[:, SCORE].max(initial=0) for turn in (1, 2, 3)]
    return [int(np.argmax(scores)) + 1] if max(scores) > row[SCORE] - _TURN_MARGIN else []


def _filling_face(detector: Detector, rgb: Image) -> Floats:
    """A last try for a photo cropped so tightly that the detector, missing the head's outline, doubts it."""
    rows = np.concatenate([_detect(detector, rgb, side) for side in (96, 128, 192, 256)])
    boxes = rows[:, BOX] / (rgb.shape[1::-1] * 2)
    rows = rows[(boxes[:, :2] < 0.4).all(1) & (boxes[:, 2:] > 0.7).all(1)]
    return suppress(rows[rows[:, SCORE] >= _FAINT])[:1]


def scan(detector: Detector, rgb: Image, side: int | None = None, turns: int = 0) -> Floats:
    """Proposals (n, 15), best first, from the whole picture.

    The detector sees faces from about 10 to 300 pixels, so a large picture is scanned twice: as a
    thumbnail, and at ``side`` pixels, by default enough to show a face that has 32 in the original.
    """
    longest = max(rgb.shape[:2])
    if longest <= _SMALL:
        return suppress(_detect(detector, rgb, _THUMBNAIL, turns))
    side = min(longest, side or int(np.clip(longest / 3.15, _USUAL, _LARGEST)))
    return suppress(np.concatenate([_detect(detector, rgb, size, turns) for size in (side, WINDOW)]))


def _detect(detector: Detector, rgb: Image, side: int, turns: int = 0) -> Floats:
    """Run the detector on the picture, scaled to ``side`` and turned. Rows are in the picture's own frame."""
    small = resize(rgb, side / max(rgb.shape[:2]))
    height, width = small.shape[:2]
    unturn = np.array(
        [
            [[1, 0, 0], [0, 1, 0]],
            [[0, -1, width - 1], [1, 0, 0]],
            [[-1, 0, width - 1], [0, -1, height - 1]],
            [[0, 1, 0], [-1, 0, height - 1]],
        ][turns]
    )
    step = np.divide(rgb.shape[1::-1], (width, height))[:, None]
    affine = unturn * step + (step - 1) / 2 * (0, 0, 1)
    return _moved(detector.detect(np.ascontiguousarray(np.rot90(small, turns)), PROPOSE), affine)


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
    rows = rows[np.array(cv2.dnn.NMSBoxes(xywh.tolist(), rows[:, SCORE].tolist(), 0, 0.4), int)]
    return rows[~np.tril(overlaps(rows, rows) > 0.85, -1).any(1)] if 1 < len(rows) <= 500 else rows


def roll_of(row: Floats) -> float:
    """How far a detected face is turned from upright, in radians."""
    affine = align.similarity(row[POINTS].reshape(5, 2), align.CROP_POINTS)
    return float(np.arctan2(affine[1, 0], affine[0, 0]))


def look_again(detector: Detector, rgb: Image, row: Floats, window: int = WINDOW) -> Floats | None:
    """Detect afresh in an upright window around a detection (15,). None if no face is there."""
    roll = roll_of(row)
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


def refined(detector: Detector, rgb: Image, row: Floats) -> Floats:
    """`look_again`'s detection, or the proposal itself where a picture's edge makes the window worse."""
    again = look_again(detector, rgb, row)
    return again if again is not None and again[SCORE] >= row[SCORE] - 0.1 else row


def main_face(faces: Sequence[Face], shape: Sequence[int]) -> Face | None:
    """The subject of a photo of ``shape``: the face that is largest and nearest the middle."""
    return max(faces, key=lambda face: prominence(face, shape), default=None)


def prominence(face: Face, shape: Sequence[int]) -> float:
    """A face's area, discounted by its distance from the middle of the picture."""
    offset = ((face.box[:2] + face.box[2:]) / 2) / (shape[1], shape[0]) - 0.5
    return face.area * float(np.exp(-8 * offset @ offset))
