"""The two eyebrow patches of a face, and the eyebrow-only shape predictor that Vu, Nguyen and Pham train."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import cv2
import dlib
import numpy as np

from maskid import config
from maskid.arrays import Floats, Image
from maskid.digests import sha256_of
from maskid.errors import InputError, ModelError
from maskid.faces import align
from maskid.faces.find import find_faces, main_face
from maskid.faces.landmarks import PORTRAIT_BOX, Landmarker, load_landmarker
from maskid.masks.photos import Outfit, mask_faces
from maskid.media.folders import person_files
from maskid.media.images import read_rgb
from maskid.models.dlib_models import ShapePredictor
from maskid.models.pack import Pack
from maskid.parallel import WORKERS, map_photos
from maskid.progress import Progress, counted, silent

PATCH_SIZE = (40, 24)
"""Width and height of a patch, in a portrait's pixels."""
MIN_PHOTOS = 20
_BROWS = slice(17, 27)  # of the 68 landmarks
_BROW_BOX = tuple(edge + align.MARGIN for edge in (16, 20, 96, 64))  # forehead to eyes: above any mask


@dataclass(frozen=True)
class EyebrowFinder:
    """Finds eyebrows in portraits. `version` changes with the predictor, so it can key stored texture."""

    predictor: ShapePredictor
    version: str

    @property
    def trained(self) -> bool:
        """Whether this is the eyebrow-only predictor rather than the 68-point one."""
        return self.predictor.size == 10

    def points(self, portrait: Image) -> Floats:
        """(10, 2) points in a portrait: five along the eyebrow on the left, then five on the right."""
        if self.trained:
            return self.predictor.predict(_grey(portrait), _BROW_BOX)
        return self.predictor.predict(portrait, PORTRAIT_BOX)[_BROWS]

    def patches(self, portrait: Image) -> np.ndarray:
        """(2, 24, 40) grey uint8, each centred on an eyebrow. A portrait is level and to scale already."""
        grey, centres = _grey(portrait), self.points(portrait).reshape(2, 5, 2).mean(axis=1)
        return np.stack([cv2.getRectSubPix(grey, PATCH_SIZE, centre) for centre in centres.tolist()])

    def __reduce__(self) -> tuple[Callable[[], "EyebrowFinder"], tuple[()]]:
        return load_eyebrow_finder, ()


def predictor_path() -> Path:
    """Where the trained predictor is kept."""
    return config.models_dir() / "eyebrows.dat"


def load_eyebrow_finder(progress: Progress = silent) -> EyebrowFinder:
    """The trained predictor if the data folder has one, otherwise the 68-point one."""
    path = predictor_path()
    if path.is_file():
        return _load_trained(path, path.stat().st_mtime_ns)
    return EyebrowFinder(load_landmarker(progress).predictor, "68 points")


@lru_cache(maxsize=2)
def _load_trained(path: Path, _modified: int) -> EyebrowFinder:
    finder = EyebrowFinder(ShapePredictor(path), sha256_of(path)[:16])
    if not finder.trained:
        raise ModelError(f"{path} is not an eyebrow predictor. Delete it, or train it again.")
    return finder


def _grey(portrait: Image) -> np.ndarray:
    return cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY)


@dataclass(frozen=True)
class Training:
    """How training went. Errors are mean distances in portrait pixels, on held-out masked photos."""

    path: Path
    trained_on: int
    held_out: int
    skipped: int
    error: float
    error_of_68_points: float


@dataclass(frozen=True, eq=False)
class _Example:
    """One photo's portrait, bare and masked, each with the (10, 2) points found on the bare face."""

    bare: tuple[Image, Floats]
    masked: tuple[Image, Floats]


def train_eyebrows(
    pack: Pack, dataset: Path, *, max_photos: int = 1000, seed: int = 0, progress: Progress = silent
) -> Training:
    """Train the eyebrow-only predictor on a folder of bare faces, and keep it in the data folder.

    Each photo is labelled by the 68-point predictor, then used bare and in a synthetic mask. A fifth of the
    people (of the photos, without person folders) are held out to measure the result.
    """
    files = person_files(dataset)
    files = [files[i] for i in np.random.default_rng(seed).permutation(len(files))[:max_photos]]
    landmarker = load_landmarker(progress)
    found = map_photos(partial(_example, pack, landmarker, Outfit(seed=seed)), [path for _, path in files])
    people: dict[str | Path, list[_Example]] = {}
    for (name, path), example in zip(files, counted(found, len(files), "Labelling", progress), strict=True):
        if example:
            people.setdefault(name or path, []).append(example)
    groups = sorted(people.values(), key=len, reverse=True)
    held = [example for group in groups[1::5] for example in group]
    used = [example for place, group in enumerate(groups) if place % 5 != 1 for example in group]
    if not held or len(used) + len(held) < MIN_PHOTOS:
        raise InputError(
            f"Training needs at least {MIN_PHOTOS} photos of bare faces, of two people or more. "
            f"{dataset} has {len(used) + len(held)}, of {len(groups)}."
        )
    progress("Training", 0, 1)
    _save(_fit([view for example in used for view in (example.bare, example.masked)], seed))
    progress("Training", 1, 1)
    errors = (
        _error(finder, held) for finder in (load_eyebrow_finder(), EyebrowFinder(landmarker.predictor, ""))
    )
    return Training(predictor_path(), len(used), len(held), len(files) - len(used) - len(held), *errors)


def _example(pack: Pack, landmarker: Landmarker, outfit: Outfit, path: Path) -> _Example | None:
    """The masked photo is detected and aligned afresh, since a mask shifts the alignment."""
    try:
        rgb = read_rgb(path)
        bare = main_face(find_faces(pack.detector, rgb), rgb.shape)
        photo = mask_faces(landmarker, rgb, [bare] if bare else [], outfit, path.name)
    except InputError:
        return None
    (fitting,) = photo.fittings
    masked = main_face(find_faces(pack.detector, photo.rgb), rgb.shape)
    if (
        masked is None
        or np.abs(masked.points - fitting.face.points).max() > np.ptp(fitting.outline, axis=0).min() / 3
    ):
        return None
    brows = fitting.landmarks[_BROWS]
    return _Example(
        *((face.portrait, align.transform(brows, face.to_portrait)) for face in (fitting.face, masked))
    )


def _fit(views: Sequence[tuple[Image, Floats]], seed: int) -> dlib.shape_predictor:
    options = dlib.shape_predictor_training_options()
    options.cascade_depth, options.num_trees_per_cascade_level, options.tree_depth = 8, 200, 4
    options.nu, options.oversampling_amount, options.oversampling_translation_jitter = 0.06, 6, 0.03
    options.feature_pool_region_padding, options.num_threads, options.random_seed = 0.2, WORKERS, str(seed)
    box = dlib.rectangle(*_BROW_BOX)
    labels = [
        [dlib.full_object_detection(box, [dlib.point(x, y) for x, y in np.rint(points).astype(int).tolist()])]
        for _, points in views
    ]
    return dlib.train_shape_predictor([_grey(portrait) for portrait, _ in views], labels, options)


def _save(predictor: dlib.shape_predictor) -> None:
    """An earlier predictor stays in place until the new one is whole."""
    path = predictor_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        predictor.save(str(path.with_suffix(".unfinished")))
        path.with_suffix(".unfinished").replace(path)
    except (OSError, RuntimeError) as error:
        raise ModelError(f"{path} cannot be written ({error}). Check the data folder.") from None


def _error(finder: EyebrowFinder, examples: Sequence[_Example]) -> float:
    offsets = [finder.points(example.masked[0]) - example.masked[1] for example in examples]
    return float(np.linalg.norm(offsets, axis=-1).mean())
