"""From trials to figures with intervals, for all trials and by mask."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from maskid.arrays import Bools, Floats, Ints
from maskid.evaluation.metrics import NEVER, Roc, per_class, resampled
from maskid.evaluation.records import BARE, MASKED, Figure, Sample, Slice, Trial
from maskid.evaluation.scoring import people_numbers

FALSE_RATES = (0.1, 0.05, 0.01, 0.002, 0.001, 0.0001, 0.00001)
RANKS = (1, 5, 10, 20)
FEW_ERRORS = 10
"""A point of the ROC is marked if it allows fewer false accepts than this."""
FEWEST_ERRORS = 0.5
"""It is omitted if it allows fewer than this."""
_MAX_SLICES = 40
_UNKNOWN, _FAILED = -1, -2


def is_pairs(samples: Sequence[Sample]) -> bool:
    return samples[0].role == "pair"


def summarise(samples: Sequence[Sample], trials: Sequence[Trial], seed: int) -> dict[str, Slice]:
    groups: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        for name in _slices_of(trial, samples):
            groups[name].append(trial)
    names = sorted(groups, key=lambda name: (name.startswith("mask: "), -len(groups[name]), name))
    people = np.array(people_numbers(samples))
    whole = _measure(trials, people, is_pairs(samples), seed)
    return {"all": whole} | {
        name: whole
        if len(groups[name]) == len(trials)
        else _measure(groups[name], people, is_pairs(samples), seed)
        for name in names[:_MAX_SLICES]
    }


def _slices_of(trial: Trial, samples: Sequence[Sample]) -> set[str]:
    shown = [samples[trial.probe]]
    if is_pairs(samples) and trial.best is not None:
        shown.append(samples[trial.best])
    kinds = {f"mask: {one.mask}" for one in shown if one.masked and one.mask != MASKED}
    if not all(one.mask for one in shown):
        return {"no face or label", *kinds}
    states = ("both bare", "one masked", "both masked") if shown[1:] else (BARE, MASKED)
    return {states[sum(one.masked for one in shown)], *kinds}


def roc_trials(trials: Sequence[Trial], pairs: bool) -> tuple[Ints, Bools, Floats]:
    """What a ROC is drawn from: places among ``trials``, whether each is genuine, and its score.

    A search is a true accept only if the right person comes first. The false alarms are those of strangers
    or, where there are none, of each probe's best wrong candidate, as if its person were not enrolled.
    """
    rows = [
        (place, True, trial.own_score if pairs or trial.rank == 1 else None)
        for place, trial in enumerate(trials)
        if trial.genuine
    ]
    rivals = len(rows) == len(trials) and not pairs
    rows += [(place, False, one.rival_score) for place, one in enumerate(trials) if rivals or not one.genuine]
    places, genuine, scores = zip(*rows, strict=True)
    return np.array(places), np.array(genuine), np.array([NEVER if one is None else one for one in scores])


def _measure(trials: Sequence[Trial], people: Ints, pairs: bool, seed: int) -> Slice:
    first = people[[trial.probe for trial in trials]]
    second = people[[trial.probe if trial.best is None else trial.best for trial in trials]]
    drawn = np.unique(np.concatenate([first, second]) if pairs else first)
    one, other = np.searchsorted(drawn, first), np.searchsorted(drawn, second if pairs else first)
    decisions = _pair_decisions(trials) if pairs else _search_decisions(trials, first, second, drawn)
    curve, few = _curve(trials, pairs)

    def statistics(counts: Floats) -> dict[str, float]:
        weights = counts[one] * np.where(one == other, 1, counts[other])
        return decisions(weights, counts) | curve(weights)

    with np.errstate(invalid="ignore", divide="ignore"):
        values = statistics(np.ones(len(drawn)))
    lows, highs = resampled(lambda counts: list(statistics(counts).values()), len(drawn), seed).tolist()
    genuine, figures = np.array([trial.genuine for trial in trials]), {}
    for (name, value), low, high in zip(values.items(), lows, highs, strict=True):
        if value in (0, 1):  # every resample agrees, so take the exact binomial interval over people
            seen = len(set(first[~genuine if name == "strangers_named" else genuine])) or len(drawn)
            low, high = (0.025 ** (1 / seen), 1) if value else (0, 1 - 0.025 ** (1 / seen))
        if not np.isnan(value):
            figures[name] = Figure(value, min(low, value), max(high, value), name in few)
    return Slice(len(trials), figures)


def _share(hits: Floats, weights: Floats) -> float:
    return float(np.vecdot(hits, weights) / weights.sum())


def _curve(trials: Sequence[Trial], pairs: bool) -> tuple[Callable[[Floats], dict[str, float]], set[str]]:
    """The figures of the ROC as a function of the trials' weights, and the names of the thin ones."""
    places, genuine, scores = roc_trials(trials, pairs)
    if genuine.all() or not genuine.any():
        return lambda weights: {}, set()
    weigh, impostors = Roc.weigher(genuine, scores), int((~genuine).sum())
    prefix = "tar_at_far" if pairs else "identified_at_false_alarm"
    rates = {
        f"{prefix}_{rate:.5f}".rstrip("0"): rate for rate in FALSE_RATES if rate * impostors >= FEWEST_ERRORS
    }

    def figures(weights: Floats) -> dict[str, float]:
        roc = weigh(weights[places])
        if np.isnan(auc := roc.auc):
            return dict.fromkeys(["auc", "eer", *rates], np.nan)
        return {"auc": auc, "eer": roc.eer} | {name: roc.tar_at(rate) for name, rate in rates.items()}

    return figures, {name for name, rate in rates.items() if rate * impostors < FEW_ERRORS}


Decisions = Callable[[Floats, Floats], dict[str, float]]
"""Figures, given the weights of the trials and of the people."""


def _pair_decisions(trials: Sequence[Trial]) -> Decisions:
    """Precision, recall and F1 are means over "same" and "different". A pair with no face is always wrong."""
    cells = np.array([2 * trial.genuine + (trial.genuine == (trial.outcome == "right")) for trial in trials])

    def figures(weights: Floats, _: Floats) -> dict[str, float]:
        table = np.bincount(cells, weights, 4).reshape(2, 2)
        right, true, called = table.diagonal(), table.sum(1), table.sum(0)
        return {
            "accuracy": float(right.sum() / true.sum()),
            "precision": float((right / np.maximum(called, 1)).mean()),
            "recall": float((right / true).mean()),
            "f1": float((2 * right / (true + called)).mean()),
        }

    return figures


def _search_decisions(trials: Sequence[Trial], truth: Ints, best: Ints, drawn: Ints) -> Decisions:
    """Macro figures are means over the people sought, so a resample weighs each person's own figure."""
    genuine = np.array([trial.genuine for trial in trials])
    accepted = np.array([trial.accepted for trial in trials])
    found = np.array([trial.score is not None for trial in trials])
    ranks = np.array([trial.rank or np.inf for trial in trials])
    right = np.array([trial.outcome == "right" for trial in trials])
    best = np.where(found, best, _FAILED)
    answers = np.where(accepted | ~found, best, _UNKNOWN)
    macros = {"_with_unknown": per_class(np.where(genuine, truth, _UNKNOWN), answers)}
    if genuine.any():
        macros = {"": per_class(truth[genuine], best[genuine])} | macros
    everyone = np.ones(len(trials), bool)
    shares = {"accuracy": (ranks == 1, genuine), "accuracy_with_unknown": (right, everyone)}
    shares |= {f"rank_{rank}": (ranks <= rank, genuine) for rank in RANKS}
    shares |= {
        "named_right": (right, genuine),
        "named_wrong": (accepted & ~right, genuine),
        "strangers_named": (accepted, ~genuine),
    }

    def figures(weights: Floats, counts: Floats) -> dict[str, float]:
        values = {name: _share(hits, weights * among) for name, (hits, among) in shares.items()}
        for suffix, (classes, scores) in macros.items():
            times = np.where(classes == _UNKNOWN, 1, counts[np.searchsorted(drawn, classes)])
            names = (f"{name}{suffix}" for name in ("precision", "recall", "f1"))
            values |= {name: _share(row, times) for name, row in zip(names, scores, strict=True)}
        return values

    return figures
