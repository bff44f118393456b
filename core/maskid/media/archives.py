"""Zips and uploaded folders, written out inside one folder and never beyond it."""

import contextlib
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from maskid import config
from maskid.errors import InputError
from maskid.media.folders import is_clutter

MAX_UNPACKED_BYTES, MAX_DEMO_BYTES = 16 * 2**30, 100 * 2**20
MAX_ENTRIES = 1_000_000
_LISTING_BYTES_EACH = 256
_UTF8_FLAG = 0x800


@contextlib.contextmanager
def unpacked(source: Path | IO[bytes] | list[tuple[str, IO[bytes]]]) -> Iterator[Path]:
    """A private folder, gone after the block, that holds a zip's files or these (relative path, content)."""
    with tempfile.TemporaryDirectory(prefix="maskid-") as scratch:
        if isinstance(source, list):
            write_files(source, Path(scratch))
        else:
            extract_zip(source, Path(scratch), MAX_DEMO_BYTES if config.is_demo() else MAX_UNPACKED_BYTES)
        yield Path(scratch)


def extract_zip(source: Path | IO[bytes], target: Path, max_bytes: int = MAX_UNPACKED_BYTES) -> None:
    """Unpack a zip into ``target``, leaving out system clutter."""
    try:
        with source.open("rb") if isinstance(source, Path) else contextlib.nullcontext(source) as file:
            _check_count(file)
        with zipfile.ZipFile(source) as archive:
            entries = archive.infolist()
            if sum(entry.file_size for entry in entries) > max_bytes:
                raise InputError(f"The zip unpacks to more than {max_bytes // 2**20:,} MB. Split it.")
            write_files(((_entry_name(entry), archive.open(entry)) for entry in entries), target)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OSError) as error:
        raise InputError(f"The zip is damaged or incomplete ({error}). Make it again.") from None
    except RuntimeError:
        raise InputError("The zip has a password or an unusual compression. Make a plain one.") from None


def _check_count(file: IO[bytes]) -> None:
    """By the zip's last record, since `zipfile` spends a kilobyte on each entry before it can be asked."""
    if record := zipfile._EndRecData(file):  # type: ignore[attr-defined]
        count, listing_bytes = record[4:6]
        if count > MAX_ENTRIES or listing_bytes > MAX_ENTRIES * _LISTING_BYTES_EACH:
            raise InputError(f"The zip holds more than {MAX_ENTRIES:,} files. Split it.")


def _entry_name(entry: zipfile.ZipInfo) -> str:
    if not entry.flag_bits & _UTF8_FLAG:  # macOS writes UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def write_files(files: Iterable[tuple[str, IO[bytes]]], target: Path) -> None:
    """Write each (relative path, content) under ``target``. A path that would escape is refused."""
    for name, content in files:
        slashed = name.replace("\\", "/")
        path = PurePosixPath(slashed)
        if path.is_absolute() or ".." in path.parts or PureWindowsPath(name).drive or "\0" in name:
            raise InputError(f"The entry {name!r} points outside its folder. Make the archive again.")
        if slashed.endswith("/") or not path.parts or is_clutter(path):
            continue
        try:
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            with (target / path).open("wb") as file:
                shutil.copyfileobj(content, file)
        except OSError as error:
            raise InputError(f"{name} cannot be unpacked: {error.strerror or error}.") from None
