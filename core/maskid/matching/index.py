"""A gallery's vectors, searched by whether each side wears a mask."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maskid.arrays import Floats, unit
from maskid.matching.calibration import Calibration, Spread, impostor_scores, sample_rows
from maskid.matching.descriptors import Descriptor
from maskid.matching.search import VectorSet


@dataclass(frozen=True)
class Entry:
    """An enrolled face. A ``lookalike`` is one that is known not to be this person."""

    photo: int
    person: int
    descriptor: Descriptor
    lookalike: bool = False


class Hit(NamedTuple):
    """A row near a probe. ``photo`` is the row's first; ``spread`` is what strangers score against it."""

    person: int
    photo: int
    similarity: float
    spread: Spread
    slot: int

    @property
    def deviations(self) -> float:
        return (self.similarity - self.spread.mean) / self.spread.sd


class _Shelf:
    """The vectors of one slot, for the gallery's bare faces or for its masked ones."""

    def __init__(self, slot: int, masked: bool) -> None:
        self.slot, self.masked = slot, masked
        self.vectors = VectorSet()
        self.people: list[int] = []
        self.photos: list[int] = []
        self._rows: dict[int, int] = {}
        self._lengths: list[float] = []  # of each row's sum, so that it can take another photo
        self._spreads: dict[Spread, Spread] = {}
        self._measured_at = self._added = 0

    def add(self, entries: Sequence[Entry], vectors: Floats, pooled: bool) -> None:
        known, rows = len(self.people), []
        for entry in entries:
            rows.append(self._rows.setdefault(entry.person, len(self.people)) if pooled else len(self.people))
            if rows[-1] == len(self.people):
                self.people.append(entry.person)
                self.photos.append(entry.photo)
                self._lengths.append(0.0)
        order = np.argsort(rows, kind="stable")
        touched, starts = np.unique(np.array(rows)[order], return_index=True)
        sums = vectors[order]
        if len(touched) < len(sums):
            sums = np.add.reduceat(sums, starts)
        for place, row in enumerate(touched[touched < known]):
            sums[place] += self._lengths[row] * self.vectors[row]
        for row, length in zip(touched.tolist(), np.linalg.norm(sums, axis=1).tolist(), strict=True):
            self._lengths[row] = length
        self.vectors.put(touched, unit(sums))
        self._added += len(entries)
        if self._added < 2000 or self._added > 1.02 * self._measured_at:  # a large gallery changes slowly
            self._spreads, self._measured_at = {}, self._added

    def spread(self, reference: Spread) -> Spread:
        if reference not in self._spreads:
            rows = sample_rows(len(self.people))
            vectors, people = self.vectors[rows], np.array([self.people[row] for row in rows])
            scores = impostor_scores(vectors, people, vectors, people)
            self._spreads[reference] = reference.adapted(scores, len(set(people)), self.masked)
        return self._spreads[reference]


class Index:
    """A row for each photo or, if ``pooled``, for the mean of a person's bare photos and of their masked."""

    def __init__(self, calibration: Calibration, pooled: bool) -> None:
        self._calibration, self._pooled = calibration, pooled
        self._bare, self._bare_across, self._masked = _Shelf(0, False), _Shelf(-1, False), _Shelf(-1, True)
        self._lookalikes: dict[int, list[Floats]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._bare.people) + len(self._masked.people)

    @property
    def all_bare(self) -> bool:
        return not self._masked.people

    def add(self, entries: Sequence[Entry]) -> None:
        centred = self._calibration.centred
        for entry in entries:
            if entry.lookalike:
                self._lookalikes[entry.person].append(centred(entry.descriptor.vectors))
        for masked, shelves in ((False, (self._bare, self._bare_across)), (True, (self._masked,))):
            if own := [one for one in entries if not one.lookalike and one.descriptor.masked == masked]:
                vectors = centred(np.array([one.descriptor.vectors for one in own]))
                for shelf in shelves[: vectors.shape[1]]:
                    shelf.add(own, vectors[:, shelf.slot], self._pooled)

    def nearest(self, probe: Descriptor, count: int) -> list[Hit]:
        """Up to ``count`` bare rows and as many masked ones, less those that a lookalike explains better."""
        hits, vectors = [], self._calibration.centred(probe.vectors)
        bare = self._bare_across if probe.masked and self._bare_across.people else self._bare
        for shelf in (bare, self._masked):
            if shelf.people:
                spread = shelf.spread(self._calibration.between(probe.masked, shelf.masked))
                rows, scores = shelf.vectors.nearest(vectors[shelf.slot], count)
                for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
                    hits.append(Hit(shelf.people[row], shelf.photos[row], score, spread, shelf.slot))
        return [hit for hit in hits if not self._is_lookalike(vectors, hit)] if self._lookalikes else hits

    def _is_lookalike(self, probe: Floats, hit: Hit) -> bool:
        strong = max(hit.similarity, hit.spread.mean + 2.5 * hit.spread.sd)
        others = self._lookalikes.get(hit.person, ())
        return any(vectors[hit.slot] @ probe[hit.slot] > strong for vectors in others)
