"""The output folder of a run, and the hidden folder in it that lets an interrupted run go on."""

import json
import pickle
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import torch

from maskid.errors import InputError, MaskidError
from maskid.media.folders import is_clutter

_WORK = ".checkpoint"


@contextmanager
def workspace(out: Path, settings: Mapping[str, object], restart: bool = False) -> Iterator[Path]:
    """The folder for a run's checkpoints. It holds faces, so it is deleted as soon as the run succeeds.

    What an earlier run left there is kept if its ``settings`` were the same. A finished pack is never
    replaced: a gallery may depend on it.
    """
    work, lock = out / _WORK, out / f"{_WORK}.lock"
    try:
        if not work.is_dir() and out.exists() and not all(is_clutter(path.name) for path in out.iterdir()):
            raise InputError(f"{out} is not empty. Choose a new folder, so that nothing is overwritten.")
        out.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(lock, timeout=0):
            _claim(work, json.dumps(settings), restart)
            try:
                yield work
            except MaskidError:
                if not any(work.glob("*.pt")):  # nothing to resume
                    shutil.rmtree(work)
                raise
            shutil.rmtree(work)
        lock.unlink(missing_ok=True)
    except filelock.Timeout:
        raise InputError(
            f"Another run is training into {out}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(f"Training cannot use {error.filename or out}: {error.strerror}.") from None


def save_whole(value: object, path: Path) -> None:
    """Save tensors and plain values so that ``path`` never holds half a file."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        torch.save(value, file)
    partial.replace(path)


def load_saved(path: Path) -> Any:
    """What `save_whole` saved, on the CPU."""
    try:
        return torch.load(path, "cpu", weights_only=True)
    except (RuntimeError, OSError, EOFError, pickle.UnpicklingError):
        raise InputError(f"The checkpoint {path} is damaged. Add --restart to begin again.") from None


def _claim(work: Path, settings: str, restart: bool) -> None:
    file = work / "settings.json"
    if not restart and file.exists() and file.read_text() == settings:
        return
    if not restart and any(work.glob("*.pt")):
        raise InputError(
            f"{work.parent} holds an unfinished run with another dataset, pack or options. "
            "Repeat its command to resume it, or add --restart to discard it."
        )
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(mode=0o700)
    file.write_text(settings)
