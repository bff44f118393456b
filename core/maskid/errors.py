"""Errors whose messages are written for users."""


class MaskidError(Exception):
    """Something a user can put right. The message names the cause and, where there is one, the fix."""


class InputError(MaskidError):
    """A photo, video, archive, name or setting that cannot be used."""


class ModelError(MaskidError):
    """A model file is missing, damaged or of the wrong kind."""


class StoreError(MaskidError):
    """The store cannot be opened or written."""


def require(*rules: tuple[object, str]) -> None:
    """Raise `InputError` with the wording of the first (condition, wording) that does not hold."""
    for holds, rule in rules:
        if not holds:
            raise InputError(f"{rule}.")


def missing_library(error: ImportError) -> str:
    """Advice for a failed import. OpenCV's fails on a Linux without a desktop's libraries."""
    for library, package in (("libGL", "libgl1"), ("libxcb", "libgl1"), ("libg", "libglib2.0-0")):
        if library in str(error):
            return (
                f"OpenCV needs a system library. Install the package {package} (`apt-get install {package}`)."
            )
    return f"A library cannot be loaded ({error}). Run `pip install -r requirements.txt` in maskid's folder."
