"""From descriptors to trials, through the same matchers that identify people."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maskid.evaluation.metrics import NEVER, held_out_thresholds, per_class
from maskid.evaluation.protocols import ENROLLED, FOLDS, SOUGHT
from maskid.evaluation.records import Pair, Sample, Trial
from maskid.matching.descriptors import Descriptor
from maskid.matching.index import Entry
from maskid.matching.matcher import Matcher
from maskid.matching.methods import DISTANCES
from maskid.progress import Progress, counted

DEPTH = 20
SWEPT_KS = (1, 3, 5, 6, 10)
_SHOWN_FROM = 30  # a person's photos among which the one to show is chosen

Descriptors = Sequence[Descriptor | None]


def score_pairs(matcher: Matcher, pairs: Sequence[Pair], descriptors: Descriptors) -> list[Trial]:
    """Each pair is decided at the threshold that is best on the other nine folds."""
    faces = ((descriptors[pair.first], descriptors[pair.second]) for pair in pairs)
    scores = [matcher.pair_score(one, other) if one and other else NEVER for one, other in faces]
    thresholds = held_out_thresholds(
        np.array([pair.same for pair in pairs]), np.array(scores), FOLDS
    ).tolist()
    trials = []
    for (first, second, same), score, threshold in zip(pairs, scores, thresholds, strict=True):
        known, accepted = None if score == NEVER else score, score >= threshold
        if same:
            trials.append(Trial(first, True, second, known, None, None, None, threshold, accepted))
        else:
            trials.append(Trial(first, False, None, None, second, known, None, threshold, accepted))
    return trials


class Search:
    """A run's own gallery, held in memory by an empty ``matcher``, and the probes to look for in it."""

    def __init__(self, matcher: Matcher, samples: Sequence[Sample], descriptors: Descriptors) -> None:
        self._matcher, self._samples, self._descriptors = matcher, samples, descriptors
        self._people = people_numbers(samples)
        self._photos: dict[int, list[Entry]] = defaultdict(list)
        for number, (sample, descriptor) in enumerate(zip(samples, descriptors, strict=True)):
            if sample.role in ENROLLED and descriptor:
                self._photos[self._people[number]].append(Entry(number, self._people[number], descriptor))
        matcher.add([entry for entries in self._photos.values() for entry in entries])

    def trials(self, rate: float | None, progress: Progress) -> list[Trial]:
        probes = [number for number, sample in enumerate(self._samples) if sample.role in SOUGHT]
        label = f"Searching with {self._matcher.method.name}"
        return [self._trial(number, rate) for number in counted(probes, len(probes), label, progress)]

    def _trial(self, number: int, rate: float | None) -> Trial:
        probe, person = self._descriptors[number], self._people[number]
        genuine = self._samples[number].role == "probe"
        if probe is None:
            return Trial(number, genuine, self._photos[person][0].photo if person in self._photos else None)
        match = self._matcher.match(probe, rate, DEPTH)
        rank = next((place for place, one in enumerate(match.ranked, 1) if one.person == person), None)
        rival = next((one for one in match.ranked if one.person != person), None)
        return Trial(
            number,
            genuine,
            self._nearest(person, probe),
            float(match.ranked[rank - 1].score) if rank else None,
            self._nearest(rival.person, probe) if rival else None,
            float(rival.score) if rival else None,
            rank,
            float(match.threshold),
            bool(match.named),
        )

    def _nearest(self, person: int, probe: Descriptor) -> int | None:
        entries = self._photos.get(person, [])[:_SHOWN_FROM]
        if len(entries) < 2:
            return entries[0].photo if entries else None
        return max(entries, key=lambda entry: self._matcher.pair_score(probe, entry.descriptor)).photo

    def sweep(self, progress: Progress) -> tuple[tuple[str, int, float], ...]:
        """The closed-set macro F1 at each distance and K."""
        probes = [number for number, sample in enumerate(self._samples) if sample.role == "probe"]
        truth, voting = np.array([self._people[number] for number in probes]), self._matcher.voting
        choices = [(distance, k) for distance in DISTANCES for k in sorted({*SWEPT_KS, voting.k})]
        points = []
        for distance, k in counted(choices, len(choices), "Sweeping K", progress):
            self._matcher.voting = replace(voting, distance=distance, k=k)
            faces = (self._descriptors[number] for number in probes)
            rankings = (self._matcher.match(face, None, 1).ranked if face else () for face in faces)
            predicted = np.array([ranked[0].person if ranked else -1 for ranked in rankings])
            points.append((distance, k, float(per_class(truth, predicted)[1][2].mean())))
        self._matcher.voting = voting
        return tuple(points)


def people_numbers(samples: Sequence[Sample]) -> list[int]:
    """Each sample's person as a number from 0."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(sample.person, len(numbers)) for sample in samples]
