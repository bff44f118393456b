"""The files that matter in a folder, without the clutter that operating systems add."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path, PurePath

from maskid.errors import InputError

_PHOTOS = ".jpg .jpeg .jpe .jfif .png .webp .avif .heic .heif .hif .tif .tiff .bmp .gif .pgm .ppm .jp2"
_VIDEOS = ".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .mts .wmv .3gp .flv .ogv .y4m"
PHOTO_SUFFIXES, VIDEO_SUFFIXES = frozenset(_PHOTOS.split()), frozenset(_VIDEOS.split())
MEDIA_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES
MAX_FILES = 10_000_000

_CLUTTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "icon\r"}


def is_clutter(path: PurePath | str) -> bool:
    """Whether a relative path is, or lies inside, something hidden or made by the system."""
    return any(part.startswith(".") or part.lower() in _CLUTTER for part in PurePath(path).parts)


def walk(folder: Path, suffixes: Collection[str] | None = PHOTO_SUFFIXES) -> list[Path]:
    """Every file under ``folder`` with one of ``suffixes`` in any letter case (None for all), sorted.

    Linked folders are followed, unless they lead back into themselves.
    """
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}.")
    files = []
    for path in _descend(folder, frozenset()):
        if suffixes is None or path.suffix.lower() in suffixes:
            files.append(path)
        if len(files) > MAX_FILES:
            raise InputError(f"{folder} holds more than {MAX_FILES:,} files. Split it.")
    return files


def _descend(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be read: {error.strerror}.") from None
    above |= {folder.resolve()}
    for entry in entries:
        path = folder / entry.name
        if is_clutter(entry.name):
            continue
        if not entry.is_dir():
            yield path
        elif not (entry.is_symlink() and path.resolve() in above):
            yield from _descend(path, above)


def unwrap(folder: Path) -> Path:
    """Step into wrapper folders: those that are alone in their parent and hold mostly folders."""
    while True:
        inside = _contents(folder)
        if len(inside) != 1 or not inside[0].is_dir():
            return folder
        deeper = _contents(inside[0])
        if 2 * sum(path.is_dir() for path in deeper) <= len(deeper):
            return folder
        folder = inside[0]


def _contents(folder: Path) -> list[Path]:
    return [
        path
        for path in folder.iterdir()
        if not is_clutter(path.name) and (path.is_dir() or path.suffix.lower() in MEDIA_SUFFIXES)
    ]


def person_files(folder: Path, suffixes: Collection[str] = PHOTO_SUFFIXES) -> list[tuple[str | None, Path]]:
    """Each file with the name of the person folder it lies in, or None for a file outside them all."""
    files = walk(folder, suffixes)
    root = unwrap(folder)
    return [(None if path.parent == root else path.relative_to(root).parts[0], path) for path in files]
