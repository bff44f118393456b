"""A dataset of person folders as aligned crops with landmarks, kept on disk rather than in memory."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from maskid.arrays import Bools, Floats, Image, Ints
from maskid.errors import InputError, ModelError
from maskid.faces import align
from maskid.faces.face import Face
from maskid.faces.find import find_faces, main_face
from maskid.faces.landmarks import load_landmarker, typical_landmarks
from maskid.masks.outline import usable
from maskid.media.folders import person_files
from maskid.media.images import read_rgb
from maskid.models.detectors import Detector
from maskid.models.recognisers import CROP
from maskid.parallel import map_ordered
from maskid.progress import Progress, counted

FEWEST_PEOPLE = 5
"""On each side of the split."""
LEAST_READ = 100
"""How many training photos are prepared however short the time."""
_HELD_OUT_SHARE = 0.1
_HELD_OUT_EACH = 10

Photo = tuple[int, Path]


@dataclass(frozen=True, eq=False)
class FaceSet:
    """Faces whose pixels are ``rows`` (n,) of a raw ``file`` of crops. Cheap to pickle.

    ``people`` (n,) are numbers, ``landmarks`` (n, 68, 2) are in the crop, and ``worn`` (n,) is true where the
    photo shows a mask already.
    """

    file: Path
    rows: Ints
    people: Ints
    landmarks: Floats
    worn: Bools

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | Ints | Bools) -> "FaceSet":
        return FaceSet(
            self.file, self.rows[which], self.people[which], self.landmarks[which], self.worn[which]
        )

    def crops(self) -> Image:
        """All their pixels, (n, 112, 112, 3)."""
        return np.array(np.memmap(self.file, np.uint8, "r").reshape(-1, CROP, CROP, 3)[self.rows])

    def save(self) -> None:
        np.savez(self.file.with_suffix(".npz"), self.rows, self.people, self.landmarks, self.worn)

    @classmethod
    def load(cls, file: Path) -> "FaceSet":
        with np.load(file.with_suffix(".npz")) as arrays:
            return cls(file, *arrays.values())


def split_people(dataset: Path, most_held_out: int) -> tuple[list[Photo], list[Photo]]:
    """Photos to train on and photos to validate on, of different people, in a fixed random order.

    A tenth of the people with several photos is held out, up to about ``most_held_out`` photos.
    """
    folders = defaultdict(list)
    for name, path in person_files(dataset):
        if name is not None:
            folders[name].append(path)
    albums = list(folders.values())
    several = sum(len(album) > 1 for album in albums)
    if several < FEWEST_PEOPLE or len(albums) < 2 * FEWEST_PEOPLE:
        raise InputError(
            f"Training needs one folder of photos a person: at least {2 * FEWEST_PEOPLE} people, "
            f"{FEWEST_PEOPLE} of them with several photos. {dataset} has {len(albums)} and {several}."
        )
    training: list[Photo] = []
    held_out: list[Photo] = []
    held = 0
    for person in np.random.default_rng(0).permutation(len(albums)).tolist():
        photos = [(person, path) for path in albums[person]]
        wanted = held < _HELD_OUT_SHARE * several and len(held_out) < most_held_out
        if len(photos) > 1 and (wanted or held < FEWEST_PEOPLE):
            held_out += photos[:_HELD_OUT_EACH]
            held += 1
        else:
            training += photos
    return training, held_out


def landmark_finder(progress: Progress, notes: list[str]) -> Callable[[Image], Floats]:
    """A function from a portrait to its landmarks in the crop. Without dlib's file, every face is typical."""
    typical = typical_landmarks()
    try:
        landmarker = load_landmarker(progress)
    except ModelError as error:
        notes.append(f"Masks were fitted to a typical face instead of to each one. {error}")
        return lambda portrait: typical

    def find(portrait: Image) -> Floats:
        points = landmarker.on_portrait(portrait) - align.MARGIN
        return points if usable(points) else typical

    return find


def read_faces(
    photos: list[Photo],
    file: Path,
    detector: Detector,
    find_landmarks: Callable[[Image], Floats],
    progress: Progress,
    notes: list[str],
    deadline: float = np.inf,
) -> FaceSet:
    """The subject of each photo, written to ``file``. Stops at ``deadline`` on the monotonic clock."""
    people: list[int] = []
    landmarks, worn, unusable = [], [], []
    faces = map_ordered(partial(_subject, detector, find_landmarks), (path for _, path in photos))
    with file.open("wb") as pixels:
        for (person, path), found in counted(
            zip(photos, faces, strict=True), len(photos), "Finding faces", progress
        ):
            if isinstance(found, str):
                unusable.append(f"{path} ({found})")
                continue
            crop, points, masked = found
            pixels.write(crop.tobytes())
            people.append(person)
            landmarks.append(points.astype(np.float32))
            worn.append(masked)
            if time.monotonic() > deadline and len(people) >= LEAST_READ and people[0] != person:
                break
    if unusable:
        notes.append(f"{len(unusable):,} of the photos could not be used, such as {unusable[0]}.")
    if len(set(people)) < 2:
        raise InputError(f"Too few of the photos show a face. {notes[-1]}")
    return FaceSet(file, np.arange(len(people)), np.array(people), np.array(landmarks), np.array(worn))


def renumbered(faces: FaceSet) -> FaceSet:
    """With people numbered from 0 without gaps, as classes."""
    return replace(faces, people=np.unique(faces.people, return_inverse=True)[1])


def _subject(
    detector: Detector, find_landmarks: Callable[[Image], Floats], path: Path
) -> tuple[Image, Floats, bool] | str:
    """A photo's crop, landmarks and whether it is masked; or why it has none. 112×112 is a crop already."""
    try:
        rgb = read_rgb(path)
    except InputError as error:
        return str(error).rstrip(".")
    aligned = rgb.shape[:2] == (CROP, CROP)
    face = Face.from_aligned(rgb) if aligned else main_face(find_faces(detector, rgb), rgb.shape)
    return "no face was found" if face is None else (face.crop, find_landmarks(face.portrait), face.masked)
