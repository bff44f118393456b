"""Metrics on arrays. They know nothing of faces. A score is accepted if it is at least the threshold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from maskid.arrays import Bools, Floats, Ints

NEVER = -1e9
"""The score of a trial that no threshold accepts, such as one with no face."""
RESAMPLES = 400


@dataclass(frozen=True, eq=False)
class Roc:
    """The false and true accept rates (n,) at falling ``thresholds``: +inf, each score, and -inf."""

    far: Floats
    tar: Floats
    thresholds: Floats

    @classmethod
    def of(cls, genuine: Bools, scores: Floats) -> "Roc":
        """Both kinds of trial must be present."""
        return cls.weigher(genuine, scores)(np.ones(len(scores)))

    @classmethod
    def weigher(cls, genuine: Bools, scores: Floats) -> Callable[[Floats], "Roc"]:
        """From a weight for each trial to their curve.

        scikit-learn's ``roc_curve`` gives the same points, but would sort the trials for every resample.
        """
        rising, places = np.unique(scores, return_inverse=True)
        thresholds = np.concatenate([[np.inf], rising[::-1], [-np.inf]])
        cells = 2 * (len(rising) - places) + genuine

        def weigh(weights: Floats) -> Roc:
            false, true = np.bincount(cells, weights, 2 * len(thresholds)).reshape(-1, 2).T.cumsum(1)
            tar = true / true[-1]
            if rising[0] == NEVER:  # failures stay failures at the lowest thresholds
                tar[-2:] = tar[-3]
            return cls(false / false[-1], tar, thresholds)

        return weigh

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
    roc = Roc.of(genuine, scores)
    best = int(np.argmax(np.rint(roc.tar * genuine.sum() - roc.far * (~genuine).sum())))
    return float(np.clip(roc.thresholds[best : best + 2], scores.min(), scores.max() + 1e-6).mean())


def held_out_thresholds(genuine: Bools, scores: Floats, folds: int) -> Floats:
    """For each trial, the best threshold on the other folds. Folds are consecutive trials, as LFW's."""
    fold = np.arange(len(scores)) * folds // len(scores)
    others = [(fold != number) & (scores > NEVER) for number in range(folds)]
    return np.array([best_threshold(genuine[rest], scores[rest]) for rest in others])[fold]


def per_class(truth: Ints, predicted: Ints) -> tuple[Ints, Floats]:
    """The classes that occur in ``truth`` (c,), and the precision, recall and F1 of each (3, c)."""
    from sklearn.metrics import precision_recall_fscore_support  # over a second, which pairs are spared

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
