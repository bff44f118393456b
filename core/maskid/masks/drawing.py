"""Draws a mask seen from the front: a surface with folds, lit from above, with cloth and stitching on it.

Distances are in face units: x is 0 on the middle line, y is 0 at the eyes and 1 at the chin.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from maskid.masks.fabrics import SIZE, noise
from maskid.masks.outline import Cut, silhouette

_SCALE = SIZE / 1.36
_ORIGIN = np.array([SIZE / 2, 0.08 * _SCALE])
X, Y = np.meshgrid(*((np.arange(SIZE) - _ORIGIN[:, None]) / _SCALE).astype(np.float32))
# Half of the outline on an average face, from the jaw to the side of the nose.
_HALF = np.array([[0.25, 0.985], [0.46, 0.8], [0.58, 0.54], [0.61, 0.26], [0.34, 0.2], [0.12, 0.14]])


@dataclass(frozen=True)
class Surface:
    """(SIZE, SIZE) maps of a mask: `depth` towards the camera, and `tone`, a factor on the cloth's colour."""

    depth: np.ndarray
    tone: np.ndarray


@dataclass(frozen=True)
class Shape:
    """A kind of mask: its cut, and its surface given each pixel's distance from the edge."""

    cut: Cut
    surface: Callable[[np.ndarray, np.random.Generator], Surface]


def _band(distance: np.ndarray, width: float) -> np.ndarray:
    """1 where the distance is 0, fading over `width`."""
    return np.exp(-np.minimum(np.square(distance / width), 30))


def _step(distance: np.ndarray, width: float) -> np.ndarray:
    """0 for negative distances and 1 for positive ones, changing over `width`."""
    return np.clip(distance / width + 0.5, 0, 1)


def _dome(inset: np.ndarray, nose: float) -> np.ndarray:
    """Cloth stretched over the lower face and tented by the nose."""
    round_face = 0.3 * np.sqrt(np.maximum(1.25 - np.square(X / 0.66) - np.square((Y - 0.5) / 0.62), 0.02))
    tent = _band(X, 0.17 + 0.3 * np.maximum(Y - 0.2, 0)) * np.where(
        Y < 0.37, _band(Y - 0.37, 0.27), _band(Y - 0.37, 0.42)
    )
    return round_face + nose * tent - 0.012 * np.exp(-inset / 0.03)


def _wrinkles(rng: np.random.Generator, amount: float) -> np.ndarray:
    """Creases pulled towards the ear loops, and a little crumpling everywhere."""
    pulled = (Y - 0.55) / (1.15 - np.abs(X)) * 0.55 + 0.5
    creases = cv2.remap(
        noise(rng, 5, 20), (X + 0.68) * _SCALE, pulled * SIZE, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    return amount * (creases * (0.15 + 2.2 * X * X) + 0.6 * noise(rng, 8, 9) + 0.07 * noise(rng, 24, 28))


def _stitches(inset: np.ndarray, at: float) -> np.ndarray:
    """A dashed line at this distance from the edge."""
    return _band(inset - at, 0.005) * (np.sin(np.arctan2(Y - 0.55, X) * 110) > -0.2)


def _pleated(inset: np.ndarray, rng: np.random.Generator) -> Surface:
    """Three pleats, opened over the nose and chin and pinched shut at the sides."""
    opened, inner = np.maximum(1 - np.square(X / 0.62), 0), _step(inset - 0.05, 0.04)
    depth, tone = _dome(inset, 0.1) + _wrinkles(rng, 0.007), 1 + 0.1 * (1 - _step(inset - 0.03, 0.008))
    for side, middle in ((0.39, 0.43), (0.49, 0.62), (0.59, 0.81)):
        below = Y - side - (middle + rng.normal(0, 0.012) - side) * opened + 0.005 * noise(rng, 6, 2)
        under = _step(below, 0.008) * np.exp(-np.maximum(below, 0) / (0.012 + 0.03 * opened))
        depth += 0.012 * inner * _band(below + 0.02, 0.05)
        tone *= 1 + inner * (0.07 * _band(below + 0.008, 0.008) - rng.uniform(0.17, 0.26) * under)
    wire = _band(inset - 0.045, 0.012) * _step(0.3 - np.abs(X), 0.04) * (Y < 0.4)
    return Surface(
        depth + 0.004 * wire, tone * (1 - 0.1 * _stitches(inset, 0.022) - 0.08 * _stitches(inset, 0.068))
    )


def _sewn(inset: np.ndarray, rng: np.random.Generator) -> Surface:
    """Two panels of cloth with a seam down the middle and a bound edge."""
    seam = X + 0.004 * noise(rng, 2, 5)
    depth = _dome(inset, 0.12) + _wrinkles(rng, 0.008) + 0.012 * np.exp(-np.abs(seam) / 0.05)
    tone = 1 - 0.16 * _band(seam, 0.006) - 0.16 * _band(inset - 0.03, 0.006) + 0.1 * _stitches(inset, 0.018)
    return Surface(depth + 0.003 * _band(inset - 0.015, 0.012), tone)


def _folded(inset: np.ndarray, rng: np.random.Generator) -> Surface:
    """A KN95: two stiff halves meeting in a ridge, with welded lines and a nose clip."""
    across = np.abs(X)
    ridge = 0.2 * (1 - np.sqrt(X * X + 0.0002) / 0.6) * (1 - 2.2 * np.square(Y - 0.52))
    depth = 0.7 * _dome(inset, 0.04) + ridge + _wrinkles(rng, 0.0026)
    tone = 1 - 0.08 * _band(X, 0.008) - 0.15 * _stitches(inset, 0.02) - 0.13 * _stitches(inset, 0.04)
    for middle, slope in ((0.42, 0.08), (0.7, -0.2), (0.84, -0.36)):
        below = Y - middle - slope * across
        weld = _step(across - 0.05, 0.02) * _step(inset - 0.07, 0.02)
        depth -= 0.004 * weld * _band(below, 0.025)
        tone -= 0.13 * weld * _band(below, 0.006) * (np.sin(X * 190) > -0.4)
    return _with_clip(Surface(depth, tone), inset, 0.12)


def _cupped(inset: np.ndarray, rng: np.random.Generator) -> Surface:
    """An N95: a moulded cup with a flat rim, ribs, a metal nose clip and a few lines of print."""
    cup = 0.24 * np.sqrt(np.maximum(1.1 - np.square(X / 0.54) - np.square((Y - 0.58) / 0.5), 0.03))
    ribs = sum(_band(Y - level + 0.45 * X * X, 0.018) for level in (0.7, 0.79, 0.88))
    depth = cup + 0.45 * _dome(inset, 0.12) + 0.003 * ribs * _step(inset - 0.08, 0.05) + _wrinkles(rng, 0.001)
    letters = (noise(rng, 130, 90) > -0.1) * (np.sin(Y * 190) > 0.1) * (np.abs(Y - 0.53) < 0.05)
    tone = (
        1
        - 0.12 * _band(inset - 0.04, 0.01)
        - 0.38 * letters * (np.abs(X) < 0.12)
        + 0.015 * noise(rng, 90, 90)
    )
    return _with_clip(Surface(depth, tone), inset, 0.3)


def _valved(inset: np.ndarray, rng: np.random.Generator) -> Surface:
    """A cup with a round exhaling valve."""
    cup, radius = _cupped(inset, rng), np.hypot(X, Y - 0.57)
    cap = _step(0.13 - radius, 0.012)
    slots = _step(0.095 - radius, 0.01) * _step(np.sin(Y * 170) - 0.3, 0.5) * (Y > 0.57)
    shadow = 0.3 * _step(0.14 - np.hypot(X, Y - 0.595), 0.04)
    return Surface(
        cup.depth + 0.014 * _step(0.125 - radius, 0.03),
        (cup.tone - shadow) * (1 - cap) + cap * (0.98 - 0.5 * slots),
    )


def _three_panel(inset: np.ndarray, rng: np.random.Generator) -> Surface:
    """A flat-folding respirator: a front panel between one over the nose and one under the chin."""
    above, below = 0.4 + 0.12 * X * X - Y, Y - 0.8 + 0.62 * X * X
    depth = 0.8 * _dome(inset, 0.07) - 0.4 * np.maximum(above, 0) - 0.38 * np.maximum(below, 0)
    welds = (_band(above + 0.025, 0.006) + _band(below + 0.025, 0.006)) * (np.sin(X * 190) > -0.3)
    tone = (
        1
        - 0.13 * welds
        - 0.1 * _band(above, 0.006)
        - 0.14 * _band(below, 0.01)
        - 0.1 * _stitches(inset, 0.02)
    )
    return Surface(depth + _wrinkles(rng, 0.004), tone)


def _with_clip(surface: Surface, inset: np.ndarray, darkness: float) -> Surface:
    clip = _step(0.015 - np.abs(inset - 0.075), 0.006) * _step(0.2 - np.abs(X), 0.01) * (Y < 0.4)
    return Surface(
        surface.depth + 0.002 * clip, surface.tone * (1 - darkness * clip * (1 + 0.5 * np.sin(X * 26)))
    )


PLEATED = Shape(Cut((1.0, 1.0, 0.97, 0.9), 0.0, -0.005), _pleated)
SEWN = Shape(Cut((1.0, 1.0, 1.0, 0.98), 0.15, 0.018), _sewn)
FOLDED = Shape(Cut((0.92, 0.97, 0.97, 0.93), 0.65, 0.02), _folded)
CUPPED = Shape(Cut((0.98, 0.92, 0.86, 0.77), 0.75, -0.02), _cupped)
VALVED = Shape(CUPPED.cut, _valved)
THREE_PANEL = Shape(Cut((1.0, 0.97, 0.97, 0.88), 0.45, 0.0), _three_panel)


@cache
def flat_outline(cut: Cut) -> np.ndarray:
    """The (14, 2) outline of this cut in a drawn template's pixels."""
    half = _HALF.copy()
    half[:4, 0] *= cut.reach
    half[4:, 0] *= cut.reach[3]
    half[3:, 1] += np.array([0.17, 0.095, 0.03]) * cut.drop + np.array([0, 1, 0.3]) * cut.sag
    return np.vstack([[0, 1.05], half, [0, 0.125], half[::-1] * (-1, 1)]) * _SCALE + _ORIGIN


def draw(shape: Shape, cloth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A (SIZE, SIZE, 3) uint8 picture of a mask of this shape, made from flat cloth of the same size."""
    inside = silhouette(flat_outline(shape.cut), (SIZE, SIZE))
    inset = cv2.distanceTransform(inside, cv2.DIST_L2, cv2.DIST_MASK_5) / np.float32(_SCALE)
    surface = shape.surface(cv2.GaussianBlur(inset, (0, 0), 1), rng)
    depth = surface.depth.astype(np.float32)
    slope_y, slope_x = np.gradient(depth * np.float32(_SCALE))
    facing = (0.8 + 0.22 * slope_x + 0.5 * slope_y) / np.sqrt(1 + slope_x**2 + slope_y**2)
    light = (0.42 + 0.66 * np.maximum(facing, -0.05)) * surface.tone * (1 + 0.012 * noise(rng, SIZE, SIZE))
    # The pattern crowds together where the cloth turns away, and rides over the folds.
    across, down = SIZE / 2 + X * (0.82 + 0.75 * X * X) * _SCALE, (Y + 0.2 - 0.42 * depth) * _SCALE
    wrapped = cv2.remap(cloth, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    sheen = 22 * np.maximum(facing, 0) ** 4 * surface.tone  # what shows the folds of black cloth
    picture = wrapped * light[..., None] + sheen[..., None] * (1 - wrapped / 255)
    return np.clip(picture, 0, 255).astype(np.uint8)
