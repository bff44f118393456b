"""Carries out one run. All that it has computed is in the cache within seconds, so it can always resume."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from maskid.errors import InputError, MaskidError
from maskid.evaluation import protocols
from maskid.evaluation.dataset import Dataset
from maskid.evaluation.describing import NO_FACE, Described, Pipeline
from maskid.evaluation.records import BARE, MASKED, Result, RunSettings, Sample
from maskid.evaluation.scoring import Descriptors, Search, score_pairs
from maskid.evaluation.summary import summarise
from maskid.faces.landmarks import load_landmarker
from maskid.matching.calibration import Calibration
from maskid.matching.descriptors import Describer, Descriptor
from maskid.matching.matcher import Matcher, make_matcher
from maskid.matching.methods import METHODS
from maskid.matching.reference import reference_calibration
from maskid.models.pack import Pack
from maskid.parallel import map_photos
from maskid.progress import Progress, counted
from maskid.store import runs
from maskid.store.database import Database

SAVE_EVERY = 2.0
"""Seconds between saves, which is also how soon a cancellation is noticed."""
_KEYS_AT_ONCE = 50_000  # keeps each transaction short


class Cancelled(MaskidError):
    """The run was stopped, and can be resumed."""


class Job:
    def __init__(
        self, db: Database, run: int, folder: Path, pack: Pack, settings: RunSettings, progress: Progress
    ) -> None:
        self._db, self._run, self._settings, self._progress = db, run, settings, progress
        self._pipeline = Pipeline(folder, pack, settings.aligned, settings.seed)
        self._describers = {name: METHODS[name].describer(pack, progress) for name in settings.methods}
        self._known: dict[str, Described] = {}
        self._unsaved: list[Described] = []
        self._saved_at = time.monotonic()
        self._stage = ("", 0.0)
        self._finished = False

    def carry_out(self, dataset: Dataset) -> None:
        settings, samples = self._settings, list(dataset.samples)
        if protocols.needs_masks(settings):
            places = [place for place, one in enumerate(samples) if not one.mask and one.role != "distractor"]
            seen = self._observed([samples[place] for place in places], "Looking at faces")
            for place, one in zip(places, seen, strict=True):
                samples[place] = samples[place]._replace(mask=one.mask)
        plan = protocols.make_plan(samples, dataset.pairs, settings)
        samples = self._observed(plan.samples, "Describing faces")
        if all(one.problem for one in samples if one.role not in protocols.SOUGHT):
            hint = " If the photos are aligned crops, say so." if samples[0].problem == NO_FACE else ""
            raise InputError(f"No photo could be used. {samples[0].path}: {samples[0].problem}{hint}")
        trials, results = {}, {}
        for method in settings.methods:
            rows = self._rows(samples, method)
            descriptors, matcher, start = _descriptors(rows), self._matcher(method), time.perf_counter()
            if plan.pairs:
                trials[method] = score_pairs(matcher, plan.pairs, descriptors)
            else:
                trials[method] = Search(matcher, samples, descriptors).trials(
                    settings.rate_for(method), self._tell
                )
            matching = (time.perf_counter() - start) / len(trials[method])
            results[method] = Result(
                summarise(samples, trials[method], settings.seed),
                _milliseconds(rows) | {"matching": 1000 * matching},
                self._describers[method].vector_space,
                _calibration(samples, descriptors),
            ).to_json()
        runs.finish(self._db, self._run, samples, trials, results)

    def sweep(self, samples: Sequence[Sample], method: str) -> tuple[tuple[str, int, float], ...]:
        """The K sweep of a finished run, from the cache."""
        self._finished = True
        samples = self._observed(
            [one for one in samples if one.path], "Describing faces"
        )  # less the forgotten
        descriptors = _descriptors(self._rows(samples, method))
        return Search(self._matcher(method), samples, descriptors).sweep(self._progress)

    def _matcher(self, method: str) -> Matcher:
        calibration = reference_calibration(self._describers[method])
        return make_matcher(METHODS[method], calibration, self._settings.voting)

    def _rows(self, samples: Sequence[Sample], method: str) -> list[Described]:
        space = self._describers[method].space
        return [
            self._known.get(self._pipeline.key(one, space)) or Described("", "", None, one.problem)
            for one in samples
        ]

    def _recall(self, samples: Sequence[Sample]) -> dict[str, tuple[Sample, str]]:
        """Load what the cache has. Returns the other keys, each with its sample and space."""
        spaces = {describer.space for describer in self._describers.values()}
        wanted = {
            self._pipeline.key(one, space): (one, space) for one in samples if one.digest for space in spaces
        }
        keys = [key for key in wanted if key not in self._known]
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            rows = runs.use_cache(self._db, self._run, keys[start : start + _KEYS_AT_ONCE])
            self._known |= {row[0]: Described(*row) for row in rows}
        return {key: wanted[key] for key in keys if key not in self._known}

    def _observed(self, samples: Sequence[Sample], label: str) -> list[Sample]:
        """Describe the samples. Returns them with their problems and, if unlabelled, the masks detected."""
        by_space = {describer.space: describer for describer in self._describers.values()}
        tasks: dict[Sample, list[Describer]] = {}
        for sample, space in self._recall(samples).values():
            tasks.setdefault(sample, []).append(by_space[space])
        if any(sample.template for sample in tasks):
            load_landmarker(self._tell)
        try:
            for rows in counted(map_photos(self._pipeline, tasks.items()), len(tasks), label, self._tell):
                self._known |= {row.key: row for row in rows}
                self._unsaved += rows
        finally:
            self._save()
        observed = []
        for sample, row in zip(samples, self._rows(samples, self._settings.methods[0]), strict=True):
            if row.descriptor is None:
                observed.append(sample._replace(problem=row.remark))
            else:
                mask = sample.mask or (MASKED if Descriptor.from_bytes(row.descriptor).masked else BARE)
                observed.append(sample._replace(mask=mask, note=row.remark))
        return observed

    def _save(self) -> None:
        rows, self._unsaved = self._unsaved, []
        if rows:
            runs.add_to_cache(self._db, list(rows))

    def _tell(self, label: str, done: int, total: int) -> None:
        """Report progress; and now and then save, and see whether the run has been cancelled."""
        self._progress(label, done, total)
        now = time.monotonic()
        if label != self._stage[0]:
            self._stage = label, now
        if now - self._saved_at >= SAVE_EVERY:
            left = (now - self._stage[1]) / (done - 1) * (total - done) if done > 1 else None
            with self._db.transaction():
                self._save()
                wanted = runs.report(self._db, self._run, label, done, total, left)
            self._saved_at = time.monotonic()
            if not wanted and not self._finished:
                raise Cancelled(f"Run {self._run} was cancelled.")


def _descriptors(rows: Sequence[Described]) -> Descriptors:
    return [Descriptor.from_bytes(row.descriptor) if row.descriptor else None for row in rows]


def _milliseconds(rows: Sequence[Described]) -> dict[str, float]:
    stages = {
        stage: [getattr(row, stage) for row in rows if getattr(row, stage)] for stage in Described._fields[4:]
    }
    return {stage: 1000 * sum(times) / len(times) for stage, times in stages.items() if times}


def _calibration(samples: Sequence[Sample], descriptors: Descriptors) -> str | None:
    people = [one.person for one, descriptor in zip(samples, descriptors, strict=True) if descriptor]
    with suppress(InputError):  # too few people
        return Calibration.fit([one for one in descriptors if one], people).to_json()
    return None
