"""A run's errors, and those that differ between two runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from maskid.evaluation.records import Sample, Trial
from maskid.evaluation.runs import Findings


class Class(NamedTuple):
    """A row or column of the confusion matrix. ``special`` ones are not people, whatever their names."""

    name: str
    special: bool = False


STRANGERS, UNKNOWN, NO_FACE = Class("(strangers)", True), Class("(Unknown)", True), Class("(no face)", True)
SAME, DIFFERENT = Class("Same person", True), Class("Two people", True)
_SEVERITY = ("wrong person", "missed", "no face")


def cell_of(trial: Trial, samples: Sequence[Sample], closed: bool = False) -> tuple[Class, Class]:
    """The truth and the answer. If ``closed``, an enrolled person's probe takes its best name."""
    if samples[trial.probe].role == "pair":
        truth, answer = SAME if trial.genuine else DIFFERENT, SAME if trial.accepted else DIFFERENT
    else:
        truth = Class(samples[trial.probe].person) if trial.genuine else STRANGERS
        named = trial.accepted or (closed and trial.genuine)
        answer = Class(samples[trial.best].person) if named and trial.best is not None else UNKNOWN
    return truth, NO_FACE if trial.score is None else answer


@dataclass(frozen=True)
class Confusion:
    """The trials in each cell, and the ``rows`` and ``columns`` worth showing, most confused first."""

    cells: dict[tuple[Class, Class], list[Trial]]
    rows: list[Class]
    columns: list[Class]
    rows_left_out: int


def is_right(truth: Class, answer: Class) -> bool:
    return truth == answer or (truth, answer) == (STRANGERS, UNKNOWN)


def confusion(
    samples: Sequence[Sample], trials: Sequence[Trial], closed: bool = False, size: int = 20
) -> Confusion:
    cells = defaultdict(list)
    for trial in trials:
        cells[cell_of(trial, samples, closed)].append(trial)
    errors: dict[Class, list[int]] = defaultdict(lambda: [0, 0])  # wrong names, then other errors
    for (truth, answer), inside in cells.items():
        errors[truth][answer.special] -= 0 if is_right(truth, answer) else len(inside)
    rows = sorted(errors, key=lambda truth: (errors[truth], truth))[:size]
    given = sorted((cell for cell in cells if cell[0] in rows), key=lambda cell: (-len(cells[cell]), cell))
    others = list(dict.fromkeys(answer for _, answer in given if answer not in rows))
    columns = [row for row in rows if row != STRANGERS] + [one for one in others if not one.special][:size]
    return Confusion(
        dict(cells), rows, columns + sorted(one for one in others if one.special), len(errors) - len(rows)
    )


def worst_errors(trials: Sequence[Trial]) -> list[Trial]:
    """Wrong names, most confident first; then misses, furthest from the threshold first; then no face."""

    def badness(trial: Trial) -> tuple[int, float]:
        margin = (trial.score or 0) - (trial.threshold or 0)
        return _SEVERITY.index(trial.outcome), -margin if trial.accepted else margin

    return sorted((trial for trial in trials if trial.outcome != "right"), key=badness)


@dataclass(frozen=True)
class Difference:
    """Of the trials that both had, those that the second ``fixed`` and ``broke``, as (first's, second's)."""

    shared: int
    fixed: list[tuple[Trial, Trial]]
    broke: list[tuple[Trial, Trial]]


def compare(first: Findings, first_method: str, second: Findings, second_method: str) -> Difference:
    """Trials are the same if their photos' contents are, with or without a synthetic mask."""
    one, other = _by_content(first, first_method), _by_content(second, second_method)
    both = [(one[key], other[key]) for key in one if key in other]
    changed = [(old, new) for old, new in both if (old.outcome == "right") != (new.outcome == "right")]
    fixed = [(old, new) for old, new in changed if new.outcome == "right"]
    return Difference(len(both), fixed, [(old, new) for old, new in changed if old.outcome == "right"])


def _by_content(found: Findings, method: str) -> dict[tuple[object, ...], Trial]:
    keyed: dict[tuple[object, ...], Trial] = {}
    repeats: dict[tuple[str, ...], int] = defaultdict(int)
    for trial in found.trials[method]:
        shown = [found.samples[trial.probe], *([found.samples[trial.best or 0]] if found.pairs else [])]
        contents = tuple(one.digest or one.path for one in shown)
        repeats[contents] += 1
        if all(contents):
            keyed[contents, repeats[contents]] = trial
    return keyed
