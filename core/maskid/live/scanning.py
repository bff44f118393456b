"""Looking for newcomers, in the parts of the picture that have changed since the last look."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from maskid.arrays import Floats, Image, Ints
from maskid.faces.find import PROPOSE, WINDOW, suppress
from maskid.media.images import resize
from maskid.models.detectors import BOX, POINTS, Detector

SCAN_SECONDS = 0.29
_WHOLE_SECONDS = 3.0  # the whole picture is scanned this often, changed or not
# While most of the picture moves, two scans in three are smaller, and miss only faces too small to name.
_BUSY_SECONDS, _BUSY_SCALE = 0.85, 0.6
_SIDE, _SHRINK, _LARGEST = 640, 3.15, 1280
_CELL = 8  # pixels of a scan to one of the picture in which changes are seen
_CHANGE = 12  # grey levels
_MARGIN = 4  # cells
_STRIDE, _NARROWEST = 32, 16  # pixels of a scan
_LARGE_FACE = 200  # pixels of a scan, from which a face is better found in a thumbnail


@dataclass(frozen=True)
class Region:
    """A part of a picture, xyxy, and the scale to scan it at."""

    box: Sequence[float]
    scale: float


def _full_scale(shape: Sequence[int]) -> float:
    longest = max(shape[:2])
    return float(np.clip(longest / _SHRINK, min(longest, _SIDE), _LARGEST)) / longest


class Planner:
    """Chooses what to scan in each frame of one stream. It depends on pixels alone, so it can run ahead."""

    def __init__(self) -> None:
        self._scanned: Image | None = None
        self._last = self._last_whole = -np.inf

    def plan(self, rgb: Image, seconds: float) -> list[Region] | None:
        """None between scans; no regions if one is due but nothing has changed."""
        if 0 <= seconds - self._last < SCAN_SECONDS:
            return None
        (height, width), scale = rgb.shape[:2], _full_scale(rgb.shape)
        size = max(1, round(width * scale / _CELL)), max(1, round(height * scale / _CELL))
        coarse = cv2.resize(rgb, (4 * size[0], 4 * size[1]))
        grey = cv2.resize(cv2.cvtColor(coarse, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
        before, self._scanned, self._last = self._scanned, grey, seconds
        whole, since_whole = (0, 0, width, height), abs(seconds - self._last_whole)
        thumbnail = Region(whole, WINDOW / max(width, height))
        if before is not None and before.shape == grey.shape and since_whole < _WHOLE_SECONDS:
            cells = _changed(before, grey)
            if len(cells) <= 6 and (cells[:, 2] * cells[:, 3]).sum() < 0.5 * grey.size:
                boxes = np.hstack([cells[:, :2], cells[:, :2] + cells[:, 2:]]) * _CELL / scale
                large = (cells[:, 2:].min(axis=1) * _CELL > _LARGE_FACE).any()
                return [Region(box, scale) for box in boxes.tolist()] + [thumbnail] * bool(large)
            if since_whole < _BUSY_SECONDS and max(width, height) > _SIDE * _BUSY_SCALE:
                return [Region(whole, scale * _BUSY_SCALE), thumbnail]
        self._last_whole = seconds
        return [Region(whole, scale), thumbnail]


def _changed(before: Image, after: Image) -> Ints:
    """Boxes (n, 4) as x, y, w, h, with a margin, around what differs between two grey pictures."""
    changed = (cv2.absdiff(before, after) > _CHANGE).astype(np.uint8)
    grown = cv2.dilate(changed, np.ones((2 * _MARGIN + 1,) * 2, np.uint8))
    for x, y, w, h, _ in cv2.connectedComponentsWithStats(grown)[2][1:].tolist():
        grown[y : y + h, x : x + w] = 1  # so that boxes that overlap become one
    return cv2.connectedComponentsWithStats(grown)[2][1:, :4]


def around(box: Floats, shape: Sequence[int]) -> Region:
    """Where, in a picture of ``shape``, the face in an xyxy box may be a moment earlier or later."""
    side, scale = float((box[2:4] - box[0:2]).max()), _full_scale(shape)
    scale /= 2 ** max(0, int(np.log2(max(side * scale, 1) / 40)))
    reach = side + 32 / scale
    return Region((box[:4] + np.array([-reach, -reach, reach, reach])).tolist(), scale)


def propose(detector: Detector, rgb: Image, regions: Sequence[Region] | None) -> Floats:
    """Places (n, 15) in the regions that may hold a face, best first."""
    found = [np.empty((0, 15), np.float32)]
    if not regions:
        return found[0]
    scaled = {scale: resize(rgb, scale) for scale in {region.scale for region in regions}}
    for region in regions:
        # On the detector's own grid, a part of the picture scores as it would within the whole.
        cells = np.maximum(np.multiply(region.box, region.scale) / _STRIDE, 0)
        left, top, right, bottom = (
            np.r_[np.rint(cells[:2]), np.ceil(cells[2:])].astype(int) * _STRIDE
        ).tolist()
        part = scaled[region.scale][top:bottom, left:right]
        if min(part.shape[:2]) >= _NARROWEST:
            rows = detector.detect(part, PROPOSE)
            rows[:, BOX] = (rows[:, BOX] + (left, top) * 2) / region.scale
            rows[:, POINTS] = (rows[:, POINTS] + (left, top) * 5) / region.scale
            found.append(rows)
    return suppress(np.concatenate(found))
