"""Reads pairs files and label files, as people and spreadsheets save them."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from maskid.errors import InputError
from maskid.evaluation.records import BARE, MASKED
from maskid.media.folders import PHOTO_SUFFIXES
from maskid.names import name_key

TABLE_SUFFIXES = frozenset([".txt", ".csv", ".tsv"])
MAX_TABLE_BYTES = 256 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def _meanings(**words: str) -> dict[str, str]:
    return {word: meaning for meaning, listed in words.items() for word in listed.split()}


ROLES = _meanings(
    gallery="gallery galleries enrol enroll enrolled train training reference",
    probe="probe probes query queries test testing val validation",
    stranger="unknown unknowns stranger strangers impostors",
    distractor="distractor distractors",
)
MASK_WORDS = _meanings(
    bare="bare nomask unmasked withoutmask nonmasked", masked="mask masked withmask"
)  # fmt: skip
_TRUTHS = _meanings(
    yes="1 true yes y same match genuine", no="0 -1 false no n none different mismatch impostor"
)
_COLUMNS = _meanings(
    person="person name identity subject personid personname subjectid",
    label="label class id",
    mask="mask masked masktype hasmask ismasked",
    role="split set role side subset",
)
_NUMBER = re.compile(r"(\d{1,18})(?:[.,]0+)?")
_SPACED_PAIR = re.compile(r"(\D+) (\d+) (?:(\D+) )?(\d+)")


def loose(text: str) -> str:
    """What the spellings of one word share, whatever their case, width, underscores or closing full stop."""
    return name_key(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").rstrip(". "))


@lru_cache(maxsize=256)
def squeezed(text: str) -> str:
    """`loose`, without spaces and hyphens: the form in which typed words are looked up."""
    return re.sub(r"[\s-]+", "", loose(text))


class Reference(NamedTuple):
    """A photo as a table names it: by a path, or by a person and the number that ends its file's name."""

    text: str
    number: int | None = None


@dataclass(frozen=True)
class Label:
    photo: Reference
    person: str = ""
    mask: str = ""
    role: str = ""


def read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """The line number and the cells of each row that is neither blank nor a comment."""
    import charset_normalizer

    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path.name} is larger than {MAX_TABLE_BYTES // 2**20} MB. Split it.")
        text = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=1).best()
        if text is None:
            raise InputError(f"{path.name} is not a text file. Save it as CSV, in UTF-8.")
        lines = str(text).lstrip("\ufeff").splitlines()
        separator = max("\t;|,", key=lambda mark: sum(mark in line for line in lines[:200]))
        rows = []
        for number, line in enumerate(lines, start=1):
            mark = separator if separator in line else " "
            cells = next(csv.reader([line.strip(" ")], delimiter=mark, skipinitialspace=True), [])
            cells = [name_key(cell) for cell in cells]
            if any(cells) and not (cells[0].startswith("#") and not _is_path(cells[0])):
                rows.append((number, cells))
    except (OSError, csv.Error) as error:
        raise InputError(f"{path.name} cannot be read: {getattr(error, 'strerror', error)}.") from None
    return rows


def _is_path(cell: str) -> bool:
    return cell[cell.rfind(".") :].lower() in PHOTO_SUFFIXES


def _number(cell: str) -> int | None:
    return int(match[1]) if (match := _NUMBER.fullmatch(cell)) else None


def _unreadable(path: Path, line: int, cells: list[str], expected: str) -> InputError:
    return InputError(f"Line {line} of {path.name} reads {' '.join(cells)[:80]!r}, but should be {expected}.")


def read_pairs(path: Path) -> list[tuple[Reference, Reference, bool | None]]:
    """Each pair's photos, and whether they show one person if the file says so. Title lines are skipped."""
    pairs = []
    expected = "`name 1 2`, `name 1 other 2`, or two photos' paths"
    for line, cells in read_rows(path):
        if pair := _pair([cell for cell in cells if cell]):
            pairs.append(pair)
        elif pairs:
            raise _unreadable(path, line, cells, expected)
    if not pairs:
        raise InputError(f"{path.name} lists no pairs. Each line should be {expected}.")
    return pairs


def _pair(cells: list[str]) -> tuple[Reference, Reference, bool | None] | None:
    paths = [cell for cell in cells if _is_path(cell)]
    if len(paths) == 2:
        said = next((_TRUTHS[word] for word in map(loose, reversed(cells)) if word in _TRUTHS), None)
        return Reference(paths[0]), Reference(paths[1]), None if said is None else said == "yes"
    if spaced := _SPACED_PAIR.fullmatch(" ".join(cells)):  # names with spaces, or mixed separators
        cells = [cell for cell in spaced.groups() if cell]
    if len(cells) not in (3, 4) or (one := _number(cells[1])) is None or (two := _number(cells[-1])) is None:
        return None
    return Reference(cells[0], one), Reference(cells[2 if len(cells) == 4 else 0], two), None


def mask_named(word: str) -> str:
    """`BARE`, `MASKED` or the kind of mask that a label gives."""
    plain = {"yes": MASKED, "no": BARE}.get(_TRUTHS.get(loose(word), ""))
    return plain or MASK_WORDS.get(squeezed(word)) or loose(word)


def read_labels(path: Path, needs_headings: bool = False) -> list[Label]:
    """Rows of a path with its labels, or MFR2's rows of name, number and mask. Empty if there are none."""
    labels: list[Label] = []
    columns: dict[str, int] = {}
    rows = read_rows(path)
    by_path = any(_is_path(cell) for _, cells in rows[:50] for cell in cells)
    for line, cells in rows:
        if label := _path_label(cells, columns) if by_path else _numbered_label([*filter(None, cells)]):
            if needs_headings and not columns:
                break
            labels.append(label)
        elif labels:
            raise _unreadable(path, line, cells, "a photo's path and its person, or `name, number, mask`")
        else:
            headings = [_COLUMNS.get(squeezed(cell), "") for cell in cells]
            columns = {name: headings.index(name) for name in headings if name} or columns
    return labels


def _numbered_label(cells: list[str]) -> Label | None:
    if len(cells) < 3 or (number := _number(cells[-2])) is None or (_number(cells[-1]) or 0) > 1:
        return None
    return Label(Reference(" ".join(cells[:-2]), number), mask=mask_named(cells[-1]))


def _path_label(cells: list[str], columns: dict[str, int]) -> Label | None:
    photo = next(filter(_is_path, cells), None)
    if photo is None:
        return None
    given = {name: cells[place] for name, place in columns.items() if cells[place:] and cells[place] != photo}
    if not given:  # no headings: the person comes first, and the other cells speak for themselves
        others = [cell for cell in cells if cell and cell != photo]
        given = {"role" if squeezed(cell) in ROLES else "mask": cell for cell in others[1:]}
        given["label"] = others[0] if others else ""
    if squeezed(given.get("label", "")) in MASK_WORDS:
        given["mask"] = given.pop("label")
    person, role = given.get("person") or given.get("label", ""), given.get("role", "")
    if role and not role.isdigit() and squeezed(role) not in ROLES:  # a number is a fold
        raise InputError(f"The split of {photo} is {role!r}. Use gallery, probe, unknown or distractor.")
    return Label(Reference(photo), person, mask_named(given.get("mask", "")), ROLES.get(squeezed(role), ""))
