"""A small dataset of real faces, cut from the sample group photo, that needs no research data."""

import cv2
import numpy as np

from maskid.faces import align
from maskid.media import samples
from maskid.media.images import encode_png, read_rgb

NAMES = ["Ada", "=1+1", "![x](y) <b>&", "O'Brien", "Zoë", "Quentin Forgettable"]
_EYES = [
    [(492, 321), (541, 333)],
    [(85, 328), (128, 306)],
    [(1152, 324), (1195, 323)],
    [(912, 122), (950, 115)],
    [(762, 400), (804, 400)],
    [(288, 211), (324, 193)],
]


def write_dataset(folder, aligned=True):
    """Three photos of each of six people, differing in brightness and by a mirror."""
    group = read_rgb(samples.group())
    for name, eyes in zip(NAMES, _EYES, strict=True):
        affine = align.similarity(np.array(eyes, float), align.CROP_POINTS[:2] + align.MARGIN)
        portrait = align.warp(group, affine, align.PORTRAIT)
        rgb = align.crop_of(portrait) if aligned else portrait
        (folder / name).mkdir(parents=True)
        for number, photo in enumerate([rgb, rgb[:, ::-1], cv2.convertScaleAbs(rgb, alpha=0.8)], start=1):
            (folder / name / f"{number}.png").write_bytes(encode_png(np.ascontiguousarray(photo)))
    return folder
