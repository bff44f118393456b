"""Texture of the eyebrows and the vote between names, after Vu, Nguyen and Pham.

The functions that describe texture take `patches`, (2, height, width) grey uint8 from `matching.eyebrows`,
and return one float32 vector that sums to 1: a histogram for every cell of a grid over both patches.
"""

from collections.abc import Hashable, Sequence
from functools import cache
from typing import TypeVar

import cv2
import numpy as np

from maskid.errors import InputError

GRID = (3, 4)  # rows and columns of cells on each patch
_GABOR_EDGES = np.array([-0.5, -0.25, -0.1, 0, 0.1, 0.25, 0.5], np.float32)
Name = TypeVar("Name", bound=Hashable)


def lbp_histograms(patches: np.ndarray, points: int = 24, radius: float = 3) -> np.ndarray:
    """Uniform local binary patterns of P `points` on a circle of R `radius` pixels: P + 2 bins a cell."""
    if not (4 <= points <= 32 and 1 <= radius <= 8):
        raise InputError(
            f"LBP takes 4 to 32 points (P) and a radius (R) of 1 to 8, not {points} and {radius}."
        )
    from skimage.feature import local_binary_pattern

    pad = int(np.ceil(radius))  # otherwise the border would be compared with black
    codes = [
        local_binary_pattern(np.pad(patch, pad, "reflect"), points, radius, "uniform")[pad:-pad, pad:-pad]
        for patch in _cleaned(patches)
    ]
    return _grid_histograms(np.array(codes, np.intp), points + 2)


def gabor_histograms(patches: np.ndarray, kernels: int = 80) -> np.ndarray:
    """Responses to a bank of 1 or 80 Gabor `kernels`: 8 bins for each kernel in each cell."""
    if kernels not in (1, 80):
        raise InputError(f"The Gabor bank has 1 or 80 kernels, not {kernels}.")
    scaled = [patch / np.float32(127.5) for patch in _cleaned(patches)]
    responses = np.array(
        [cv2.filter2D(patch, -1, kernel) for patch in scaled for kernel in _gabor_bank(kernels)]
    )
    return _grid_histograms(np.searchsorted(_GABOR_EDGES, responses), len(_GABOR_EDGES) + 1)


def chi_squared(probe: np.ndarray, photos: np.ndarray) -> np.ndarray:
    """Distances (n,) from one (d,) histogram vector to each of (n, d): 0 if equal, 1 if they share no bin."""
    return 0.5 * (np.square(photos - probe) / np.maximum(photos + probe, 1e-12)).sum(axis=-1)


def vote(distances: np.ndarray, names: Sequence[Name], rounds: int = 100, seed: int = 0) -> dict[Name, int]:
    """Votes for each name, most first, from the probe's distance to n candidate photos and their names.

    Each of the T `rounds` draws one photo of every name, and the name with the nearest gains a vote. Ties,
    in a round or in the total, go to the name that comes first in `names`: list the nearest name first.
    """
    if rounds < 1:
        raise InputError(f"The vote needs at least one round (T), not {rounds}.")
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    if not places:
        return {}
    owner = np.array([places[name] for name in names])
    counts = np.bincount(owner)
    # Sorted within each name, so that the order in which photos were enrolled changes nothing.
    grouped = np.asarray(distances)[np.lexsort((distances, owner))]
    drawn = (
        np.cumsum(counts) - counts + np.random.default_rng(seed).integers(counts, size=(rounds, len(counts)))
    )
    votes = np.bincount(grouped[drawn].argmin(axis=1), minlength=len(counts))
    return dict(sorted(zip(places, votes.tolist(), strict=True), key=lambda item: -item[1]))


def _cleaned(patches: np.ndarray) -> list[np.ndarray]:
    """The paper's preparation: a median filter, then histogram equalisation."""
    return [cv2.equalizeHist(cv2.medianBlur(patch, 3)) for patch in patches]


def _grid_histograms(codes: np.ndarray, bins: int) -> np.ndarray:
    """Counts the (images, height, width) codes in 0..bins-1 in every cell of every image."""
    images, height, width = codes.shape
    rows, columns = GRID
    cell = (np.arange(height) * rows // height)[:, None] * columns + np.arange(width) * columns // width
    slots = (np.arange(images)[:, None, None] * rows * columns + cell) * bins + codes
    return (np.bincount(slots.ravel(), minlength=images * rows * columns * bins) / codes.size).astype(
        np.float32
    )


@cache
def _gabor_bank(kernels: int) -> list[np.ndarray]:
    """One level kernel the size of an eyebrow, or 5 wavelengths x 8 directions x 2 phases; all zero-mean."""
    settings = [(11.3, np.pi / 2, 0.0)]
    if kernels == 80:
        turns = np.arange(8) * np.pi / 8
        settings = [
            (wave, turn, phase)
            for wave in (4, 5.7, 8, 11.3, 16)
            for turn in turns
            for phase in (0, np.pi / 2)
        ]
    bank = []
    for wave, turn, phase in settings:
        side = 2 * int(0.8 * wave) + 1
        kernel = cv2.getGaborKernel((side, side), 0.4 * wave, turn, wave, 1.0, phase, cv2.CV_32F)
        kernel -= kernel.mean()
        bank.append(kernel / np.abs(kernel).sum() * 1.5)
    return bank
