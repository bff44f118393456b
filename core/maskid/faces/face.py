"""A face found in a picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from maskid.arrays import Floats, Image
from maskid.faces import align, mask_net
from maskid.models.detectors import BOX, POINTS, SCORE

_CORRECTIONS = 2


@dataclass(frozen=True, eq=False)
class Face:
    """
    Attributes
    ----------
    box : (4,) xyxy in the picture, clipped to it
    points : (5, 2) eyes, nose tip and mouth corners in the picture
    confidence : the detector's, in 0..1
    portrait : (176, 176, 3) the aligned face with a margin; all that recognition needs or stores
    to_portrait : (2, 3) the map from the picture to the portrait
    """

    box: Floats
    points: Floats
    confidence: float
    portrait: Image
    to_portrait: Floats
    masked: bool

    @classmethod
    def from_detection(cls, rgb: Image, detection: Floats) -> "Face":
        """Align the face of one detector row (15,). A masked face's points are corrected by `mask_net`."""
        points = detection[POINTS].reshape(5, 2)
        for corrections_left in range(_CORRECTIONS, -1, -1):
            affine = align.similarity(points, align.CROP_POINTS + align.MARGIN)
            portrait = align.warp(rgb, affine, align.PORTRAIT)
            masked, seen = mask_net.inspect(portrait)
            if not (masked and corrections_left):
                break
            points = align.transform(seen, cv2.invertAffineTransform(affine))
        box = np.clip(detection[BOX], 0, rgb.shape[1::-1] * 2)
        return cls(box, points, float(detection[SCORE]), portrait, affine, masked)

    @classmethod
    def from_aligned(cls, crop: Image) -> "Face":
        """A whole picture that is an aligned square crop already."""
        zoom = align.CROP / crop.shape[0]
        affine = np.array([[zoom, 0, align.MARGIN], [0, zoom, align.MARGIN]])
        box = np.array([0, 0, *crop.shape[1::-1]], np.float32)
        portrait = align.portrait_of(crop)
        return cls(box, align.CROP_POINTS / zoom, 1.0, portrait, affine, mask_net.inspect(portrait)[0])

    @property
    def crop(self) -> Image:
        return align.crop_of(self.portrait)

    @property
    def area(self) -> float:
        return float(np.prod(self.box[2:] - self.box[:2]))

    @property
    def xyxy(self) -> tuple[int, int, int, int]:
        left, top, right, bottom = (round(float(edge)) for edge in self.box)
        return left, top, right, bottom
