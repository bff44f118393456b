"""Metrics on arrays. They know nothing of faces. A score is accepted if it is at least the threshold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_curve

from maskid.arrays import Bools, Floats, Ints

NEVER = -1e9
"""The score of a trial that no threshold accepts, such as one with no face."""
RESAMPLES = 400


@dataclass(frozen=True, eq=False)
class Roc:
    """The false and true accept rates (n,) at falling ``thresholds``, from infinity down to `NEVER` or so."""

    far: Floats
    tar: Floats
    thresholds: Floats

    @classmethod
    def of(cls, genuine: Bools, scores: Floats) -> "Roc":
        """Both kinds of trial must be present."""
        far, tar, thresholds = roc_curve(genuine, scores, drop_intermediate=False)
        return cls._made(far, tar, thresholds)

    @classmethod
    def _made(cls, far: Floats, tar: Floats, thresholds: Floats) -> "Roc":
        if thresholds[-1] == NEVER:  # failures stay failures at the lowest threshold
            tar = np.append(tar[:-1], tar[-2])
        return cls(np.append(far, 1.0), np.append(tar, tar[-1]), np.append(thresholds, -np.inf))

    def reweigher(self, genuine: Bools, scores: Floats) -> Callable[[Floats], "Roc"]:
        """From a weight for each of this curve's trials to their curve, without sorting them again."""
        thresholds = self.thresholds[:-1]
        cells = 2 * np.searchsorted(-thresholds, -scores) + genuine

        def reweigh(weights: Floats) -> Roc:
            false, true = np.bincount(cells, weights, 2 * len(thresholds)).reshape(-1, 2).T.cumsum(1)
            return self._made(false / false[-1], true / true[-1], thresholds)

        return reweigh

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.tar, self.far))

    @property
    def eer(self) -> float:
        """Where the straight line between two neighbouring points has equal error rates."""
        return float(np.interp(0, self.far - (1 - self.tar), self.far))

    def tar_at(self, far: float) -> float:
        """The highest true accept rate whose false accept rate is at most ``far``."""
        return float(self.tar[np.searchsorted(self.far, far * (1 + 1e-9), "right") - 1])


def best_threshold(genuine: Bools, scores: Floats) -> float:
    """The most accurate threshold, halfway between two scores. Of several, the strictest."""
    if genuine.all() or not genuine.any():
        return float(scores.min() if genuine.any() else scores.max(initial=0) + 1) if len(scores) else 1.0
    far, tar, thresholds = roc_curve(genuine, scores, drop_intermediate=False)
    best = int(np.argmax(np.rint(tar * genuine.sum() - far * (~genuine).sum())))
    padded = np.concatenate([[thresholds[1] + 1e-6], thresholds[1:], thresholds[-1:]])
    return float(padded[best : best + 2].mean())


def held_out_thresholds(genuine: Bools, scores: Floats, folds: int) -> Floats:
    """For each trial, the best threshold on the other folds. Folds are consecutive trials, as LFW's."""
    fold = np.arange(len(scores)) * folds // len(scores)
    others = [(fold != number) & (scores > NEVER) for number in range(folds)]
    return np.array([best_threshold(genuine[rest], scores[rest]) for rest in others])[fold]


def per_class(truth: Ints, predicted: Ints) -> tuple[Ints, Floats]:
    """The classes that occur in ``truth`` (c,), and the precision, recall and F1 of each (3, c)."""
    classes = np.unique(truth)
    return classes, np.array(
        precision_recall_fscore_support(truth, predicted, labels=classes, zero_division=0)[:3]
    )


def resampled(statistic: Callable[[Floats], list[float]], people: int, seed: int) -> Floats:
    """The 95% intervals (2, n) of n statistics, given how often each of ``people`` is drawn with replacement.

    People are drawn rather than trials, since one person's trials succeed or fail together.
    """
    rng = np.random.default_rng(seed)
    with np.errstate(invalid="ignore", divide="ignore"):  # a draw may lack one kind of trial
        draws = (np.bincount(rng.integers(people, size=people), minlength=people) for _ in range(RESAMPLES))
        values = np.array([statistic(counts.astype(float)) for counts in draws])
    columns = (column[~np.isnan(column)] for column in values.T)
    return np.array([np.quantile(column, [0.025, 0.975]) if len(column) else [0, 1] for column in columns]).T
