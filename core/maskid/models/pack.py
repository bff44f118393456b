"""A pack is a detector and a recogniser: a named one from the catalogue, or any folder of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from maskid.errors import ModelError
from maskid.models import catalogue, download
from maskid.models.catalogue import PACKS
from maskid.models.detectors import Detector, as_detector
from maskid.models.recognisers import Recogniser, as_recogniser
from maskid.models.sessions import open_session
from maskid.progress import Progress, silent

_UNUSED = {"1k3d68.onnx", "2d106det.onnx", "genderage.onnx"}  # other tasks' models in InsightFace's packs
_UNKNOWN_LICENCE = "Whatever its makers state; InsightFace's models are for non-commercial research only"


@dataclass(frozen=True)
class Pack:
    """``source`` is what `load_pack` takes to load it again: a name, or an absolute folder."""

    source: str
    detector: Detector
    recogniser: Recogniser

    @property
    def name(self) -> str:
        return Path(self.source).name

    @property
    def folder(self) -> Path | None:
        return None if self.source in PACKS else Path(self.source)

    @property
    def licence(self) -> str:
        return licence_of(self.source)

    def __reduce__(self) -> tuple[Callable[[str], "Pack"], tuple[str]]:
        return load_pack, (self.source,)


def licence_of(source: str) -> str:
    return PACKS[source].licence if source in PACKS else _UNKNOWN_LICENCE


def load_pack(source: str | Path, progress: Progress = silent) -> Pack:
    """Load a pack by name, downloading what is missing, or from a folder. Loaded packs are reused."""
    source = str(source).strip().strip('"')
    if source.lower() in PACKS:
        source = source.lower()
        files = [download.obtain(file, progress) for file in PACKS[source].files]
    else:
        folder = Path(source).expanduser().resolve()
        if not folder.is_dir():
            raise ModelError(f"{source} is neither a folder nor one of the packs {', '.join(PACKS)}.")
        source = str(folder)
        files = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in (".onnx", ".dat"))
    return _load(source, tuple(files), tuple(path.stat().st_mtime_ns for path in files))


@lru_cache(maxsize=4)
def _load(source: str, files: Sequence[Path], _modified: object) -> Pack:
    by_name = {path.name: path for path in files}
    detector: Detector | None = None
    recogniser: Recogniser | None = None
    for path in files:
        if path.suffix.lower() == ".onnx" and path.name not in _UNUSED and not (detector and recogniser):
            session = open_session(path)
            detector = detector or as_detector(path, session)
            recogniser = recogniser or as_recogniser(path, session)
    if not recogniser and all(file.name in by_name for file in PACKS["dlib"].files):
        from maskid.models.dlib_models import DlibDetector, load_recogniser

        recogniser = load_recogniser(by_name[catalogue.DLIB_RECOGNISER.name])
        detector = detector or DlibDetector(
            by_name[catalogue.DLIB_CNN_DETECTOR.name], by_name[catalogue.DLIB_LANDMARKS.name]
        )
    if not detector or not recogniser:
        missing = (
            "recogniser (such as w600k_r50.onnx)" if detector else "face detector (such as det_500m.onnx)"
        )
        raise ModelError(
            f"{source} holds no {missing}. A pack is a folder with a detector and a recogniser as .onnx "
            f"files; found: {', '.join(by_name) or 'none'}."
        )
    return Pack(source, detector, recogniser)


def is_on_machine(source: str) -> bool:
    """Whether loading a pack needs no download."""
    return source not in PACKS or all(download.locate(file) for file in PACKS[source].files)


def packs_on_machine() -> list[str]:
    """Named packs that need no download, then the folders in InsightFace's cache."""
    folders = [str(folder) for folder in download.foreign_folders() if any(folder.glob("*.onnx"))]
    return [name for name in PACKS if is_on_machine(name)] + folders
