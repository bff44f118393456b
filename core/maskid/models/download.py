"""Model files: found on this machine, or downloaded, checked and renamed into place."""

import bz2
import importlib.util
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from maskid import config
from maskid.digests import sha256_of
from maskid.errors import ModelError
from maskid.models.catalogue import ModelFile
from maskid.progress import Progress, silent

_TIMEOUTS = (4, 60)  # seconds to connect, and to wait for more bytes


def foreign_folders() -> Iterator[Path]:
    """Where other programs keep models: InsightFace's cache and ``face_recognition_models``."""
    yield from sorted(path for path in (Path.home() / ".insightface" / "models").glob("*") if path.is_dir())
    package = importlib.util.find_spec("face_recognition_models")
    if package and package.origin:
        yield Path(package.origin).parent / "models"


def locate(file: ModelFile) -> Path | None:
    """The file's path if it is on this machine already."""
    paths = (folder / file.name for folder in (config.models_dir(), *foreign_folders()))
    return next((path for path in paths if path.is_file()), None)


def obtain(file: ModelFile, progress: Progress = silent) -> Path:
    """The file's path, after downloading it if need be."""
    if found := locate(file):
        return found
    target = config.models_dir() / file.name
    try:
        fetch(file, target, progress)
    except ModelError as error:
        raise ModelError(
            f"{file.name} is not in {target.parent}, and {error} Try again with a network, or download "
            f"{file.url} elsewhere, unpack it if need be, and put {file.name} in that folder."
        ) from None
    return target


def fetch(file: ModelFile, target: Path, progress: Progress = silent) -> None:
    """Download ``file`` to ``target``, which appears only when it is whole and has the right hash."""
    import requests

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".download-") as scratch:
            body, unpacked = Path(scratch, "body"), Path(scratch, "unpacked")
            with requests.get(file.url, stream=True, timeout=_TIMEOUTS) as response, body.open("wb") as out:
                response.raise_for_status()
                total = int(response.headers.get("Content-Length", 0))
                for chunk in response.iter_content(2**20):
                    out.write(chunk)
                    progress(f"Downloading {file.name}", out.tell(), max(total, out.tell()))
            with _open_inner(body, file) as inner, unpacked.open("wb") as out:
                shutil.copyfileobj(inner, out)
                out.flush()
                os.fsync(out.fileno())
            if sha256_of(unpacked) != file.sha256:
                raise ModelError("the download does not have the expected hash.")
            unpacked.replace(target)
    except requests.HTTPError as error:
        raise ModelError(f"the download was refused ({error}).") from None
    except requests.RequestException:
        raise ModelError("the download failed: there is no connection, or it broke off.") from None
    except (OSError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(f"the download could not be saved ({error}).") from None


def _open_inner(body: Path, file: ModelFile) -> IO[bytes] | bz2.BZ2File:
    if file.url.endswith(".bz2"):
        return bz2.open(body)
    if not file.url.endswith(".zip"):
        return body.open("rb")
    with zipfile.ZipFile(body) as archive:
        for name in archive.namelist():
            if PurePosixPath(name).name == file.name:
                return archive.open(name)
    raise ModelError("the downloaded archive does not hold it.")
