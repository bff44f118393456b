"""A dataset as maskid understands it: photos with their people, and perhaps roles, masks and pairs."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from maskid.digests import sha256_of
from maskid.errors import InputError
from maskid.evaluation.layout import Finder, from_folders
from maskid.evaluation.records import BARE, Pair, Sample, Source
from maskid.evaluation.tables import (
    TABLE_SUFFIXES,
    Label,
    Reference,
    loose,
    read_labels,
    read_pairs,
    squeezed,
)
from maskid.media.folders import PHOTO_SUFFIXES, walk
from maskid.progress import Progress, counted, silent

MISSING = "The file is missing or cannot be opened."


@dataclass(frozen=True, eq=False)
class Dataset:
    """``tables`` are the pairs and label files that were read; ``notes`` say what was left out.

    A pairs file that cannot be used stops only the pairs protocol, with ``pairs_problem``.
    """

    source: Source
    samples: Sequence[Sample]
    pairs: Sequence[Pair] = ()
    tables: Sequence[str] = ()
    notes: Sequence[str] = ()
    pairs_problem: str = ""

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the photos' contents and labels. Wrapper folders and the files' order play no part."""
        facts = sorted((one.person, one.digest, one.role, one.mask) for one in self.samples)
        pairs = [(self.samples[a].digest, self.samples[b].digest, same) for a, b, same in self.pairs]
        return hashlib.sha256(json.dumps([facts, pairs]).encode()).hexdigest()

    @cached_property
    def protocols(self) -> list[str]:
        """Those that can run on it, the most suitable first."""
        roles, masks = {one.role for one in self.samples}, {one.mask for one in self.samples}
        fitting = {
            "pairs": bool(self.pairs or self.pairs_problem),
            "folders": "gallery" in roles,
            "real": BARE in masks and bool(masks - {BARE, ""}),
        }
        return list(dict.fromkeys([*filter(fitting.get, fitting), "split", "real", "open", "pairs"]))


def read_dataset(source: Source, progress: Progress = silent) -> Dataset:
    """Work out a folder's layout, read its tables, and hash its photos."""
    folder = Path(source.folder)
    files = walk(folder, PHOTO_SUFFIXES | TABLE_SUFFIXES)
    tables = sorted((file for file in files if file.suffix.lower() in TABLE_SUFFIXES), key=_preference)
    samples = from_folders(
        _relative([file for file in files if file.suffix.lower() in PHOTO_SUFFIXES], folder)
    )
    if not samples:
        raise InputError("The dataset holds no photos. Give it a folder of photos for each person.")
    notes: list[str] = []
    used = []
    named = [sample for sample in samples if sample.person]
    depth = min(sample.path.count("/") for sample in named or samples) + len(folder.parts) + 1
    tables = [table for table in tables if len(table.parts) <= depth][:20]
    pair_files = [Path(source.pairs)] if source.pairs else [file for file in tables if _lists_pairs(file)]
    for table in [Path(source.labels)] if source.labels else filter(_may_hold_labels, tables):
        surely_labels = bool(source.labels) or "label" in table.name.lower() or not named
        if labels := [] if table in pair_files else read_labels(table, needs_headings=not surely_labels):
            samples = _labelled(samples, labels, table.name, notes)
            used.append(table.name)
        elif source.labels:
            raise InputError(f"{table.name} lists no photos. Each row needs a photo's path and its person.")
    pairs: list[Pair] = []
    pairs_problem = ""
    try:
        if pair_files:
            samples, pairs = _paired(samples, pair_files[0])
            used.append(pair_files[0].name)
    except InputError as error:
        if source.pairs or not any(sample.person for sample in samples):
            raise
        notes.append(pairs_problem := str(error))
    if pair_files[1:]:
        notes.append(f"There are several pairs files; {pair_files[0].name} is used.")
    samples, pairs = _named_only(samples, pairs, notes)
    if source.distractors:
        samples += _distractors(Path(source.distractors), samples, notes)
    samples = [_hashed(folder, one) for one in counted(samples, len(samples), "Reading files", progress)]
    return Dataset(source, samples, pairs, used, notes, pairs_problem)


def _relative(files: Sequence[Path], folder: Path) -> list[str]:
    depth = len(folder.parts)
    return ["/".join(file.parts[depth:]) for file in files]


def _preference(table: Path) -> tuple[int, int, str]:
    return len(table.parts), len(table.name), table.name


def _lists_pairs(table: Path) -> bool:
    return "pair" in table.name.lower()


def _may_hold_labels(table: Path) -> bool:
    return not _lists_pairs(table) and (table.suffix.lower() != ".txt" or "label" in table.name.lower())


def _hashed(folder: Path, sample: Sample) -> Sample:
    try:
        return sample if sample.problem else sample._replace(digest=sha256_of(folder / sample.path)[:32])
    except OSError:
        return sample._replace(problem=MISSING)


def _absent(reference: Reference, person: str = "") -> Sample:
    if reference.number is None:
        return Sample(reference.text, person, problem=MISSING)
    return Sample(f"{reference.text}, photo {reference.number}", reference.text, problem=MISSING)


def _labelled(samples: list[Sample], labels: Sequence[Label], table: str, notes: list[str]) -> list[Sample]:
    """Labels override folders. A listed photo that is absent stays, to count as a failure."""
    finder, labelled, absent = Finder(samples), list(samples), []
    people: dict[int, str] = {}
    spellings: dict[str, str] = {}
    for label in labels:
        person = spellings.setdefault(loose(label.person), label.person)
        if (place := finder.find(label.photo)) is None:
            absent.append(_absent(label.photo, person)._replace(mask=label.mask, role=label.role))
            continue
        old = samples[place]
        if people.setdefault(place, person) != person:
            raise InputError(f"{table} gives {old.path} to both {people[place]} and {person}. Keep one row.")
        labelled[place] = old._replace(
            person=person or old.person, mask=label.mask or old.mask, role=label.role or old.role
        )
    if not people:
        notes.append(f"None of the photos in {table} is in the dataset (such as {absent[0].path}).")
        return samples
    if not any(people.values()):
        return labelled
    if unlisted := [one.path for place, one in enumerate(samples) if place not in people]:
        notes.append(f"Photos that {table} does not list keep their folders' names: {_some(unlisted)}.")
    return [one._replace(person=spellings.get(loose(one.person), one.person)) for one in labelled] + absent


def _paired(samples: list[Sample], table: Path) -> tuple[list[Sample], list[Pair]]:
    """The samples, with any that the file lists in vain, to count as failures; and its pairs."""
    finder, samples, pairs, present = Finder(samples), list(samples), [], len(samples)
    places: dict[Reference, int] = {}
    for left, right, said in read_pairs(table):
        for reference in (left, right):
            if reference not in places:
                place = finder.find(reference)
                if place is None:
                    place = len(samples)
                    folder = reference.text.replace("\\", "/").rpartition("/")[0]
                    samples.append(_absent(reference, folder)._replace(role="pair"))
                elif reference.number is not None and not samples[place].person:
                    samples[place] = samples[place]._replace(person=reference.text)
                places[reference] = place
        first, second = places[left], places[right]
        one, other = samples[first].person, samples[second].person
        if said is None and not (one and other):
            raise InputError(f"{table.name} needs a third column: 1 for the same person, 0 for two people.")
        same = one == other if max(first, second) < present else squeezed(one) == squeezed(other)
        pairs.append(Pair(first, second, same if said is None else said))
    if 2 * (len(samples) - present) > len(places):
        raise InputError(
            f"Most photos in {table.name} are not in the dataset, such as {samples[present].path}. "
            "Check that the two belong together."
        )
    return samples, pairs


def _named_only(
    samples: list[Sample], pairs: list[Pair], notes: list[str]
) -> tuple[list[Sample], list[Pair]]:
    """Leave out photos of nobody in particular. In a pair, such a photo stands for a person of its own."""
    paired = {place for pair in pairs for place in pair[:2]}
    kept = [place for place, one in enumerate(samples) if one.person or place in paired]
    named = [samples[place]._replace(person=samples[place].person or samples[place].path) for place in kept]
    if len({one.person for one in named}) < 2:
        raise InputError(
            "The dataset needs at least two people. Give each a folder of their photos, or add a CSV file "
            "with the columns path and person."
        )
    if stray := [one.path for place, one in enumerate(samples) if not one.person and place not in paired]:
        notes.append(f"Photos in no person's folder are left out: {_some(stray)}.")
    moved = {old: new for new, old in enumerate(kept)}
    return named, [Pair(moved[first], moved[second], same) for first, second, same in pairs]


def _distractors(folder: Path, samples: Sequence[Sample], notes: list[str]) -> list[Sample]:
    """People who only fill the gallery. Namesakes of the dataset's people are taken to be them."""
    taken = {squeezed(one.person) for one in samples}
    found = from_folders(_relative(walk(folder), folder))
    if not found:
        raise InputError(f"The distractors' folder {folder} holds no photos.")
    if shared := {one.person for one in found if squeezed(one.person) in taken}:
        notes.append(f"Distractors who are also in the dataset are left out: {_some(sorted(shared))}.")
    return [
        Sample((folder / one.path).as_posix(), one.person or one.path, role="distractor")
        for one in found
        if one.person not in shared
    ]


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:3]) + (f" and {len(items) - 3:,} more" if items[3:] else "")
