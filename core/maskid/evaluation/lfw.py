"""Downloads Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, 2007)."""

import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from maskid.errors import InputError, ModelError
from maskid.evaluation.uploads import Uploads
from maskid.models.catalogue import ModelFile
from maskid.models.download import fetch
from maskid.progress import Progress, silent


def lfw_files() -> tuple[ModelFile, ModelFile]:
    """The pairs and the photos, at the addresses and hashes that scikit-learn keeps."""
    from sklearn.datasets import _lfw

    pairs = next(file for file in _lfw.TARGETS if file.filename == "pairs.txt")
    first, second = (ModelFile(file.filename, file.checksum, file.url) for file in (pairs, _lfw.ARCHIVE))
    return first, second


def download_lfw(uploads: Uploads, progress: Progress = silent) -> Path:
    """The folder of a new upload that holds LFW and its pairs."""
    pairs, photos = lfw_files()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for file in (pairs, photos):
                fetch(file, Path(scratch, file.name), progress)
        except ModelError as error:
            raise InputError(
                f"LFW cannot be fetched: {error} Try again with a network, or upload it as a zip."
            ) from None

        def files() -> Iterator[tuple[str, IO[bytes]]]:
            with (
                Path(scratch, pairs.name).open("rb") as listed,
                tarfile.open(Path(scratch, photos.name)) as tar,
            ):
                yield pairs.name, listed
                for member in tar:
                    if member.isfile() and (content := tar.extractfile(member)):
                        yield member.name, content

        return uploads.add_files(files())
