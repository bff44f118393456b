"""The one interface behind which every method ranks people and decides."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from maskid.arrays import Floats, Image
from maskid.matching import texture
from maskid.matching.calibration import DEFAULT_RATE, Calibration, deviations_for, rate_for
from maskid.matching.descriptors import Descriptor
from maskid.matching.index import Entry, Hit, Index
from maskid.matching.methods import Method, Voting
from maskid.matching.results import Explanation, Match, Neighbour, Ranked

_CROWD = 10  # runners-up that show how much a face resembles everyone


class Matcher:
    """A gallery in memory. People and photos are numbers here. Safe to share between threads."""

    def __init__(self, method: Method, calibration: Calibration, voting: Voting | None = None) -> None:
        self.method, self.calibration, self.voting = method, calibration, voting or Voting()
        self._index = Index(calibration, method.pooled)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        """How many comparisons a face goes through."""
        return len(self._index)

    @property
    def all_bare(self) -> bool:
        return self._index.all_bare

    def add(self, entries: Sequence[Entry]) -> None:
        with self._lock:
            self._index.add(entries)

    def match(self, probe: Descriptor, rate: float | None = DEFAULT_RATE, depth: int = 5) -> Match:
        """Rank the ``depth`` best people, and name the first if only ``rate`` of strangers score as well.

        With no ``rate``, a method that votes follows its paper's Da and Dn alone; the others name everyone.
        """
        raise NotImplementedError

    def pair_score(self, one: Descriptor, other: Descriptor) -> float:
        """How alike two faces are, with no gallery. Voting needs rival names, so it plays no part here."""
        one, other = (replace(face, vectors=self.calibration.centred(face.vectors)) for face in (one, other))
        return one.cosine(other)

    def _nearest(self, probe: Descriptor, count: int) -> list[Hit]:
        with self._lock:
            return self._index.nearest(probe, count)


def make_matcher(method: Method, calibration: Calibration, voting: Voting | None = None) -> Matcher:
    return (PooledMatcher if method.pooled else NeighbourMatcher)(method, calibration, voting)


def _best_of_each(hits: Sequence[Hit]) -> list[Hit]:
    """The first hit of each person, in order."""
    first: dict[int, Hit] = {}
    for hit in hits:
        first.setdefault(hit.person, hit)
    return list(first.values())


def score_of(deviations: float) -> float:
    """The scale of pooled scores, alike for every pack: strangers average 0, and it levels off towards 1."""
    return float(np.tanh(deviations / 10))


class PooledMatcher(Matcher):
    """Scores each person by how far they stand out from what strangers score."""

    def match(self, probe: Descriptor, rate: float | None = DEFAULT_RATE, depth: int = 5) -> Match:
        hits = self._nearest(probe, max(depth, _CROWD + 1))
        hits = _best_of_each(sorted(hits, key=lambda hit: -hit.deviations))
        if not hits:
            return Match()
        deviations = np.array([hit.deviations for hit in hits])
        deviations -= _commonness(deviations[1 : _CROWD + 1], len(self))
        needed = deviations_for(rate, len(self)) if rate else -np.inf
        ranked = tuple(
            Ranked(hit.person, score_of(z)) for hit, z in zip(hits[:depth], deviations, strict=False)
        )
        return Match(
            ranked, bool(deviations[0] >= needed), score_of(needed), rate_for(deviations[0], len(self))
        )

    def pair_score(self, one: Descriptor, other: Descriptor) -> float:
        spread = self.calibration.between(one.masked, other.masked)
        return score_of((super().pair_score(one, other) - spread.mean) / spread.sd)


def _commonness(runners_up: Floats, rows: int) -> float:
    """How much higher than expected the runners-up score, in deviations.

    A face from a group that the network finds alike scores high against the whole group. Taking that off
    keeps its strangers unnamed, even where the group is a small part of the gallery.
    """
    if len(runners_up) < _CROWD:
        return 0.0
    return min(1.0, rows / 100) * (float(runners_up.mean()) - _expected_runners_up(rows))


@lru_cache(maxsize=64)
def _expected_runners_up(rows: int) -> float:
    return float(np.mean([deviations_for(place + 0.5, rows) for place in range(1, _CROWD + 1)]))


class NeighbourMatcher(Matcher):
    """The nearest photo by plain cosine or, with a texture, Vu et al.'s vote among the K nearest."""

    def __init__(self, method: Method, calibration: Calibration, voting: Voting | None = None) -> None:
        super().__init__(method, calibration, voting)
        self._brows: dict[int, Image] = {}
        self._texture_of = lru_cache(maxsize=2048)(lambda photo: self._texture(self._brows[photo]))

    def add(self, entries: Sequence[Entry]) -> None:
        self._brows |= {
            entry.photo: entry.descriptor.brows for entry in entries if entry.descriptor.brows is not None
        }
        super().add(entries)

    def match(self, probe: Descriptor, rate: float | None = DEFAULT_RATE, depth: int = 5) -> Match:
        count = max(self.voting.k, 4 * depth)
        while True:  # one person's photos may fill the list
            hits = sorted(self._nearest(probe, count), key=lambda hit: -hit.similarity)[:count]
            if len(people := _best_of_each(hits)) >= depth or count >= len(self):
                break
            count *= 4
        if not people:
            return Match()
        explanation = None if probe.brows is None else self._vote(probe.brows, hits[: self.voting.k])
        if explanation:
            people.sort(key=lambda hit: -explanation.votes.get(hit.person, 0))
        first, threshold = people[0], 1 - self.voting.dn if explanation else -1.0
        named = not explanation or explanation.band != "unknown"
        if rate:
            calibrated = first.spread.mean + first.spread.sd * deviations_for(rate, len(self))
            named, threshold = named and first.similarity >= calibrated, max(threshold, calibrated)
        ranked = tuple(Ranked(hit.person, min(hit.similarity, 1.0)) for hit in people[:depth])
        return Match(ranked, named, threshold, rate_for(first.deviations, len(self)), explanation)

    def _vote(self, brows: Image, hits: Sequence[Hit]) -> Explanation:
        voting = self.voting
        neighbours = tuple(
            Neighbour(hit.photo, hit.person, self._distance(1 - hit.similarity), self._brows[hit.photo])
            for hit in hits
        )
        da, dn, nearest = self._distance(voting.da), self._distance(voting.dn), neighbours[0].distance
        if not da < nearest <= dn:
            return Explanation(neighbours, "accept" if nearest <= da else "unknown", da, dn)
        people, votes = [hit.person for hit in hits], {}
        if len(set(people)) > 1:
            textures = np.stack([self._texture_of(hit.photo) for hit in hits])
            distances = texture.chi_squared(self._texture(brows), textures)
            votes = texture.vote(distances, people, voting.rounds, voting.seed)
        return Explanation(neighbours, "vote", da, dn, votes)

    def _distance(self, inner: float) -> float:
        """On unit vectors the cosine distance is 1 − a·b, and the Euclidean is the root of twice that."""
        inner = max(inner, 0.0)
        return float(np.sqrt(2 * inner)) if self.voting.distance == "euclidean" else inner

    def _texture(self, brows: Image) -> Floats:
        if self.method.texture == "lbp":
            return texture.lbp_histograms(brows, self.voting.points, self.voting.radius)
        return texture.gabor_histograms(brows, 1 if self.method.texture == "gabor1" else 80)
