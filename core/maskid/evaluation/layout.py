"""What a dataset's folders and file names say about its photos."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from maskid.errors import InputError
from maskid.evaluation.records import BARE, MASKED, Sample
from maskid.evaluation.tables import MASK_WORDS, ROLES, Reference, squeezed
from maskid.names import name_key

_LAST_NUMBER = re.compile(r"(\d{1,18})\D*$")
_NUMBERED = re.compile(r"[\s_.-]+\(?\d+\)?$")


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def from_folders(paths: Sequence[str]) -> list[Sample]:
    """A sample for each relative path. One that lies in no person's folder has an empty name."""
    parts = _unwrapped({path: path.split("/") for path in paths})
    tops = {top: squeezed(top) for top in {steps[0] for steps in parts.values() if len(steps) > 1}}
    roles = {top: ROLES[word] for top, word in tops.items() if word in ROLES}
    masks = {top: MASK_WORDS[word] for top, word in tops.items() if word in MASK_WORDS}
    if "gallery" not in roles.values() or len(roles) < 2:  # then `test` is somebody's name
        roles = {top: role for top, role in roles.items() if role in ("stranger", "distractor")}
    sets = {*roles, *masks}
    for top in sets:
        inside = _unwrapped({path: steps[1:] for path, steps in parts.items() if steps[0] == top}, keep=1)
        parts |= {path: [top, *steps] for path, steps in inside.items()}
    samples = []
    for path in paths:
        steps = parts.get(path, [path])
        top, folders = steps[0], steps[steps[0] in sets : -1]
        if folders:
            person = folders[0]
        elif roles.get(top) in ("stranger", "distractor"):
            person = f"{top}/{_stem(path)}"
        else:
            person = _NUMBERED.sub("", _stem(path)) if top in sets else ""
        mask = masks.get(top) or (MASK_WORDS.get(squeezed(folders[-1]), "") if folders[1:] else "")
        samples.append(Sample(path, name_key(person), role=roles.get(top, ""), mask=mask))
    return _with_named_masks(samples)


def _unwrapped(parts: dict[str, list[str]], keep: int = 0) -> dict[str, list[str]]:
    """Step into folders that have no sibling with photos, leaving at least ``keep`` levels of folders."""
    while len({steps[0] for steps in parts.values() if len(steps) > 1}) == 1:
        inner = {path: steps[1:] for path, steps in parts.items() if len(steps) > 1}
        if keep and min(map(len, parts.values())) <= keep + 1:
            break
        parts = inner
    return parts


def _with_named_masks(samples: list[Sample]) -> list[Sample]:
    """COMASK20 has ``nomask`` in the names of bare photos, and the others are masked."""
    bare = [bool(re.search("(no|un|without)[ _-]?mask", _stem(sample.path).lower())) for sample in samples]
    if len({sample.person for sample, named in zip(samples, bare, strict=True) if named}) * 2 < len(
        {sample.person for sample in samples if sample.role in ("", "gallery", "probe")}
    ):
        return samples
    return [
        sample._replace(mask=sample.mask or (BARE if named else "" if sample.role else MASKED))
        for sample, named in zip(samples, bare, strict=True)
    ]


class Finder:
    """Looks up the photos that a table refers to, whatever its letter case, slashes and wrapper folders."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples

    @cached_property
    def _numbered(self) -> dict[tuple[str, int], list[int]]:
        places = defaultdict(list)
        for place, sample in enumerate(self._samples):
            stem = _stem(sample.path)
            if number := _LAST_NUMBER.search(stem):
                places[squeezed(sample.person or _NUMBERED.sub("", stem)), int(number[1])].append(place)
        return places

    @cached_property
    def _endings(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, sample in enumerate(self._samples):
            for ending in _endings_of(sample.path):
                places[ending].append(place)
        return places

    def find(self, reference: Reference) -> int | None:
        """The photo's place among the samples, or None if it is not there."""
        if reference.number is not None:
            places = self._numbered.get((squeezed(reference.text), reference.number), [])
            exact = [place for place in places if self._samples[place].person == reference.text]
        else:
            endings = _endings_of(reference.text)
            places = next((self._endings[end] for end in endings if end in self._endings), [])
            if endings[1:] and not any(end in self._endings for end in endings[:-1]):
                # Only the file's name fits: it is another person's, unless the photos lie in one folder.
                places = [place for place in places if not self._samples[place].person]
            exact = [place for place in places if self._samples[place].path == reference.text]
        places = exact or places
        if len(places) > 1:
            one, other = (self._samples[place].path for place in places[:2])
            named = f"{reference.text} {'' if reference.number is None else reference.number}".strip()
            raise InputError(f"{named} could be {one} or {other}. List photos by their whole paths.")
        return places[0] if places else None


def _endings_of(path: str) -> list[str]:
    """A path, then what is left as each leading folder is dropped."""
    steps = [step.strip() for step in name_key(path).casefold().replace("\\", "/").split("/")]
    steps = [step for step in steps if step not in ("", ".")]
    return ["/".join(steps[start:]) for start in range(len(steps))]
