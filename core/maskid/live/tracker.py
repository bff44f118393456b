"""Where each face goes from frame to frame. Who it is, is `maskid.live.naming`'s business.

Tracking libraries link the boxes of a detector that runs on every frame, which is the cost to avoid, and
cannot tell that a box now holds someone else. Here a `Patch` carries a face between detections, and reports
a break whenever the face stops looking like itself.
"""

from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from maskid.arrays import Floats, Image
from maskid.faces.face import Face
from maskid.faces.find import ACCEPT, look_again, overlaps, refined
from maskid.live.patch import Patch
from maskid.live.scanning import around, propose
from maskid.models.detectors import BOX, POINTS, SCORE, Detector

BREAK = 0.75
"""The likeness of patches under which they may show two people."""
SURE = 0.6
"""The confidence from which a face is not likely to be lost between two frames."""
FIRST_LOOKS = 4
"""How many detections of a new face come in quick succession, as a camera's first frames are blurred."""
_STEADY = 0.9  # the likeness down to which a face has only moved
_SUDDEN = 0.06  # a fall in likeness from one frame to the next, as when a mask goes on
_ACCEPT = ACCEPT - 0.04  # a scan of part of a frame lacks some context, and may score this much lower
_KEEP = 0.4  # the confidence down to which a known face is still one
_FIRST_SECONDS, _DETECT_SECONDS, _LOST_SECONDS = 0.12, 0.5, 1.0
_SAME_PLACE = 0.6
_MAX_PROPOSALS = 300


@dataclass(frozen=True, eq=False)
class Track:
    """One face as of one frame.

    Attributes
    ----------
    detected, patch, row, detected_at : the face, patch, detector's row and time of its last detection
    shift, velocity : (2,) pixels moved since then, and pixels a second
    likeness : of this frame's face to the patch that led here
    breaks : how often the picture has failed to show that it is still the same face
    detections : how many it has had
    seen_at : the time of the last frame that showed it
    """

    number: int
    detected: Face
    patch: Patch
    row: Floats
    detected_at: float
    seen_at: float
    shift: Floats = field(default_factory=lambda: np.zeros(2))
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    likeness: float = 1.0
    breaks: int = 0
    detections: int = 1

    @property
    def box(self) -> Floats:
        """xyxy, which may reach outside the picture."""
        return self.row[BOX] + (*self.shift, *self.shift)

    def face(self, shape: tuple[int, ...]) -> Face:
        """The face at its present place in a picture of ``shape``. The portrait is that of its detection."""
        face = self.detected
        to_portrait = face.to_portrait.copy()
        to_portrait[:, 2] -= to_portrait[:, :2] @ self.shift
        box = np.minimum(np.maximum(self.box, 0), shape[1::-1] * 2)
        return Face(box, face.points + self.shift, face.confidence, face.portrait, to_portrait, face.masked)

    def moved(self, rgb: Image, seconds: float) -> "Track":
        """Where the patch is in another frame. Check ``likeness`` before trusting it."""
        elapsed = seconds - self.seen_at
        guess = self.shift + self.velocity * elapsed
        shift, likeness = self.patch.locate(rgb, guess)
        if likeness < BREAK:
            shift, likeness = self.patch.locate(rgb, self.shift)
        if likeness < 0.5:
            return replace(self, seen_at=seconds, likeness=likeness)
        velocity = (shift - self.shift) / elapsed if abs(elapsed) > 1e-3 else self.velocity
        return replace(self, seen_at=seconds, shift=shift, velocity=velocity, likeness=likeness)


def _follow(detector: Detector, track: Track, rgb: Image, seconds: float) -> Track | None:
    """The track in another frame, or None if its face is not to be found there."""
    moved = track.moved(rgb, seconds)
    interval = _FIRST_SECONDS if track.detections < FIRST_LOOKS else _DETECT_SECONDS
    steady = moved.likeness >= max(_STEADY, track.likeness - _SUDDEN)
    if steady and abs(seconds - track.detected_at) < interval:
        return moved
    expected = track.row.copy()
    expected[BOX], expected[POINTS] = moved.box, track.row[POINTS] + np.tile(moved.shift, 5)
    row = look_again(detector, rgb, expected)
    if row is None or row[SCORE] < _KEEP:
        # An upright window can miss what a scan finds, such as a profile or a face cut by the picture's edge.
        rows = propose(detector, rgb, [around(moved.box, rgb.shape)])
        rows = rows[(rows[:, SCORE] >= _KEEP) & (overlaps(rows, moved.box[None])[:, 0] > 0.2)]
        row = rows[0] if len(rows) else None
    if row is not None:
        return _redetected(moved, rgb, row)
    return moved if moved.likeness >= _STEADY and abs(seconds - track.detected_at) < _LOST_SECONDS else None


def _redetected(track: Track, rgb: Image, row: Floats) -> Track:
    face = Face.from_detection(rgb, row)
    patch = Patch.of(rgb, face)
    in_place = overlaps(track.box[None], row[None])[0, 0] > _SAME_PLACE
    likeness = max(track.likeness if in_place else 0.0, track.patch.likeness(patch))
    return replace(
        track,
        detected=face,
        patch=patch,
        row=row,
        detected_at=track.seen_at,
        shift=np.zeros(2),
        likeness=likeness,
        breaks=track.breaks + (likeness < BREAK),
        detections=track.detections + 1,
    )


class Tracker:
    """The tracks of one stream. A lost track is kept for a second, in case its face comes back."""

    def __init__(self) -> None:
        self._visible: list[Track] = []
        self._lost: list[Track] = []
        self._numbers = count(1)

    @property
    def alive(self) -> set[int]:
        return {track.number for track in self._visible + self._lost}

    def unexplained(self, proposals: Floats) -> Floats:
        """Those of the proposals (n, 15), from a moment before or after, that no clear face accounts for."""
        boxes = np.array([track.box for track in self._visible if track.row[SCORE] >= SURE])
        if not len(boxes) or not len(proposals):
            return proposals
        distances = np.abs(proposals[:, None, BOX] - boxes).max(axis=2) / (boxes[:, 2] - boxes[:, 0] + 1)
        explained = [row for row, gap in zip(distances.argmin(0), distances.min(0), strict=True) if gap < 1.5]
        return np.delete(proposals, explained, axis=0)

    def update(self, detector: Detector, rgb: Image, seconds: float, proposals: Floats) -> list[Track]:
        """The faces in the next frame, oldest first. ``proposals`` (n, 15) are where a scan suspects one."""
        before = self._visible
        followed = [moved for track in before if (moved := _follow(detector, track, rgb, seconds))]
        visible: list[Track] = []
        for track in sorted(
            followed, key=lambda track: -track.likeness
        ):  # of two on one face, the truer stays
            if not _covers(visible, track.box):
                visible.append(track)
        present = {track.number for track in visible}
        self._lost = [
            track
            for track in self._lost + before
            if track.number not in present and abs(seconds - track.seen_at) < _LOST_SECONDS
        ]
        for proposal in proposals[:_MAX_PROPOSALS]:
            if not _covers(visible, proposal):
                row = refined(detector, rgb, proposal)
                if max(row[SCORE], proposal[SCORE]) >= _ACCEPT and not _covers(visible, row):
                    visible.append(self._start(rgb, seconds, row))
        self._visible = sorted(visible, key=lambda track: track.number)
        return self._visible

    def _start(self, rgb: Image, seconds: float, row: Floats) -> Track:
        """A new track or, after a break, the lost one that was nearest."""
        face = Face.from_detection(rgb, row)
        reach = 2 * (row[2:4] - row[0:2]).max()
        distances = {track: float(np.abs(track.box - row[BOX]).max()) for track in self._lost}
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest is None or distances[nearest] > reach:
            return Track(next(self._numbers), face, Patch.of(rgb, face), row, seconds, seconds)
        self._lost.remove(nearest)
        return Track(
            nearest.number, face, Patch.of(rgb, face), row, seconds, seconds, breaks=nearest.breaks + 1
        )


def _covers(tracks: list[Track], box: Floats) -> bool:
    """Whether one of the tracks is on the face in an xyxy box."""
    return bool(tracks) and overlaps(np.stack([track.box for track in tracks]), box[None]).max() > _SAME_PLACE
