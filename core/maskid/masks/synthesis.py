"""Puts a template on a face, after Lu and Zhuang: a fan of triangles from the chin, one affine map each."""

from collections.abc import Sequence

import cv2
import numpy as np

from maskid.errors import InputError
from maskid.masks.fabrics import Colour
from maskid.masks.outline import face_frame, fan_map, fixed_point, mask_outline, silhouette, to_xy, usable
from maskid.masks.templates import BUILTIN_NAMES, Template, builtin_template

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# In the face's frame: a grid over the head and a little of what surrounds it.
_SURROUNDINGS = (np.linspace(-0.9, 0.9, 16) + 1j * np.linspace(-0.6, 1.3, 16)[:, None]).ravel()


class UnusableLandmarks(InputError):
    """The landmarks do not describe a face that a mask can be fitted to."""

    def __init__(
        self, message: str = "The face is too small or turned too far. Use a clearer photo."
    ) -> None:
        super().__init__(message)


def check_height(height: float) -> None:
    if not -1 <= height <= 1:
        raise InputError(f"A mask's height runs from -1 (low) to 1 (high), not {height}.")


def wear(
    rgb: np.ndarray,
    landmarks68: np.ndarray,
    template: Template,
    *,
    colour: Colour | None = None,
    height: float = 0.0,
) -> np.ndarray:
    """A copy of an RGB uint8 image in which the face with these (68, 2) landmarks wears the template.

    `colour` dyes the mask and keeps its folds. `height` runs from -1 (just over the tip of the nose) to 1
    (just under the eyes). Only the mask, its soft edge and its ear loops change pixels.
    """
    check_height(height)
    if not usable(landmarks68):
        raise UnusableLandmarks
    face, origin, unit = face_frame(landmarks68)
    size, outline = abs(unit), mask_outline(landmarks68, template.cut, height)
    loops = [] if template.flat else _ear_loops(face, origin, unit, outline)
    reached, margin = np.vstack([outline, *loops]), 0.06 * size + 3
    x0, y0 = np.maximum(reached.min(axis=0) - margin, 0).astype(int)
    x1, y1 = np.minimum(reached.max(axis=0) + margin, rgb.shape[1::-1]).astype(int)
    if x1 <= x0 or y1 <= y0:
        raise UnusableLandmarks(
            "The nose and mouth are outside the photo. Use one that shows the whole face."
        )
    result = rgb.copy()
    window, outline = result[y0:y1, x0:x1], outline - (x0, y0)

    cloth = _warped(template, outline, window.shape)
    tint = _dye(template, colour)
    cover = _soften(silhouette(outline, window.shape), 0.4 + 0.004 * size)
    if template.flat:
        cloth = cv2.transform(cloth, tint)
    else:
        light, slope = _lighting(rgb, face, origin, unit)
        cloth = cv2.transform(cloth, light @ np.vstack([tint, (0, 0, 0, 1)]))
        cloth = _shade_sideways(cloth, slope / unit, complex(*outline.mean(axis=0)))
        elastic = template.loops or tint @ np.append(template.colour, 1)
        _draw_loops(window, [loop - (x0, y0) for loop in loops], light @ np.append(elastic, 1.0) * 0.9, size)
        shadow = _soften(silhouette(outline + to_xy(np.array([0.012j * unit])), window.shape), 0.012 * size)
        window[:] = cv2.blendLinear(window, np.zeros_like(window), 1 - 0.3 * shadow, 0.3 * shadow)
    window[:] = cv2.blendLinear(window, cloth, 1 - cover, cover)
    return result


def wear_random(
    rgb: np.ndarray,
    landmarks68: np.ndarray,
    rng: np.random.Generator,
    templates: Sequence[Template] | None = None,
) -> np.ndarray:
    """`wear` with a template (by default a built-in one) and a height drawn from `rng`."""
    template, height = random_style(rng, templates)
    return wear(rgb, landmarks68, template, height=height)


def random_style(
    rng: np.random.Generator, templates: Sequence[Template] | None = None
) -> tuple[Template, float]:
    """One of these templates, or of the built-in ones, each as likely as the next; and a usual height."""
    pick = int(rng.integers(len(BUILTIN_NAMES if templates is None else templates)))
    template = builtin_template(BUILTIN_NAMES[pick]) if templates is None else templates[pick]
    return template, rng.uniform(-0.6, 0.6)


def _warped(template: Template, outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The template's picture carried onto the outline, from the level of its pyramid nearest in size."""
    shrink = np.hypot(*(template.outline[7] - template.outline[0])) / np.hypot(*(outline[7] - outline[0]))
    level = min(max(int(np.log2(shrink) + 0.3), 0), len(template.pyramid) - 1)
    where = fan_map(template.outline / 2**level, outline, shape)
    return cv2.remap(template.pyramid[level], where, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _soften(coverage: np.ndarray, sigma: float) -> np.ndarray:
    """A uint8 coverage, blurred, as float32 in 0..1."""
    reach = 2 * int(2 * sigma + 0.5) + 1
    return cv2.GaussianBlur(coverage, (reach, reach), sigma) / np.float32(255)


def _dye(template: Template, colour: Colour | None) -> np.ndarray:
    """The 3x4 colour transform that takes the template's usual brightness to this colour."""
    if colour is None:
        return np.eye(3, 4)
    lift = 50  # keeps the faint sheen of black cloth from becoming glare on a light colour
    gain = (np.array(colour, float) + lift / 4) / (template.colour @ _LUMA + lift)
    return np.column_stack([np.outer(gain, _LUMA), gain * lift - lift / 4])


def _lighting(rgb: np.ndarray, face: np.ndarray, origin: complex, unit: complex) -> tuple[np.ndarray, float]:
    """The photo's light: a 3x4 colour transform, and how brightness grows from the face's left to its right.

    Exposure and tint come from the brightest and darkest things around the head rather than from the skin,
    so a white mask is as white on a dark face as on a pale one. A black-and-white photo gets a grey mask.
    """
    steps = np.linspace(0.25, 0.75, 8)
    cheeks = [
        face[nose] + (face[ear] - face[nose]) * steps for nose, ear in ((29, 2), (29, 14), (31, 3), (35, 13))
    ]
    where = to_xy(origin + unit * np.concatenate([*cheeks, _SURROUNDINGS])).astype(int)
    x, y = np.minimum(np.maximum(where, 0), (rgb.shape[1] - 1, rgb.shape[0] - 1)).T
    seen = rgb[y, x].astype(np.float32)
    luma = seen @ _LUMA
    left, right = luma[:32].reshape(2, 2, 8).sum(axis=(0, 2)) + 160
    ranked = seen[np.argsort(luma, kind="stable")]
    black, brightest = (
        min(float(ranked[:6].sum(axis=0) @ _LUMA) / 6, 50) * 0.7,
        ranked[-12:].sum(axis=0) / 12 + 1,
    )
    exposure = min(0.3 + 0.8 * brightest.max() / 255, 1.0)
    white = 255 * exposure * np.maximum(brightest / brightest.max(), 0.6) ** 0.2
    saturation = min(float(np.abs(seen - luma[:, None]).sum()) / seen.size / 5, 0.92)
    mixing = saturation * np.eye(3) + (1 - saturation) * _LUMA
    transform = np.column_stack([mixing * ((white - black) / 255)[:, None], (black,) * 3])
    return transform, min(max(1.5 * (right - left) / (right + left), -0.45), 0.45)


def _shade_sideways(cloth: np.ndarray, slope: complex, centre: complex) -> np.ndarray:
    """Darkens the cloth away from the light: the gain is 1 + real(`slope` x the offset from `centre`)."""
    across = (np.arange(cloth.shape[1], dtype=np.float32) - centre.real) * np.float32(slope.real)
    down = (np.arange(cloth.shape[0], dtype=np.float32) - centre.imag) * np.float32(slope.imag)
    gain = cv2.convertScaleAbs(np.minimum(1 + across - down[:, None], 1.03), alpha=200)
    return cv2.multiply(cloth, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), scale=1 / 200)


def _ear_loops(face: np.ndarray, origin: complex, unit: complex, outline: np.ndarray) -> list[np.ndarray]:
    """(2, 2) lines from the mask's corners towards each ear that faces the camera."""
    loops = []
    for outwards, eye, ear, lobe, top, low in ((1, 45, 16, 13, 4, 3), (-1, 36, 0, 3, 10, 11)):
        if outwards * (face[ear] - face[eye]).real > 0.13:
            ends = (
                np.array([face[ear] + face[ear - outwards], face[lobe] + face[lobe + outwards]]) / 2
                + 0.015 * outwards
            )
            upper, lower = to_xy(origin + unit * ends)
            loops.append(np.array([0.97 * outline[top] + 0.03 * outline[low], upper]))
            loops.append(np.array([0.6 * outline[low] + 0.4 * outline[low - outwards], lower]))
    return loops


def _draw_loops(window: np.ndarray, loops: list[np.ndarray], colour: np.ndarray, size: float) -> None:
    """Draws the elastic in place, fainter where it is thinner than a pixel."""
    width, drawn = 0.016 * size, window.copy()
    cv2.polylines(
        drawn, list(map(fixed_point, loops)), False, colour.tolist(), max(int(width), 1), cv2.LINE_AA, 4
    )
    strength = min(0.7 * width, 0.85)
    window[:] = cv2.addWeighted(drawn, strength, window, 1 - strength, 0)
