"""Masked or bare, and where the features of a masked face lie.

Detectors guess the hidden nose and mouth, and misplace the eyes with them, so a masked face comes out
shifted and at the wrong size. One network of 80,000 weights, which works with every pack, answers both
questions from a 64×64 view of the portrait. `maskid.training.mask_net` fits it.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from maskid.arrays import Floats, Image
from maskid.faces.align import CROP_POINTS, MARGIN
from maskid.models.sessions import Session, open_session

FILE = Path(__file__).with_suffix(".onnx")
VIEW = 64
OFFSET_SCALE = 8.0


@cache
def _session() -> Session:
    return open_session(FILE)


def view_of(portrait: Image) -> Image:
    """The central 128 pixels of a portrait, halved."""
    return cv2.resize(portrait[24:-24, 24:-24], (VIEW, VIEW))


def inspect(portrait: Image) -> tuple[bool, Floats]:
    """Whether the face is masked, and its five points (5, 2) in the portrait."""
    view = view_of(portrait).transpose(2, 0, 1)[None].astype(np.float32, order="C") / 127.5 - 1
    output = _session().run(None, {"view": view})[0][0]
    return bool(output[0] > 0), CROP_POINTS + MARGIN + OFFSET_SCALE * output[1:].reshape(5, 2)
