"""Where a mask sits on a face, and the fan of triangles that carries one outline onto another.

An outline is (14, 2) points, x and y in pixels. It starts at the chin, climbs the jaw on the image's right,
crosses the bridge of the nose and comes down on the left. Inside this module a point is a complex number.
"""

from dataclasses import dataclass

import cv2
import numpy as np

POINT_NAMES = (
    "Chin",
    *(f"Right {part}" for part in ("lower jaw", "jaw", "upper jaw", "corner", "cheek", "side of nose")),
    "Bridge of nose",
    *(f"Left {part}" for part in ("side of nose", "cheek", "corner", "upper jaw", "jaw", "lower jaw")),
)
TRIANGLES = tuple((0, i, i + 1) for i in range(1, len(POINT_NAMES) - 1))
_JAW = np.arange(9)


@dataclass(frozen=True)
class Cut:
    """The cut of a mask.

    `reach` is how far its four points on each side, from chin to top corner, go towards the face's edge (1 is
    all the way). `drop` lowers the top corners, in jaw landmarks. `sag` dips the top edge under the eyes.
    """

    reach: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    drop: float = 0.0
    sag: float = 0.0


def to_complex(points: np.ndarray) -> np.ndarray:
    """(n, 2) x and y as (n,) complex numbers."""
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[..., 0]


def to_xy(points: np.ndarray) -> np.ndarray:
    """(...,) complex numbers as (..., 2) x and y."""
    return np.ascontiguousarray(points, np.complex128)[..., None].view(np.float64)


def face_frame(landmarks: np.ndarray) -> tuple[np.ndarray, complex, complex]:
    """The 68 landmarks upright, as complex numbers with 0 between the eyes and the chin at height 1.

    Also returns `origin` and `unit`: a point z of that frame is at origin + unit * z in the image.
    """
    points = to_complex(landmarks)
    left, right = points[36:42].sum() / 6, points[42:48].sum() / 6
    origin, across = (left + right) / 2, (right - left) / abs(right - left)
    unit = across * ((points[8] - origin) / across).imag
    return (points - origin) / unit, origin, unit


def usable(landmarks: np.ndarray) -> bool:
    """Whether (68, 2) landmarks are a face at least 8 px tall, with eyes, nose, mouth and chin in order."""
    if np.shape(landmarks) != (68, 2) or not np.isfinite(landmarks).all():
        return False
    points = to_complex(landmarks)
    across = points[42:48].sum() - points[36:42].sum()
    if abs(across) < 6:
        return False
    eyes, nose, mouth, chin = (points[[39, 30, 57, 8]] / across * abs(across)).imag
    return bool(eyes < nose < mouth < chin and chin - eyes >= 8)


def mask_outline(landmarks: np.ndarray, cut: Cut = Cut(), height: float = 0.0) -> np.ndarray:
    """The (14, 2) outline of a mask on a face with these (68, 2) landmarks.

    `height` runs from -1 (just over the tip of the nose) to 1 (just under the eyes).
    """
    face, origin, unit = face_frame(landmarks)
    tip, chin = face[30], face[8] + 0.05j
    bridge = face[27] + (tip - face[27]) * (0.47 - 0.28 * height)
    bridge = complex(bridge.real, min(max(bridge.imag, 0.09), tip.imag - 0.07))
    eyelids = face[36:48].imag.max()
    sides = []
    for mirrored, jaw in ((False, face[8:17]), (True, face[8::-1])):
        flip = _mirror if mirrored else np.asarray
        jaw, top, bottom, nose, mouth = map(flip, (jaw, np.array(bridge), chin, face[30:36], face[48:60]))
        edge = np.interp((1.8, 3.4, 5.0, 6.55 + 0.45 * height - cut.drop), _JAW, jaw)
        edge += (edge - top - 0.25j) * (0.055, 0.045, 0.03, 0.0)
        middle = np.interp(edge.imag, (top.imag, bottom.imag), (top.real, bottom.real))
        edge.real = middle + (edge.real - middle) * cut.reach
        # On a lowered head the ears rise above the eyes; the mask's corners do not.
        corner = max(edge[3].imag, top.imag + 0.06, 0.19)
        edge.imag[2:] = max(edge[2].imag, corner + 0.14), corner
        edge.imag[1] = max(edge[1].imag, edge[2].imag + 0.1)
        span = edge[3] - top
        cheek = top + span * 0.56 + 1j * cut.sag
        cheek = complex(cheek.real, max(cheek.imag, eyelids + 0.13))
        flank = max(0.7 * top.imag + 0.3 * cheek.imag, eyelids + 0.075)
        side = np.append(edge, (cheek, complex(top.real + 0.2 * span.real, flank)))
        # On a turned head the nose and lips stand out past the far cheek, and the mask stretches over them.
        nose_x, tip_y = nose.real.max() + 0.1, tip.imag
        profile_y = (top.imag, tip_y - 0.04, tip_y + 0.08, max(face[57].imag, tip_y + 0.1), bottom.imag)
        profile_x = (top.real + 0.04, nose_x, nose_x, mouth.real.max() + 0.07, bottom.real + 0.08)
        side.real = np.maximum(side.real, np.interp(side.imag, profile_y, profile_x))
        sides.append(flip(side))
    return to_xy(origin + unit * np.concatenate([[chin], sides[0], [bridge], sides[1][::-1]]))


def _mirror(points: np.ndarray) -> np.ndarray:
    return -points.conjugate()


def _spline(steps: int = 4) -> np.ndarray:
    """The matrix from an outline to points along a closed curve through it, sharp at the top corners."""
    own = np.eye(len(POINT_NAMES))
    following = np.roll(own, -1, axis=0)
    slope = (following - np.roll(own, 1, axis=0)) / 2
    slope[[4, 10]] *= 0.25
    t = np.arange(steps)[:, None, None] / steps
    curve = (
        (1 + 2 * t) * (1 - t) ** 2 * own
        + t * (1 - t) ** 2 * slope
        + t**2 * (3 - 2 * t) * following
        + t**2 * (t - 1) * np.roll(slope, -1, axis=0)
    )
    return curve.transpose(1, 0, 2).reshape(-1, len(own))


_SPLINE = _spline()


def rounded(outline: np.ndarray) -> np.ndarray:
    """(56, 2) points on the smooth edge through an outline."""
    return _SPLINE @ outline


def fixed_point(points: np.ndarray) -> np.ndarray:
    """Points for OpenCV's drawing functions with shift=4, which place them to a sixteenth of a pixel."""
    return np.rint(points * 16).astype(np.int32)


def silhouette(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A uint8 image of this height and width: 255 inside the outline, 0 outside, anti-aliased."""
    canvas = np.zeros(shape[:2], np.uint8)
    return cv2.fillPoly(canvas, [fixed_point(rounded(outline))], (255,), cv2.LINE_AA, 4)


def fan_map(source: np.ndarray, target: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Where the fan of triangles finds each pixel of an image in the source: (height, width, 2) float32.

    Every triangle has its own affine map. Neighbours agree along their shared side and each pixel belongs to
    exactly one wedge around the chin, so there are no seams; the maps carry on past the outline.
    """
    start, end = to_complex(source), to_complex(target)
    rays, images = end[1:] - end[0], start[1:] - start[0]
    # With the chin at 0, an affine map is z -> a z + b conj(z). The floor keeps a collapsed triangle finite.
    p, q, fp, fq = rays[:-1], rays[1:], images[:-1], images[1:]
    area = 2j * np.maximum((p * q.conj()).imag, 0.02 * abs(p * q) + 1e-6)
    a = ((fp * q.conj() - fq * p.conj()) / area).astype(np.complex64)
    b = ((fq * p - fp * q) / area).astype(np.complex64)
    z = (np.arange(shape[1]) - end[0].real).astype(np.complex64)
    z = z + (1j * (np.arange(shape[0]) - end[0].imag)).astype(np.complex64)[:, None]
    up = rays[len(rays) // 2].conjugate()
    borders = np.maximum.accumulate(-np.angle(rays[1:-1] * up)).astype(np.float32)
    wedge = np.searchsorted(borders, -np.angle(z * np.complex64(up)))
    found = a.take(wedge) * z + b.take(wedge) * z.conj() + np.complex64(start[0])
    return found[..., None].view(np.float32)
