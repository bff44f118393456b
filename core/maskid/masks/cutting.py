"""Cuts a template from a photo of someone in a real mask, and packs templates as bytes for keeping."""

import io
import zipfile
from collections.abc import Mapping

import cv2
import numpy as np

from maskid.errors import InputError
from maskid.faces import align
from maskid.faces.face import Face
from maskid.faces.landmarks import Landmarker
from maskid.masks.outline import POINT_NAMES, Cut, mask_outline, silhouette, to_complex, usable
from maskid.masks.templates import BLACK_FILL, BUILTIN_NAMES, Template, builtin_template
from maskid.names import name_key

_CLOSE_UP = 512
_LONGEST_SIDE = 384
_SMALLEST_SIDE = 24


def suggest_outline(landmarks68: np.ndarray) -> np.ndarray:
    """A first (14, 2) outline of the real mask on a face. It errs inwards, since landmarks slip there."""
    if not usable(landmarks68):
        raise InputError("The face is too small or turned too far. Use a photo taken from the front.")
    outline = mask_outline(landmarks68, Cut((0.9, 0.9, 0.9, 0.87), drop=0.2))
    middle = (outline[0] + outline[7]) / 2
    upwards = (outline[7] - middle) / np.linalg.norm(outline[7] - middle)
    return outline - 0.1 * np.outer((outline - middle) @ upwards, upwards)


def close_up(rgb: np.ndarray, face: Face, landmarker: Landmarker) -> tuple[np.ndarray, np.ndarray]:
    """A large upright picture of a masked face to cut from, and the suggested (14, 2) outline in it."""
    zoom = np.array([[4.0, 0, -4 * 24], [0, 4.0, -4 * 40]])  # the portrait from the forehead to the neck
    picture = align.warp(rgb, zoom @ np.vstack([face.to_portrait, (0, 0, 1)]), _CLOSE_UP)
    outline = suggest_outline(align.transform(landmarker.on_portrait(face.portrait), zoom))
    return picture, np.clip(outline, 0, _CLOSE_UP - 1)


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


def thumbnail(template: Template) -> np.ndarray:
    """The template's picture as RGBA, clear outside its outline."""
    return np.dstack([template.pixels, silhouette(template.outline, template.pixels.shape)])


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


def template_names(kept: Mapping[str, bytes]) -> list[str]:
    """Every template on offer: the user's `kept` ones, the drawn ones, and the black fill."""
    return [*kept, *BUILTIN_NAMES, BLACK_FILL]


def templates_named(text: str, kept: Mapping[str, bytes]) -> list[Template]:
    """The template with this name or else all whose names start with it, ignoring case: "KN95" is three."""
    wanted, names = name_key(text).casefold(), template_names(kept)
    exact = [text] if text in names else [name for name in names if name.casefold() == wanted]
    found = exact or [name for name in names if wanted and name.casefold().startswith(wanted)]
    if not found:
        raise InputError(f"There is no template named {text}. Choose from: {'; '.join(names)}.")
    return [
        template_from_bytes(name, kept[name]) if name in kept else builtin_template(name) for name in found
    ]
