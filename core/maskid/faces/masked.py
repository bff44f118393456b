"""Masked or bare."""

from maskid.arrays import Image


def mask_probability(crop: Image) -> float:
    return 0.0
