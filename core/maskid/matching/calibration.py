"""From a false-alarm rate to a threshold.

Scores between different people have much the same shape for every network and population, once read in
standard deviations above their mean. So one table gives the tail, and a `Spread` places it.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from maskid.arrays import Floats, Ints
from maskid.errors import InputError, ModelError
from maskid.matching.descriptors import Descriptor

DEFAULT_RATE = 0.01
# The deviations that one comparison in 10**RARITY exceeds, measured to 10**5 and continued from there.
# `python -m benchmarks.calibrate` prints the measured part.
_RARITY = np.array([-1.0, 0, 0.301, 1, 2, 3, 4, 5, 6, 30])
_DEVIATIONS = np.array([-50.0, -3, 0, 1.3, 2.5, 3.5, 4.35, 5.15, 5.85, 21.5])
_SAMPLE = 600  # vectors whose pairs estimate a spread
_PRIOR_PAIRS = 12
_MASKED_CAUTION = 0.12
_CENTRE_PEOPLE = 400  # the mean of fewer is mostly noise
_SAME_PERSON = 7  # deviations beyond which two gallery entries are one person under two names


def check_rate(rate: float) -> None:
    if not 1e-6 <= rate <= 0.2:
        raise InputError("The false-alarm rate is a fraction from 0.000001 to 0.2; 0.01 means 1%.")


def deviations_for(rate: float, comparisons: int) -> float:
    """How far above the mean a score must be for ``rate`` of strangers to reach it in any comparison."""
    return float(np.interp(np.log10(max(comparisons, 1) / rate), _RARITY, _DEVIATIONS))


def rate_for(deviations: float, comparisons: int) -> float:
    """The inverse of `deviations_for`, at most 1."""
    return min(1.0, comparisons * 10 ** -float(np.interp(deviations, _DEVIATIONS, _RARITY)))


@dataclass(frozen=True)
class Spread:
    """The mean and standard deviation of the cosine between different people."""

    mean: float
    sd: float

    @classmethod
    def of(cls, scores: Floats) -> "Spread":
        """From quantiles, so that a few wrong labels do not move it."""
        low, middle, high = np.quantile(scores, [0.08, 0.5, 0.92])
        return cls(float(low + 2 * middle + high) / 4, max(float(high - low) / 2.78, 1e-3))

    def at_least(self, other: "Spread") -> "Spread":
        return Spread(max(self.mean, other.mean), max(self.sd, other.sd))

    def adapted(self, scores: Floats, people: int, masked: bool) -> "Spread":
        """This reference spread, for a gallery of ``people`` whose ``scores`` against each other are given.

        A few people say little about who else will come by, so small galleries are assumed to be of one
        kind, as alike as RMFRD's people if masked. Evidence replaces that as the gallery grows. The result
        is never below the reference.
        """
        shift, widen = (1.0, 1.3) if masked else (0.65, 1.2)
        prior = Spread(self.mean + shift * self.sd, widen * self.sd)
        scores = scores[scores < min(self.mean + _SAME_PERSON * self.sd, (4 + self.mean) / 5)]
        if len(scores) < 3:
            return prior
        seen, pairs = Spread.of(scores), min(people * (people - 1) / 2, 4 * people)
        trust = pairs / (pairs + _PRIOR_PAIRS)
        cautious = seen.sd * (1 + 3 / pairs)  # a few pairs tend to miss the look-alikes
        if masked:  # and masks, hats and hair add kinds of likeness, until runners-up can show them
            cautious *= 1 + _MASKED_CAUTION * max(1 - people / 100, 0)
        sd = np.sqrt(trust * cautious**2 + (1 - trust) * prior.sd**2)
        return Spread(trust * seen.mean + (1 - trust) * prior.mean, float(sd)).at_least(self)


def impostor_scores(first: Floats, first_people: Ints, second: Floats, second_people: Ints) -> Floats:
    """The cosines between all rows of ``first`` and ``second`` that show different people."""
    return (first @ second.T)[first_people[:, None] != second_people]


def sample_rows(count: int) -> Ints:
    """Evenly spaced rows, few enough that their pairs are cheap at any size."""
    return np.linspace(0, count - 1, min(count, _SAMPLE)).astype(int)


@dataclass(frozen=True)
class Calibration:
    """A network's reference spreads when both faces are ``bare``, one is masked (``mixed``), or both.

    ``centre`` is what everyone's vectors for comparing across a mask have in common, if that is known.
    """

    bare: Spread
    mixed: Spread
    masked: Spread
    centre: tuple[float, ...] = ()

    def between(self, one_masked: bool, other_masked: bool) -> Spread:
        return (self.bare, self.mixed, self.masked)[int(one_masked) + int(other_masked)]

    @cached_property
    def _centre(self) -> Floats:
        return np.array(self.centre, np.float32)

    def centred(self, vectors: Floats) -> Floats:
        """Vectors (..., 1 or 2, d) with the centre taken off the second, which keeps its length."""
        if not self.centre or vectors.shape[-2] < 2:
            return vectors
        vectors, across = vectors.copy(), vectors[..., 1, :]
        moved = across - self._centre
        vectors[..., 1, :] = moved * np.sqrt(np.vecdot(across, across) / np.vecdot(moved, moved))[..., None]
        return vectors

    @classmethod
    def fit(cls, descriptors: Sequence[Descriptor], people: Sequence[object]) -> "Calibration":
        """Measure it on labelled faces. A case with too few faces borrows from the others."""
        _, firsts, labels = np.unique(
            [str(person) for person in people], return_index=True, return_inverse=True
        )
        masked = np.array([descriptor.masked for descriptor in descriptors], bool)
        centre: tuple[float, ...] = ()
        if len(firsts) >= _CENTRE_PEOPLE and len(descriptors[0].vectors) > 1:
            mean = np.mean([descriptors[row].vectors[1] for row in firsts], axis=0, dtype=float)
            centre = tuple(mean.round(4).tolist())
        centred = cls(Spread(0, 1), Spread(0, 1), Spread(0, 1), centre).centred

        def spread(one: Ints, other: Ints, slot: int) -> Spread | None:
            sides = [rows[sample_rows(len(rows))] for rows in (one, other)]
            if min(len(set(labels[rows])) for rows in sides) < 5:
                return None
            first, second = (
                np.stack([centred(descriptors[row].vectors)[slot] for row in rows]) for rows in sides
            )
            return Spread.of(impostor_scores(first, labels[sides[0]], second, labels[sides[1]]))

        bare_rows, masked_rows = np.flatnonzero(~masked), np.flatnonzero(masked)
        everyone = np.arange(len(masked))
        mixed = spread(bare_rows, masked_rows, -1) or spread(everyone, everyone, -1)
        if mixed is None:
            raise InputError("A calibration needs faces of at least five people.")
        bare, both = spread(bare_rows, bare_rows, 0), spread(masked_rows, masked_rows, -1)
        return cls(bare or mixed, mixed, both or mixed, centre)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Calibration":
        saved = json.loads(text)
        bare, mixed, masked = (Spread(**saved[case]) for case in ("bare", "mixed", "masked"))
        return cls(bare, mixed, masked, tuple(saved.get("centre", ())))


def read_calibrations(path: Path) -> dict[str, Calibration]:
    """Calibrations by vector space, as in a pack's ``calibration.json``; empty if the file is absent."""
    try:
        listed = json.loads(path.read_bytes()) if path.is_file() else {}
        return {space: Calibration.from_json(json.dumps(cases)) for space, cases in listed.items()}
    except (ValueError, TypeError, AttributeError, KeyError):
        raise ModelError(f"{path} is damaged. Delete it to use the cautious default thresholds.") from None


def write_calibrations(path: Path, calibrations: dict[str, Calibration]) -> None:
    lines = [f"{json.dumps(space)}: {calibration.to_json()}" for space, calibration in calibrations.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
