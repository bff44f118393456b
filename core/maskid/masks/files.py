"""Masks photo files: one, a folder mirrored into another, or a folder into a zip."""

import io
import os
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import cv2
import PIL.Image

from maskid.arrays import Image
from maskid.errors import InputError
from maskid.faces.landmarks import Landmarker, load_landmarker
from maskid.masks.photos import Outfit, mask_photo
from maskid.media.folders import PHOTO_SUFFIXES, walk
from maskid.media.images import read_rgb
from maskid.models.pack import Pack
from maskid.parallel import map_photos
from maskid.progress import Progress, counted, silent

LOSSY_SUFFIXES = (".jpg", ".jpeg")
WRITTEN_SUFFIXES = (".png", *LOSSY_SUFFIXES, ".webp", ".tif", ".tiff", ".bmp")


@dataclass(frozen=True)
class Job:
    """One photo: its file, its `name` in reports and for seeding, and where its masked copy goes."""

    source: Path
    name: str
    target: Path


@dataclass(frozen=True)
class Note:
    """Something that was not masked: a whole photo if `skipped`, otherwise one face in a written photo."""

    name: str
    message: str
    skipped: bool


@dataclass(frozen=True)
class Report:
    photos: int
    written: int
    notes: tuple[Note, ...]


def encode_photo(rgb: Image, suffix: str = ".png") -> bytes:
    """A file with one of WRITTEN_SUFFIXES. All but JPEG keep every pixel; none has metadata."""
    if suffix == ".png":  # twice as fast as Pillow's encoder
        return cv2.imencode(suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()
    file, kind = io.BytesIO(), PIL.Image.registered_extensions()[suffix]
    try:
        PIL.Image.fromarray(rgb).save(
            file, kind, **({"quality": 98, "subsampling": 0} if kind == "JPEG" else {"lossless": True})
        )
    except (OSError, ValueError) as error:
        raise InputError(f"The photo cannot be saved as {suffix} ({error}). Use .png.") from None
    return file.getvalue()


def plan(source: Path, target: Path, suffix: str = ".png") -> list[Job]:
    """What masking a photo or a folder into `target` would write. Refuses to write over an original."""
    if source.is_dir():
        if target.is_file():
            raise InputError(f"{target} is a file. A folder's masked photos need a folder.")
        inside = target.resolve()
        if inside == source.resolve():
            raise InputError("The masked photos would mix with the originals. Choose another folder.")
        photos = walk(source)
        if inside.is_relative_to(source.resolve()):  # an earlier run's results are not originals
            photos = [path for path in photos if not path.resolve().is_relative_to(inside)]
        jobs = _mirrored(source, photos, target, suffix)
    elif not source.exists():
        raise InputError(f"There is no photo or folder at {source}.")
    elif target.is_dir() or not target.suffix:
        jobs = _mirrored(source.parent, [source], target, suffix)
    elif target.suffix.lower() in WRITTEN_SUFFIXES:
        jobs = [Job(source, source.name, target)]
    else:
        raise InputError(f"Cannot write {target.suffix} files. Use one of {', '.join(WRITTEN_SUFFIXES)}.")
    originals = {_identity(job.source) for job in jobs} - {None}
    for job in jobs:
        if _identity(job.target) in originals:
            raise InputError(f"{job.target} is an original and would be overwritten. Choose another target.")
    return jobs


def _identity(path: Path) -> tuple[int, int] | None:
    """What two names of one file share, through links and letter case alike."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _mirrored(root: Path, photos: Sequence[Path], target: Path, suffix: str) -> list[Job]:
    """Same folders and stems. Of a.jpg and a.png, the second becomes a.png.png, so that neither is lost."""
    if not photos:
        raise InputError(f"No photos were found. These kinds are read: {', '.join(sorted(PHOTO_SUFFIXES))}.")
    jobs, taken = [], set()
    for path in photos:
        relative = path.relative_to(root)
        stem = relative.with_suffix("").as_posix()
        while stem.casefold() in taken:
            stem += relative.suffix
        taken.add(stem.casefold())
        jobs.append(Job(path, relative.as_posix(), target / (stem + suffix)))
    return jobs


def mask_files(pack: Pack, jobs: Sequence[Job], outfit: Outfit, progress: Progress = silent) -> Report:
    """Carry out a `plan`. A photo whose subject cannot be masked is reported and not written."""
    return _run(pack, jobs, outfit, _write_file, progress)


def mask_to_zip(
    pack: Pack, folder: Path, file: IO[bytes], outfit: Outfit, progress: Progress = silent
) -> Report:
    """Write a folder's masked photos as PNGs into a zip, with what was left out listed in not-masked.txt."""
    jobs = _mirrored(folder, walk(folder), Path(), ".png")
    with zipfile.ZipFile(file, "w") as archive:
        report = _run(
            pack, jobs, outfit, lambda path, data: archive.writestr(path.as_posix(), data), progress
        )
        if report.notes:
            archive.writestr(
                "not-masked.txt", "".join(f"{note.name}: {note.message}\n" for note in report.notes)
            )
    return report


def _run(
    pack: Pack, jobs: Sequence[Job], outfit: Outfit, write: Callable[[Path, bytes], None], progress: Progress
) -> Report:
    results = map_photos(partial(_mask_one, pack, load_landmarker(progress), outfit), jobs)
    written, notes = 0, []
    for job, (data, messages) in zip(jobs, counted(results, len(jobs), "Masking", progress), strict=True):
        notes += [Note(job.name, message, skipped=data is None) for message in messages]
        if data is not None:
            write(job.target, data)
            written += 1
    return Report(len(jobs), written, tuple(notes))


def _mask_one(
    pack: Pack, landmarker: Landmarker, outfit: Outfit, job: Job
) -> tuple[bytes | None, tuple[str, ...]]:
    try:
        masked = mask_photo(pack, landmarker, read_rgb(job.source), outfit, job.name)
        return encode_photo(masked.rgb, job.target.suffix.lower()), masked.warnings
    except InputError as error:
        return None, (str(error),)


def _write_file(path: Path, data: bytes) -> None:
    """The file appears whole or not at all."""
    unfinished = path.with_name(f".maskid-{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(data)
        unfinished.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another target.") from None
