"""Scores on people held out of training, and the calibration that they give a pack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from maskid.arrays import Floats, Image, Ints
from maskid.errors import InputError
from maskid.faces.align import portrait_of
from maskid.faces.landmarks import typical_landmarks
from maskid.masks.synthesis import UnusableLandmarks, wear_random
from maskid.matching.calibration import Calibration, impostor_scores
from maskid.matching.descriptors import Describer, Descriptor
from maskid.parallel import map_ordered
from maskid.progress import Progress, counted
from maskid.training.augment import to_input
from maskid.training.faces import FEWEST_PEOPLE, FaceSet
from maskid.training.network import Network
from maskid.training.record import FALSE_ACCEPTS, Accepts
from maskid.training.targets import embed


@dataclass(frozen=True, eq=False)
class HeldOut:
    """``crops`` (2n, 112, 112, 3) holds n faces as they are, then the same faces masked."""

    faces: FaceSet
    crops: Image

    @classmethod
    def of(cls, faces: FaceSet) -> "HeldOut":
        people = len(set(faces.people))
        if people < FEWEST_PEOPLE or people == len(faces):
            raise InputError(
                f"Validation needs {FEWEST_PEOPLE} people with several usable photos each, and faces were "
                f"found for only {people} of those held out. Remove folders whose photos show no face."
            )
        rng, plain = np.random.default_rng(0), faces.crops()
        masked = plain.copy()
        for index in np.flatnonzero(~faces.worn):
            try:
                masked[index] = wear_random(plain[index], faces.landmarks[index], rng)
            except UnusableLandmarks:
                masked[index] = wear_random(plain[index], typical_landmarks(), rng)
        return cls(faces, np.concatenate([plain, masked]))

    def score_network(self, network: Network) -> Accepts:
        """By its first output for bare pairs and its last otherwise: for a student, the uln method."""
        return self._accepts(embed(network, to_input(torch.from_numpy(self.crops))).numpy())

    def describe(self, describer: Describer, label: str, progress: Progress) -> list[Descriptor]:
        """Every crop, through the code that recognition runs."""
        masked = [*self.faces.worn.tolist(), *[True] * len(self.faces)]
        described = map_ordered(
            lambda face: describer.describe(portrait_of(face[0]), face[1]),
            zip(self.crops, masked, strict=True),
        )
        return list(counted(described, len(masked), label, progress))

    def score(self, descriptors: Sequence[Descriptor]) -> Accepts:
        return self._accepts(np.stack([descriptor.vectors for descriptor in descriptors]))

    def calibrate(self, descriptors: Sequence[Descriptor]) -> Calibration:
        return Calibration.fit(descriptors, np.tile(self.faces.people, 2).tolist())

    def _accepts(self, vectors: Floats) -> Accepts:
        plain, masked = np.split(vectors, 2)
        people = self.faces.people
        return Accepts(
            accepted(plain[:, 0], plain[:, 0], people), accepted(masked[:, -1], plain[:, -1], people)
        )


def plain_only(descriptors: Sequence[Descriptor]) -> list[Descriptor]:
    """What the arcface method would have made of the same faces."""
    return [replace(descriptor, vectors=descriptor.vectors[:1]) for descriptor in descriptors]


def accepted(probes: Floats, gallery: Floats, people: Ints) -> float:
    """The share of one person's pairs of photos that outscore all but `FALSE_ACCEPTS` of other pairs."""
    threshold = np.quantile(
        impostor_scores(probes, people, gallery, people), 1 - FALSE_ACCEPTS, method="higher"
    )
    same = (people[:, None] == people) & ~np.eye(len(people), dtype=bool)
    return float(((probes @ gallery.T)[same] > threshold).mean())
