"""Looking for newcomers, in the parts of the picture that have changed since the last look."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from maskid.arrays import Floats, Image
from maskid.faces.find import PROPOSE, WINDOW, suppress
from maskid.media.images import resize
from maskid.models.detectors import BOX, POINTS, Detector

SCAN_SECONDS = 0.29
_WHOLE_SECONDS = 3.0  # the whole picture is scanned this often, changed or not
_SIDE, _SHRINK, _LARGEST = 640, 3.15, 1280
_CELL = 8  # pixels of a scan to one of the picture in which changes are seen
_CHANGE = 12  # grey levels
_MARGIN = 3  # cells
_LARGE_FACE = 200  # pixels of a scan, from which a face is better found in a thumbnail


@dataclass(frozen=True)
class Region:
    """A part of a picture, xyxy, and the scale to scan it at."""

    box: tuple[int, int, int, int]
    scale: float


class Planner:
    """Chooses what to scan in each frame of one stream. It depends on pixels alone, so it can run ahead."""

    def __init__(self) -> None:
        self._scanned: Image | None = None
        self._last = self._last_whole = -np.inf

    def plan(self, rgb: Image, seconds: float) -> list[Region]:
        if 0 <= seconds - self._last < SCAN_SECONDS:
            return []
        height, width = rgb.shape[:2]
        longest = max(height, width)
        scale = float(np.clip(longest / _SHRINK, min(longest, _SIDE), _LARGEST)) / longest
        size = max(1, round(width * scale / _CELL)), max(1, round(height * scale / _CELL))
        coarse = cv2.resize(rgb, (4 * size[0], 4 * size[1]))
        grey = cv2.resize(cv2.cvtColor(coarse, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
        before, self._scanned, self._last = self._scanned, grey, seconds
        whole = [(0, 0, *size)]
        stale = not 0 <= seconds - self._last_whole < _WHOLE_SECONDS
        cells = whole if stale or before is None or before.shape != grey.shape else _changed(before, grey)
        if len(cells) > 6 or sum(w * h for _, _, w, h in cells) > 0.7 * grey.size:
            cells, self._last_whole = whole, seconds
        step = np.tile((width / size[0], height / size[1]), 2)
        regions = []
        for x, y, w, h in cells:
            left, top, right, bottom = np.rint((x, y, x + w, y + h) * step).astype(int).tolist()
            regions.append(Region((left, top, right, bottom), scale))
        if any(min(w, h) * _CELL > _LARGE_FACE or (w, h) == size for _, _, w, h in cells):
            regions.append(Region((0, 0, width, height), WINDOW / longest))
        return regions


def _changed(before: Image, after: Image) -> list[tuple[int, int, int, int]]:
    """Boxes (x, y, w, h), with a margin, around what differs between two grey pictures."""
    changed = (cv2.absdiff(before, after) > _CHANGE).astype(np.uint8)
    grown = cv2.dilate(changed, np.ones((2 * _MARGIN + 1,) * 2, np.uint8))
    for x, y, w, h, _ in cv2.connectedComponentsWithStats(grown)[2][1:].tolist():
        grown[y : y + h, x : x + w] = 1  # so that boxes that overlap become one
    return [(x, y, w, h) for x, y, w, h, _ in cv2.connectedComponentsWithStats(grown)[2][1:].tolist()]


def propose(detector: Detector, rgb: Image, regions: Sequence[Region]) -> Floats:
    """Places (n, 15) in the regions that may hold a face, best first."""
    found = [np.empty((0, 15), np.float32)]
    for region in regions:
        left, top, right, bottom = region.box
        rows = detector.detect(resize(rgb[top:bottom, left:right], region.scale), PROPOSE)
        rows[:, BOX] = rows[:, BOX] / region.scale + (left, top) * 2
        rows[:, POINTS] = rows[:, POINTS] / region.scale + (left, top) * 5
        found.append(rows)
    return suppress(np.concatenate(found)) if regions else found[0]
