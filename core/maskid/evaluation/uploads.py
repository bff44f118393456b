"""Datasets that were uploaded or unpacked. Each has a private folder, which goes with its last run."""

import shutil
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from maskid.errors import InputError, StoreError
from maskid.media.archives import extract_zip, write_files

MAX_ZIP_BYTES = 2 * 2**30
_ABANDONED_AFTER = 24 * 3600


class Uploads:
    def __init__(self, data: Path) -> None:
        self.folder = data / "datasets"

    def add_zip(self, archive: Path | IO[bytes]) -> Path:
        if (archive.stat().st_size if isinstance(archive, Path) else archive.seek(0, 2)) > MAX_ZIP_BYTES:
            raise InputError("The zip is larger than 2 GB. Unpack it on the server and evaluate that folder.")
        with self._filling() as folder:
            extract_zip(archive, folder)
        return folder

    def add_files(self, files: Iterable[tuple[str, IO[bytes]]]) -> Path:
        """From (relative path, content) pairs."""
        with self._filling() as folder:
            write_files(files, folder)
        return folder

    @contextmanager
    def _filling(self) -> Iterator[Path]:
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            folder = Path(tempfile.mkdtemp(dir=self.folder, prefix="upload-"))
        except OSError as error:
            raise StoreError(f"Nothing can be written to {self.folder}: {error.strerror}.") from None
        try:
            yield folder
            for path in folder.rglob("*"):
                path.chmod(0o700 if path.is_dir() else 0o600)
        except BaseException:
            self.remove(folder)
            raise

    def holds(self, folder: str | Path) -> bool:
        return Path(folder).parent == self.folder and Path(folder).name.startswith("upload-")

    def remove(self, folder: str | Path) -> None:
        """Delete an upload. Any other folder is left alone."""
        if self.holds(folder):
            shutil.rmtree(folder, ignore_errors=True)

    def remove_abandoned(self, in_use: Collection[str]) -> None:
        """Delete uploads that no run has taken up within a day."""
        for folder in self.folder.glob("upload-*"):
            if str(folder) not in in_use and time.time() - folder.stat().st_mtime > _ABANDONED_AFTER:
                self.remove(folder)
