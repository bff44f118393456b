"""From a photo or a short video to the faces worth enrolling. Nothing here touches the store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from maskid.arrays import Image
from maskid.digests import sha256_of
from maskid.errors import InputError
from maskid.faces.face import Face
from maskid.faces.find import find_faces, prominence
from maskid.faces.quality import quality, quality_warnings
from maskid.matching.descriptors import Describer, Descriptor
from maskid.media.images import encode_jpeg, read_rgb
from maskid.media.video import is_video, read_frames
from maskid.parallel import map_ordered
from maskid.store.people import NewPhoto

MAX_VIDEO_SECONDS = 120
_SAMPLE_SECONDS, _KEPT_FRAMES = 0.5, 5
_SAME_PERSON, _SAME_FRAME = 0.35, 0.97  # cosines between frames of one video


@dataclass(frozen=True, eq=False)
class Submission:
    """A file or a found face to enrol. ``face`` picks one of a photo's, in `find_faces`' order."""

    name: str
    label: str
    content: Path | bytes | Face
    face: int | None = None

    def digest(self) -> str:
        content = self.content.portrait.tobytes() if isinstance(self.content, Face) else self.content
        try:
            return sha256_of(content)[:32]
        except OSError as error:
            raise InputError(f"The file cannot be read: {error.strerror}.") from None


@dataclass(frozen=True)
class Outcome:
    """What became of one file. ``notes`` are its warnings or, if it was refused, the reason."""

    name: str
    label: str
    status: Literal["added", "unchanged", "refused"]
    notes: tuple[str, ...] = ()
    photos: tuple[int, ...] = field(default=(), repr=False)


def dominant_face(faces: Sequence[Face], shape: Sequence[int]) -> Face | None:
    """The face that a photo is clearly of: the only one, or one much larger than the rest."""
    for face in faces[:1]:
        if all(
            face.area >= 3 * other.area
            or (face.area >= 1.4 * other.area and prominence(face, shape) >= 2.5 * prominence(other, shape))
            for other in faces[1:]
        ):
            return face
    return None


def prepare(describer: Describer, job: tuple[Submission, str]) -> list[NewPhoto] | str:
    """The photos to store for a submission and its digest, or the reason why there are none."""
    submission, digest = job
    content, label = submission.content, Path(submission.label).name
    try:
        if isinstance(content, Face):
            chosen, digests = [(content, describer.describe(content.portrait, content.masked))], [digest]
        elif is_video(*((content,) if isinstance(content, Path) else (label, content))):
            chosen = _from_video(describer, content)
            digests = [digest, *(f"{digest}/frame {place}" for place in range(1, len(chosen)))]
        else:
            rgb = read_rgb(content)
            faces = find_faces(describer.pack.detector, rgb)
            face = _choose(faces, rgb, submission.face)
            chosen = [(face, describer.describe(face.portrait, face.masked))]
            obvious = face is dominant_face(faces, rgb.shape)
            digests = [digest if obvious else f"{digest}/face {submission.face}"]
    except InputError as error:
        return str(error)
    return [
        NewPhoto(
            submission.name,
            key,
            label.encode(errors="replace").decode(),
            face.masked,
            encode_jpeg(face.portrait),
            describer.space,
            descriptor.to_bytes(),
            quality_warnings(face),
        )
        for key, (face, descriptor) in zip(digests, chosen, strict=True)
    ]


def _choose(faces: Sequence[Face], rgb: Image, pick: int | None) -> Face:
    if not faces:
        raise InputError("No face was found. Use a photo that shows one clearly.")
    if pick is not None and not 0 <= pick < len(faces):
        raise InputError(f"There is no face {pick + 1}: the photo has {len(faces)}.")
    face = dominant_face(faces, rgb.shape) if pick is None else faces[pick]
    if face is None:
        raise InputError(f"It shows {len(faces)} faces and none stands out. Pick one, or crop the photo.")
    return face


def _from_video(describer: Describer, content: Path | bytes) -> list[tuple[Face, Descriptor]]:
    """A few sharp and varied frames of the person who is in most of the video."""

    def look(rgb: Image) -> tuple[Face, Descriptor] | None:
        face = dominant_face(find_faces(describer.pack.detector, rgb), rgb.shape)
        return (face, describer.describe(face.portrait, face.masked)) if face else None

    seen = [one for one in map_ordered(look, _sampled(content)) if one]
    if not seen:
        raise InputError("No frame shows one clear face. Film the person alone, from nearby.")
    vectors = np.stack([descriptor.vectors[-1] for _, descriptor in seen])
    likeness = vectors @ vectors.T
    theirs = likeness[likeness.sum(axis=1).argmax()] >= _SAME_PERSON
    if theirs.mean() < 0.7:
        raise InputError("The video shows more than one person. Film the person alone.")
    worth = np.array([quality(face) for face, _ in seen]) * theirs + 1e-6 * theirs
    kept = [int(worth.argmax())]
    while len(kept) < _KEPT_FRAMES:
        gain = worth * (_SAME_FRAME - likeness[kept].max(axis=0))
        if gain.max() <= 0:
            break
        kept.append(int(gain.argmax()))
    return [seen[place] for place in kept]


def _sampled(content: Path | bytes) -> Iterator[Image]:
    start, due = None, 0.0
    for frame in read_frames(content):
        start = frame.seconds if start is None else start
        if frame.seconds - start > MAX_VIDEO_SECONDS:
            raise InputError(f"The video is over {MAX_VIDEO_SECONDS} seconds long. Five to ten are enough.")
        if frame.seconds - start >= due:
            due += _SAMPLE_SECONDS
            yield frame.rgb
