"""Cuts a template from a photo of someone in a real mask, and packs templates as bytes for keeping."""

import io
import zipfile

import cv2
import numpy as np

from maskid.errors import InputError
from maskid.masks.outline import POINT_NAMES, Cut, mask_outline, silhouette, to_complex, usable
from maskid.masks.templates import Template

_LONGEST_SIDE = 384
_SMALLEST_SIDE = 24


def suggest_outline(landmarks68: np.ndarray) -> np.ndarray:
    """A first (14, 2) outline of the real mask on a face. It errs inwards, since landmarks slip there."""
    if not usable(landmarks68):
        raise InputError("The face is too small or turned too far. Use a photo taken from the front.")
    outline = mask_outline(landmarks68, Cut((0.95, 0.95, 0.95, 0.92), drop=0.2))
    return adjust_outline(outline, width=0.94, top=-0.04, bottom=-0.06)


def adjust_outline(
    outline: np.ndarray, *, sideways: float = 0.0, width: float = 1.0, top: float = 0.0, bottom: float = 0.0
) -> np.ndarray:
    """Moves a whole outline along its own axes.

    `sideways` shifts it right, `top` raises its top and `bottom` lowers its chin, each as a share of its
    height. `width` is a factor.
    """
    chin, up = outline[0], outline[7] - outline[0]
    axes = np.array([(-up[1], up[0]), up])
    across, along = np.linalg.solve(axes.T, (outline - chin).T)
    return chin + np.column_stack([across * width + sideways, along * (1 + top + bottom) - bottom]) @ axes


def cut_template(name: str, rgb: np.ndarray, outline: np.ndarray) -> Template:
    """The part of an RGB photo inside a (14, 2) outline, as a template. Nothing outside it is kept."""
    _check_outline(outline, rgb.shape)
    x0, y0 = np.maximum(outline.min(axis=0) - 4, 0).astype(int)
    x1, y1 = (outline.max(axis=0) + 5).astype(int)
    scale = min(_LONGEST_SIDE / max(x1 - x0, y1 - y0), 1.0)
    pixels = cv2.resize(rgb[y0:y1, x0:x1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    outline = (outline - (x0, y0) + 0.5) * scale - 0.5
    # Each pixel outside takes the colour of the nearest one inside, so no skin bleeds into the soft edge.
    outside = silhouette(outline, pixels.shape) < 255
    _, nearest = cv2.distanceTransformWithLabels(
        outside.astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return Template(name, pixels[~outside][nearest.astype(int) - 1], outline)


def _check_outline(outline: np.ndarray, shape: tuple[int, ...]) -> None:
    if np.shape(outline) != (len(POINT_NAMES), 2) or not np.isfinite(outline).all():
        raise InputError(f"An outline needs {len(POINT_NAMES)} points, each with an x and a y.")
    if np.ptp(outline, axis=0).min() < _SMALLEST_SIDE:
        raise InputError(
            f"The mask is under {_SMALLEST_SIDE} pixels across. Use a closer photo or a larger outline."
        )
    outside = ((outline < 0) | (outline > np.array(shape[1::-1]) - 1)).any(axis=1)
    if outside.any():
        raise InputError(
            f'The point "{POINT_NAMES[outside.argmax()]}" is outside the photo. Move it onto the mask.'
        )
    rays = to_complex(outline[1:] - outline[0])
    areas = (rays[:-1] * rays[1:].conj()).imag
    if areas.min() < 1:
        first, second = POINT_NAMES[areas.argmin() + 1 :][:2]
        raise InputError(
            f'The outline folds over between "{first}" and "{second}". Move them apart, in that order.'
        )


def template_to_bytes(template: Template) -> bytes:
    """The picture and outline of a template, as a NumPy archive."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, pixels=template.pixels, outline=template.outline)
    return buffer.getvalue()


def template_from_bytes(name: str, data: bytes) -> Template:
    """The template that `template_to_bytes` packed."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            return Template(name, archive["pixels"], archive["outline"])
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f'The template "{name}" is damaged. Delete it and cut it again.') from error
