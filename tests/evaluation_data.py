"""A small dataset of real faces, cut from the sample photos, that needs no research data."""

import functools

import cv2
import numpy as np

from maskid.faces.find import find_faces
from maskid.media import samples
from maskid.media.images import encode_png, read_rgb
from maskid.models.pack import load_pack
from tests.conftest import PACK_SOURCE

NAMES = ["Ada", "=1+1", "![x](y) <b>&", "O'Brien", "Zoë", "Quentin Forgettable"]


@functools.cache
def _faces():
    return find_faces(load_pack(PACK_SOURCE).detector, read_rgb(samples.group()))


def write_dataset(folder, aligned=True):
    """Three photos of each of six people, differing in brightness and by a mirror."""
    for name, face in zip(NAMES, _faces(), strict=True):
        rgb = face.crop if aligned else face.portrait
        (folder / name).mkdir(parents=True)
        for number, photo in enumerate([rgb, rgb[:, ::-1], cv2.convertScaleAbs(rgb, alpha=0.8)], start=1):
            (folder / name / f"{number}.png").write_bytes(encode_png(np.ascontiguousarray(photo)))
    return folder
