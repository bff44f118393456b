"""The canonical frame that every face is brought into, and the geometry of getting there."""

import cv2
import numpy as np

from maskid.arrays import Floats, Image
from maskid.media.images import resize
from maskid.models.recognisers import CROP

MARGIN = 32
PORTRAIT = CROP + 2 * MARGIN

CROP_POINTS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
"""Where ArcFace expects the eyes, nose tip and mouth corners in a 112×112 crop."""


def similarity(source: Floats, target: Floats, weights: Floats | None = None) -> Floats:
    """The least-squares turn, scale and shift (2, 3) that takes points (n, 2) to ``target``.

    As complex numbers this is a straight-line fit, far cheaper per face than scikit-image's general one.
    """
    share = np.full(len(source), 1 / len(source)) if weights is None else weights / weights.sum()
    z, w = source @ (1, 1j), target @ (1, 1j)
    z_mean, w_mean = share @ z, share @ w
    slope = share @ ((z - z_mean).conj() * (w - w_mean)) / max(share @ abs(z - z_mean) ** 2, 1e-6) or 1
    shift = w_mean - slope * z_mean
    return np.array([[slope.real, -slope.imag, shift.real], [slope.imag, slope.real, shift.imag]])


def transform(points: Floats, affine: Floats) -> Floats:
    """Apply a (2, 3) map to points (..., 2)."""
    return points @ affine[:, :2].T + affine[:, 2]


def scale_of(affine: Floats) -> float:
    return float(np.hypot(affine[0, 0], affine[1, 0]))


def warp(rgb: Image, affine: Floats, side: int, border: int = cv2.BORDER_CONSTANT) -> Image:
    """The ``side``×``side`` picture that a similarity map makes of ``rgb``, free of aliasing."""
    if (scale := scale_of(affine)) < 0.5:
        corners = transform(
            np.array([[0, 0], [side, 0], [0, side], [side, side]]), cv2.invertAffineTransform(affine)
        )
        size = np.array(rgb.shape[1::-1])
        low = np.clip(corners.min(0), 0, size - 1).astype(int)
        high = np.clip(corners.max(0) + 1, low + 1, size).astype(int)
        rgb = resize(rgb[low[1] : high[1], low[0] : high[0]], 2.0 ** np.ceil(np.log2(scale)))
        step = (high - low) / rgb.shape[1::-1]
        affine = np.column_stack([affine[:, :2] * step, transform(low + (step - 1) / 2, affine)])
    return cv2.warpAffine(rgb, affine, (side, side), borderMode=border)


def crop_of(portrait: Image) -> Image:
    """The 112×112 centre of a portrait: what a recogniser sees."""
    return portrait[MARGIN:-MARGIN, MARGIN:-MARGIN]


def portrait_of(crop: Image) -> Image:
    """A portrait from a crop that is aligned already."""
    return cv2.copyMakeBorder(cv2.resize(crop, (CROP, CROP)), *[MARGIN] * 4, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
