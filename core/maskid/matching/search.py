"""Nearest vectors: exact, or through FAISS once there are very many."""

import numpy as np

from maskid.arrays import Floats, Ints
from maskid.parallel import cores_are_free

EXACT_LIMIT = 150_000
_SHORTLIST = 3500
_CHUNK = 2**15


class VectorSet:
    """A growing list of unit vectors.

    Past ``exact_limit`` they are kept in half precision, and FAISS shortlists them by the Hamming distance
    between their signs before the exact scores are taken. That needs no training and no graph, so a new
    vector costs the same at any size.
    """

    def __init__(self, exact_limit: int = EXACT_LIMIT) -> None:
        self._exact_limit = exact_limit
        self._size = 0
        self._vectors: Floats = np.empty((0, 0), np.float32)
        self._signs: Ints = np.empty((0, 0), np.uint8)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, rows: Ints | int) -> Floats:
        return self._vectors[rows].astype(np.float32, copy=False)

    def put(self, rows: Ints, vectors: Floats) -> None:
        """Set rows (n,) to vectors (n, d), growing the list to hold them."""
        size = max(self._size, int(rows.max()) + 1)
        signs = np.packbits(vectors > 0, axis=1)
        precision = np.float32 if size <= self._exact_limit else np.float16
        if size > len(self._vectors) or precision != self._vectors.dtype:
            self._vectors = self._grown(self._vectors, size, vectors.shape[1], precision)
            self._signs = self._grown(self._signs, size, signs.shape[1], np.uint8)
        self._vectors[rows], self._signs[rows], self._size = vectors, signs, size

    def _grown(self, old: Floats, size: int, width: int, dtype: type) -> Floats:
        new: Floats = np.empty((2 * size + 64, width), dtype)  # pages cost memory only once written
        if self._size:
            new[: self._size] = old[: self._size]
        return new

    def nearest(self, probe: Floats, count: int) -> tuple[Ints, Floats]:
        """The rows of up to ``count`` vectors with the highest cosine to ``probe``, and those, best first."""
        if not self._size:
            return np.empty(0, int), np.empty(0, np.float32)
        if self._size > self._exact_limit:
            rows = self._shortlist(probe, min(self._size, max(count, _SHORTLIST)))
            scores = np.vecdot(self[rows], probe)
        else:
            rows, vectors = None, self._vectors[: self._size]
            # A matrix product wakes BLAS's threads, which then spin on cores that other workers need.
            scores = (
                vectors @ probe if self._size > _CHUNK and cores_are_free() else np.vecdot(vectors, probe)
            )
        best = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
        best = best[np.lexsort((best, -scores[best]))]
        return best if rows is None else rows[best], scores[best]

    def _shortlist(self, probe: Floats, count: int) -> Ints:
        import faiss

        _, rows = faiss.knn_hamming(np.packbits(probe > 0)[None], self._signs[: self._size], count)
        return np.sort(rows[0])
