"""Who is enrolled, who is searched for, and who gets a synthetic mask.

Every random choice is a hash of the seed and a photo's content, so it is the same on any machine,
in any order of files.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice, zip_longest

import numpy as np

from maskid.errors import InputError
from maskid.evaluation.records import Pair, RunSettings, Sample
from maskid.masks.templates import BUILTIN_NAMES

ENROLLED, SOUGHT = ("gallery", "distractor"), ("probe", "stranger")
MADE_PAIRS = 3000  # of each kind, as in LFW
FOLDS = 10


@dataclass(frozen=True)
class Plan:
    """Samples with their roles, and the ``pairs`` among them if that is the protocol."""

    samples: Sequence[Sample]
    pairs: Sequence[Pair] = ()


def needs_masks(settings: RunSettings) -> bool:
    """Whether the plan depends on which photos show a real mask."""
    return settings.protocol in ("split", "real", "open")


def make_plan(samples: Sequence[Sample], pairs: Sequence[Pair], settings: RunSettings) -> Plan:
    if settings.protocol == "pairs":
        return _pairs_plan(samples, pairs or _made_pairs(samples, settings.seed), settings)
    samples = [one for one in samples if one.role != "pair"]  # absent, and named by the pairs file alone
    if settings.protocol == "folders":
        placed = [one._replace(role=one.role or "probe") for one in samples]
    else:
        placed = [one for one in samples if one.role in ("distractor", "stranger")]
        people = _by_person(
            (one for one in samples if one.role not in ("distractor", "stranger")), settings.seed
        )
        held_out = max(1, round(settings.stranger_share * len(people))) if settings.protocol == "open" else 0
        for place, photos in enumerate(people):
            divided = _divide(photos, settings)
            placed += divided if place >= held_out else _as_strangers(divided)
    return Plan(_checked(_limited(placed, settings), settings))


def _lot(seed: int, *words: str) -> int:
    return int.from_bytes(hashlib.sha256(ascii((seed, *words)).encode()).digest()[:8])


def _by_person(samples: Iterable[Sample], seed: int) -> list[list[Sample]]:
    """People in a seeded order, each with their photos in a seeded order. Copies of a file count once."""
    people: dict[str, dict[str, Sample]] = defaultdict(dict)
    for one in sorted(samples, key=lambda one: _lot(seed, one.digest or one.path)):
        people[one.person].setdefault(one.digest or one.path, one)
    return [list(people[name].values()) for name in sorted(people, key=lambda name: _lot(seed, name))]


def _in_mask(sample: Sample, seed: int) -> Sample:
    """With a synthetic mask, unless it has a real one."""
    if sample.masked:
        return sample
    template = BUILTIN_NAMES[_lot(seed, "mask", sample.digest) % len(BUILTIN_NAMES)]
    return sample._replace(template=template, mask=f"synthetic {template.partition(',')[0].lower()}")


def _divide(photos: list[Sample], settings: RunSettings) -> list[Sample]:
    """A person's gallery photos and probes. Real masks are probes, if anything else can be enrolled."""
    gallery, probes = [one for one in photos if not one.masked], [one for one in photos if one.masked]
    if settings.protocol == "open" and not gallery:
        gallery, probes = probes[:1], probes[1:]
    elif settings.protocol == "split" or (settings.protocol == "open" and not probes):
        count = min(max(1, round(settings.probe_share * len(gallery))), len(gallery) - 1)
        probes += [_in_mask(one, settings.seed) for one in gallery[:count]]
        gallery = gallery[count:]
    elif settings.protocol == "real":  # with no face and no label, it may well be masked: a failed probe
        probes += [one for one in gallery if not one.mask]
        gallery = [one for one in gallery if one.mask]
    return [one._replace(role="gallery") for one in gallery] + [one._replace(role="probe") for one in probes]


def _as_strangers(photos: list[Sample]) -> list[Sample]:
    probes = [one for one in photos if one.role == "probe"]
    return [one._replace(role="stranger") for one in probes or photos]


def _limited(samples: list[Sample], settings: RunSettings) -> list[Sample]:
    if settings.gallery_photos is None:
        return samples
    people = _by_person((one for one in samples if one.role in ENROLLED), settings.seed)
    enrolled = [one for photos in people for one in photos[: settings.gallery_photos]]
    return enrolled + [one for one in samples if one.role not in ENROLLED]


def _checked(samples: list[Sample], settings: RunSettings) -> list[Sample]:
    """Whoever is sought is a probe if enrolled and a stranger if not, whatever their folder's name."""
    enrolled = {one.person for one in samples if one.role in ENROLLED}
    samples = [
        one._replace(role="probe" if one.person in enrolled else "stranger") if one.role in SOUGHT else one
        for one in samples
    ]
    if not any(one.role == "probe" and (one.masked or settings.protocol != "real") for one in samples):
        needed = {
            "split": "someone with two or more photos, one of them bare. If all wear masks, use open",
            "real": "someone with both a bare photo and one in a real mask. For bare photos only, use split",
            "open": "more people with two or more photos",
            "folders": "gallery and probe folders with the same people in both",
        }
        raise InputError(f"The {settings.protocol} protocol needs {needed[str(settings.protocol)]}.")
    return sorted(samples, key=lambda one: (one.role, one.person, one.digest))


def _made_pairs(samples: Sequence[Sample], seed: int) -> list[Pair]:
    """As many pairs of two people as of one, spread evenly over the people, for a dataset that lists none."""
    places = {one: place for place, one in enumerate(samples)}
    people = [
        [places[one] for one in photos]
        for photos in _by_person((one for one in samples if one.role != "distractor"), seed)
    ]
    rounds = zip_longest(*(combinations(photos, 2) for photos in people))
    same = list(islice(filter(None, chain.from_iterable(rounds)), MADE_PAIRS))
    rng, different = np.random.default_rng(seed), {}
    for _ in range(20 * len(same) if people[1:] else 0):
        first, second = (int(rng.choice(people[who])) for who in rng.choice(len(people), 2, replace=False))
        different[frozenset((first, second))] = Pair(first, second, False)
        if len(different) == len(same):
            break
    pairs = [Pair(first, second, True) for first, second in same] + list(different.values())
    return [pairs[place] for place in rng.permutation(len(pairs))]


def _pairs_plan(samples: Sequence[Sample], pairs: Sequence[Pair], settings: RunSettings) -> Plan:
    if min(sum(pair.same for pair in pairs), sum(not pair.same for pair in pairs)) < 2:
        raise InputError("The pairs protocol needs at least two pairs of one person and two of two people.")
    places: dict[Sample, int] = {}

    def place(number: int, masked: bool) -> int:
        sample = _in_mask(samples[number], settings.seed) if masked else samples[number]
        return places.setdefault(sample._replace(role="pair"), len(places))

    both, one = settings.pair_masks == "both", settings.pair_masks != "neither"
    planned = [Pair(place(first, both), place(second, one), same) for first, second, same in pairs]
    return Plan(list(places), planned)
