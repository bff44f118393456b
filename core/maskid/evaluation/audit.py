"""What was understood of a dataset, and what is wrong with it, before anything is run."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from maskid.errors import InputError
from maskid.evaluation.dataset import Dataset
from maskid.evaluation.protocols import ENROLLED, SOUGHT
from maskid.evaluation.records import BARE, Sample
from maskid.media.images import read_rgb
from maskid.models.recognisers import CROP
from maskid.parallel import map_ordered
from maskid.progress import Progress, counted, silent


@dataclass(frozen=True)
class Flaw:
    """One kind of fault, with a line for each case."""

    title: str
    cases: Sequence[str]


@dataclass(frozen=True)
class Audit:
    """``aligned`` says that every photo has the size of an aligned crop."""

    counts: dict[str, int]
    flaws: Sequence[Flaw]
    aligned: bool


def audit(dataset: Dataset, decode: bool = True, progress: Progress = silent) -> Audit:
    """Without ``decode`` the photos are not opened, and a damaged one shows only in the run."""
    samples, folder = dataset.samples, Path(dataset.source.folder)

    def size_or_problem(sample: Sample) -> tuple[int, ...] | str:
        try:
            return sample.problem or (read_rgb(folder / sample.path).shape[:2] if decode else ())
        except InputError as error:
            return str(error)

    opened = (map_ordered if decode else map)(size_or_problem, samples)
    sizes = list(counted(opened, len(samples), "Opening photos", progress))
    unreadable = [
        f"{one.path}: {size}" for one, size in zip(samples, sizes, strict=True) if isinstance(size, str)
    ]
    photos = Counter(one.person for one in samples if one.role not in ("distractor", "stranger"))
    cases = {
        "Files that cannot be read, which count as failures": unreadable,
        "People with one photo": []
        if dataset.pairs
        else [name for name, count in photos.items() if count == 1],
        **_repeats(dataset),
    }
    flaws = [Flaw(title, found) for title, found in cases.items() if found]
    return Audit(
        _counts(dataset), flaws, {size for size in sizes if not isinstance(size, str)} == {(CROP, CROP)}
    )


def _counts(dataset: Dataset) -> dict[str, int]:
    samples = dataset.samples
    roles = Counter(one.role for one in samples)
    counts = {
        "people": len({one.person for one in samples}),
        "photos": len(samples),
        "labelled bare": sum(one.mask == BARE for one in samples),
        "labelled masked": sum(one.masked for one in samples),
        "pairs of one person": sum(pair.same for pair in dataset.pairs),
        "pairs of two people": sum(not pair.same for pair in dataset.pairs),
        "gallery photos": roles["gallery"],
        "probes": roles["probe"],
        "photos of strangers": roles["stranger"],
        "distractors": roles["distractor"],
    }
    return {name: count for name, count in counts.items() if count}


def _repeats(dataset: Dataset) -> dict[str, list[str]]:
    copies = defaultdict(list)
    for sample in dataset.samples:
        copies[sample.digest].append(sample)
    copies.pop("", None)
    two_names, both_sides, twice = [], [], []
    for group in (group for group in copies.values() if group[1:]):
        line, roles = " = ".join(one.path for one in group[:5]), {one.role for one in group}
        renamed, leaked = len({one.person for one in group}) > 1, roles & {*ENROLLED} and roles & {*SOUGHT}
        two_names += [line] * renamed
        both_sides += [line] * bool(leaked)
        twice += [line] * (not renamed and not leaked)
    for first, second, _ in dataset.pairs:
        one, other = dataset.samples[first], dataset.samples[second]
        if one.digest and one.digest == other.digest:
            both_sides.append(f"{one.path} = {other.path}")
    return {
        "The same photo under two names": two_names,
        "The same photo on both sides, which flatters the results": both_sides,
        "The same photo twice for one person; a split uses it once": twice,
    }
