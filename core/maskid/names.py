"""People's names: one spelling for each, whatever keyboard or file system it came from."""

import unicodedata

from maskid.errors import InputError

MAX_NAME_LENGTH = 255


def name_key(name: str) -> str:
    """The form in which names are compared: composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def check_name(name: str) -> str:
    """Return ``name`` without outer spaces, or raise `InputError` if it cannot be anyone's."""
    name = name.strip()
    if not name:
        raise InputError("A name cannot be empty.")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"A name can have at most {MAX_NAME_LENGTH} characters; this one has {len(name)}.")
    if any(unicodedata.category(letter) in {"Cc", "Cs"} for letter in name_key(name)):
        raise InputError(f"The name {name!r} holds a character that cannot be shown. Retype it.")
    return name
