"""Names for the array types that recur, and the smallest operations on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
"""RGB pixels: uint8, shape (height, width, 3)."""

Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
