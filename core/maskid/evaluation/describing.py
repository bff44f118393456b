"""The work on each photo: the camera's pipeline, after a synthetic mask if the protocol asks for one."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from maskid.arrays import Image
from maskid.digests import sha256_of
from maskid.errors import InputError
from maskid.evaluation.records import Sample
from maskid.faces import align, find
from maskid.faces.face import Face
from maskid.faces.landmarks import load_landmarker
from maskid.masks.photos import Outfit, mask_faces
from maskid.masks.templates import builtin_template
from maskid.matching.descriptors import Describer, Descriptor
from maskid.media.images import read_rgb
from maskid.models.pack import Pack

NO_FACE = "No face was found."
PLAIN_MASK = "No template could be fitted, so a plain shape covers the nose and mouth."
_PLAIN_SHAPE = np.array([(56, 58), (102, 68), (94, 100), (56, 122), (18, 100), (10, 68)]) + align.MARGIN
_PLAIN_COLOUR = (150, 200, 232)


class Described(NamedTuple):
    """A row of the cache. ``remark`` says why there is no descriptor, or what was odd. Times are seconds."""

    key: str
    digest: str
    descriptor: bytes | None
    remark: str
    reading: float = 0.0
    masking: float = 0.0
    detection: float = 0.0
    embedding: float = 0.0


def pack_hash(pack: Pack) -> str:
    return hashlib.sha256((sha256_of(pack.detector.path) + pack.recogniser.sha256).encode()).hexdigest()


@dataclass(frozen=True)
class Pipeline:
    """Picklable, so that the work can go to other machines."""

    folder: Path
    pack: Pack
    aligned: bool
    seed: int

    @cached_property
    def _finding(self) -> str:
        return f"{find.VERSION} {'aligned' if self.aligned else sha256_of(self.pack.detector.path)}"

    def key(self, sample: Sample, space: str) -> str:
        """Changes with anything that changes the sample's descriptor."""
        mask = sample.template and f"{sample.template} {self.seed}"
        return hashlib.sha256(f"{sample.digest} {self._finding} {mask} {space}".encode()).hexdigest()[:32]

    def picture(self, sample: Sample) -> Image:
        """The sample as the networks saw it, with its synthetic mask."""
        if not sample.digest:  # then its path is only what a table claimed, and could lead anywhere
            raise InputError(sample.problem or "This person has been forgotten.")
        rgb = read_rgb(self.folder / sample.path)
        return self._masked(rgb, sample)[0] if sample.template and not sample.problem else rgb

    def __call__(self, task: tuple[Sample, Sequence[Describer]]) -> list[Described]:
        """Find the face once, and describe it with each describer."""
        sample, describers = task
        keys = [self.key(sample, describer.space) for describer in describers]
        marks, remark = [time.perf_counter()], ""
        try:
            rgb = read_rgb(self.folder / sample.path)
            marks.append(time.perf_counter())
            if sample.template:
                rgb, remark = self._masked(rgb, sample)
            marks.append(time.perf_counter())
            face = self._face(rgb)
            marks.append(time.perf_counter())
        except InputError as error:
            return [Described(key, sample.digest, None, str(error)) for key in keys]
        reading, masking, detection = np.diff(marks).tolist()
        times = reading, masking if sample.template else 0.0, detection
        return [
            Described(key, sample.digest, descriptor.to_bytes(), remark, *times, embedding)
            for key, (descriptor, embedding) in zip(keys, _describe(face, describers), strict=True)
        ]

    def _face(self, rgb: Image) -> Face:
        if self.aligned:
            if rgb.shape[0] != rgb.shape[1]:
                raise InputError("The photo is not square, so it is not an aligned crop.")
            return Face.from_aligned(rgb)
        if face := find.main_face(find.find_faces(self.pack.detector, rgb), rgb.shape):
            return face
        raise InputError(NO_FACE)

    def _masked(self, rgb: Image, sample: Sample) -> tuple[Image, str]:
        """A face that takes no template is covered all the same: left bare, it would flatter the result."""
        face = self._face(rgb)
        outfit = Outfit([builtin_template(sample.template)], seed=self.seed)
        try:
            return mask_faces(load_landmarker(), rgb, [face], outfit, sample.digest).rgb, ""
        except InputError:
            shape = align.transform(_PLAIN_SHAPE, cv2.invertAffineTransform(face.to_portrait))
            return cv2.fillPoly(rgb.copy(), [np.rint(shape).astype(np.int32)], _PLAIN_COLOUR), PLAIN_MASK


def _describe(face: Face, describers: Sequence[Describer]) -> list[tuple[Descriptor, float]]:
    """Each describer's descriptor and seconds. One that only lacks another's eyebrows shares its work."""
    made: dict[str, tuple[Descriptor, float]] = {}
    for describer in sorted(describers, key=lambda one: one.space == one.vector_space):
        if describer.space not in made:
            start, descriptor = time.perf_counter(), describer.describe(face.portrait, face.masked)
            seconds = time.perf_counter() - start
            made[describer.vector_space] = replace(descriptor, brows=None), seconds
            made[describer.space] = descriptor, seconds
    return [made[describer.space] for describer in describers]
