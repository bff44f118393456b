"""Masks the faces of a whole photo, and says which ones it could not."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import PIL.ImageColor

from maskid.arrays import Floats, Image
from maskid.errors import InputError
from maskid.faces.face import Face
from maskid.faces.find import find_faces, main_face
from maskid.faces.landmarks import Landmarker
from maskid.masks.fabrics import Colour
from maskid.masks.outline import TRIANGLES, fixed_point, mask_outline, rounded, usable
from maskid.masks.synthesis import UnusableLandmarks, check_height, random_style, wear
from maskid.masks.templates import Template
from maskid.models.pack import Pack
from maskid.names import name_key


@dataclass(frozen=True)
class Outfit:
    """Each face draws one of `templates` (None: the built-in ones) and, unless it is set, a `height`."""

    templates: Sequence[Template] | None = None
    colour: Colour | None = None
    height: float | None = None
    seed: int = 0
    main_face_only: bool = False

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"The seed is a whole number from 0 up, not {self.seed}.")
        if self.height is not None:
            check_height(self.height)


def colour_named(text: str) -> Colour:
    """The RGB of a CSS colour, such as "navy" or "#3366cc"."""
    try:
        red, green, blue = (min(level, 255) for level in PIL.ImageColor.getrgb(text.strip())[:3])
    except ValueError:
        raise InputError(
            f"{text} is not a colour. Use a name such as navy, or digits such as #3366cc."
        ) from None
    return red, green, blue


@dataclass(frozen=True, eq=False)
class Fitting:
    """A face that was masked, with its (68, 2) landmarks and the mask's (14, 2) outline in the photo."""

    face: Face
    landmarks: Floats
    outline: Floats


@dataclass(frozen=True, eq=False)
class MaskedPhoto:
    """The masked photo. `fittings` start with the subject's; `warnings` name each face left alone."""

    rgb: Image
    fittings: tuple[Fitting, ...]
    warnings: tuple[str, ...]


def mask_photo(pack: Pack, landmarker: Landmarker, rgb: Image, outfit: Outfit, key: str = "") -> MaskedPhoto:
    """Find the faces of a photo and mask them; see `mask_faces`."""
    return mask_faces(landmarker, rgb, find_faces(pack.detector, rgb), outfit, key)


def mask_faces(
    landmarker: Landmarker, rgb: Image, faces: Sequence[Face], outfit: Outfit, key: str = ""
) -> MaskedPhoto:
    """Mask these faces. Random choices depend only on the outfit's seed and `key`, such as a file's name.

    Raises `InputError` if no face could be masked, or if the subject would be left bare.
    """
    subject = main_face(faces, rgb.shape)
    if subject is None:
        raise InputError("No face was found. Use a photo that shows one clearly.")
    others = [] if outfit.main_face_only else [face for face in faces if face is not subject]
    rng = np.random.default_rng([outfit.seed, zlib.crc32(name_key(key).encode(errors="replace"))])
    styled = [(face, *random_style(rng, outfit.templates)) for face in (subject, *others)]
    fittings: list[Fitting] = []
    warnings, masked = [], rgb
    for face, template, drawn_height in reversed(styled):  # from the back, so that nearer masks lie on top
        height = drawn_height if outfit.height is None else outfit.height
        where = "The face at x={}, y={}".format(*face.xyxy[:2])
        if face.masked:
            warnings.append(f"{where} seems covered already, and was left alone.")
            continue
        try:
            fitting = _fit(landmarker, face, template, height)
            if fittings:
                _uncover(masked, rgb, fitting.landmarks)
            masked = wear(masked, fitting.landmarks, template, colour=outfit.colour, height=height)
            fittings.append(fitting)
        except UnusableLandmarks:
            if face is subject:
                raise
            warnings.append(f"{where} is too small or turned too far, and is still bare.")
    if not fittings:
        raise InputError("The face seems to wear a mask already. Use a photo of a bare face.")
    return MaskedPhoto(masked, tuple(reversed(fittings)), tuple(reversed(warnings)))


def _fit(landmarker: Landmarker, face: Face, template: Template, height: float) -> Fitting:
    """dlib answers for any picture, so the detector's eyes, nose and mouth check where the mask lands."""
    landmarks = landmarker.on_photo(face)
    if usable(landmarks):
        outline = mask_outline(landmarks, template.cut, height)
        edge = rounded(outline).astype(np.float32)
        inside = [cv2.pointPolygonTest(edge, point, False) >= 0 for point in face.points.tolist()]
        if inside == [False, False, True, True, True]:
            return Fitting(face, landmarks, outline)
    raise UnusableLandmarks


def _uncover(masked: Image, original: Image, landmarks: Floats) -> None:
    """Puts a face back, in place, in front of the masks of those behind it."""
    hull = cv2.convexHull(np.rint(landmarks).astype(np.int32))
    cv2.copyTo(original, cv2.fillConvexPoly(np.zeros(original.shape[:2], np.uint8), hull, (1,)), masked)


def draw_fan(rgb: Image, outline: Floats, landmarks: Floats | None = None) -> Image:
    """A copy of a picture with an outline's triangles drawn as lines, and any landmarks as dots."""
    drawn, width = rgb.copy(), max(1, round(float(np.ptp(outline)) / 600))
    triangles = list(fixed_point(outline)[np.array(TRIANGLES)])
    for colour, extra in (((0, 0, 0), 1), ((255, 224, 70), 0)):
        cv2.polylines(drawn, triangles, True, colour, width + extra, cv2.LINE_AA, 4)
    for point in fixed_point(outline if landmarks is None else landmarks).tolist():
        for colour, radius in (((0, 0, 0), 52), ((255, 255, 255), 36)):
            cv2.circle(drawn, point, radius * width, colour, -1, cv2.LINE_AA, 4)
    return drawn
