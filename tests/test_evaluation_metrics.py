"""Metrics against examples worked out on paper, against scikit-learn, and against brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score, roc_curve

from maskid.evaluation.metrics import NEVER, Roc, best_threshold, held_out_thresholds
from maskid.evaluation.mistakes import NO_FACE, STRANGERS, UNKNOWN, Class, confusion, worst_errors
from maskid.evaluation.plots import confusion_matrix
from maskid.evaluation.records import Sample, Trial
from maskid.evaluation.summary import summarise

scored = st.lists(st.tuples(st.booleans(), st.integers(0, 9), st.integers(1, 3)), max_size=30).map(
    lambda rows: [np.array(column) for column in zip((True, 5, 1), (False, 4, 1), *rows, strict=True)]
)


def roc(genuine, impostor):
    return Roc.of(np.array([True] * len(genuine) + [False] * len(impostor)), np.array(genuine + impostor))


def values(part):
    return {name: figure.value for name, figure in part.figures.items()}


def test_worked_roc():
    curve = roc([0.9, 0.8, 0.6, 0.3], [0.7, 0.4, 0.2, 0.1])
    assert curve.auc == 13 / 16  # 4 + 4 + 3 + 2 of the 16 couples are in order
    assert curve.eer == 0.25
    assert [curve.tar_at(far) for far in (0, 0.24, 0.25, 0.5, 1)] == [0.5, 0.5, 0.75, 1, 1]


def test_ties_are_accepted_together():
    curve = roc([0.5, 0.5], [0.5, 0.5])
    assert (curve.auc, curve.eer, curve.tar_at(0.9)) == (0.5, 0.5, 0)


def test_no_threshold_accepts_a_failure():
    curve = roc([0.9, NEVER], [0.1, NEVER])
    assert (curve.tar_at(1), curve.auc, curve.eer) == (0.5, 0.5, 0.5)


@given(scored, st.floats(0, 1))
def test_roc_agrees_with_scikit_learn_and_brute_force(columns, far):
    genuine, scores, weights = columns
    curve = Roc.of(genuine, scores)
    allowed = [t for t in range(11) if (scores[~genuine] >= t).mean() <= far * (1 + 1e-9)]
    assert curve.tar_at(far) == pytest.approx((scores[genuine] >= min(allowed)).mean())
    assert curve.auc == pytest.approx(roc_auc_score(genuine, scores))
    points = roc_curve(genuine, scores, drop_intermediate=False)
    np.testing.assert_allclose([curve.far[:-1], curve.tar[:-1], curve.thresholds[:-1]], points)
    weighted = Roc.weigher(genuine, scores)(weights)
    assert weighted.auc == pytest.approx(roc_auc_score(genuine, scores, sample_weight=weights))
    assert weighted.eer == pytest.approx(Roc.of(genuine.repeat(weights), scores.repeat(weights)).eer)


@given(scored)
def test_best_threshold_is_the_most_accurate(columns):
    genuine, scores, _ = columns
    best = max(((scores >= t) == genuine).sum() for t in range(11))
    assert ((scores >= best_threshold(genuine, scores)) == genuine).sum() == best


def test_a_fold_has_no_say_in_its_own_threshold():
    genuine = np.array([True, False, True, False])
    assert held_out_thresholds(genuine, np.array([0.9, 0.7, 0.4, 0.2]), 2) == pytest.approx(
        [0.3, 0.3, 0.8, 0.8]
    )


SAMPLES = [
    *(Sample(name, name, role="gallery", mask="bare") for name in "ABC"),
    *(Sample(f"{name}{n}", name, role="probe", mask="cloth") for n, name in enumerate("AAB")),
    Sample("B3", "B", role="probe", problem="No face"),
    *(Sample(name, name, role="stranger", mask="bare") for name in "XY"),
]
TRIALS = [
    Trial(3, True, 0, 0.9, 1, 0.2, 1, 0.5, True),  # A, named
    Trial(4, True, 0, 0.55, 1, 0.6, 2, 0.5, True),  # A, taken for B
    Trial(5, True, 1, 0.4, 2, 0.1, 1, 0.5, False),  # B, first but not named
    Trial(6, True, 1),  # B, no face
    Trial(7, False, None, None, 0, 0.7, None, 0.5, True),  # a stranger, taken for A
    Trial(8, False, None, None, 2, 0.3, None, 0.5, False),
]


def test_worked_search():
    slices = summarise(SAMPLES, TRIALS, 0)
    expected = {
        "precision": (1 + 1 / 2) / 2,
        "recall": 1 / 2,
        "f1": (2 / 3 + 1 / 2) / 2,
        "f1_with_unknown": (1 / 2 + 0 + 1 / 2) / 3,  # A, B and Unknown
        "accuracy_with_unknown": 2 / 6,
        "rank_1": 2 / 4,
        "rank_5": 3 / 4,
        "named_right": 1 / 4,
        "named_wrong": 1 / 4,
        "strangers_named": 1 / 2,
        "auc": 3 / 8,
    }
    assert {name: values(slices["all"])[name] for name in expected} == pytest.approx(expected)
    assert {name: part.trials for name, part in slices.items()} == {
        "all": 6, "masked": 3, "bare": 2, "no face or label": 1, "mask: cloth": 3
    }  # fmt: skip
    assert [trial.probe for trial in worst_errors(TRIALS)] == [7, 4, 5, 6]
    cells = {cell: len(inside) for cell, inside in confusion(SAMPLES, TRIALS).cells.items()}
    a, b = Class("A"), Class("B")
    assert cells == dict.fromkeys(
        [(a, a), (a, b), (b, UNKNOWN), (b, NO_FACE), (STRANGERS, a), (STRANGERS, UNKNOWN)], 1
    )


def pairs_of(people, right):
    """10 pairs of each person and 10 with the next one; ``right(person, n)`` says which succeed."""
    samples = [Sample(str(person), str(person), role="pair", mask="bare") for person in range(people)]
    trials = []
    for person in range(people):
        for n in range(10):
            trials.append(Trial(person, True, person, float(right(person, n)), accepted=right(person, n)))
            trials.append(Trial(person, False, rival=(person + 1) % people, rival_score=0.5))
    return samples, trials


def test_pairs_figures_and_thin_points():
    samples, trials = pairs_of(40, lambda person, n: n > 0)
    figures = summarise(samples, trials, 0)["all"].figures
    truth, called = [one.genuine for one in trials], [one.accepted for one in trials]
    assert figures["accuracy"].value == 0.95
    assert figures["f1"].value == pytest.approx(f1_score(truth, called, average="macro"))
    thin = {name: figure.few for name, figure in figures.items() if name.startswith("tar")}
    assert thin == {
        "tar_at_far_0.1": False,
        "tar_at_far_0.05": False,
        "tar_at_far_0.01": True,
        "tar_at_far_0.002": True,
    }


def test_intervals_resample_people_not_trials():
    def interval(right):
        figure = summarise(*pairs_of(40, right), 0)["all"].figures["tar_at_far_0.1"]
        return figure.low, figure.value, figure.high

    assert interval(lambda person, n: n > 0) == pytest.approx((0.9, 0.9, 0.9))
    # The same share of errors in 4 of 40 people: the binomial's 95% range is 1 to 8 people.
    assert interval(lambda person, n: person >= 4) == pytest.approx((0.8, 0.9, 0.975), abs=0.03)
    assert interval(lambda person, n: True) == pytest.approx((0.912, 1, 1), abs=0.001)


def test_confusion_of_a_thousand_people_shows_the_most_confused_as_text():
    names = [f"<a href='x'>{number}</a>" for number in range(1000)]
    samples = [Sample(name, name, role="gallery") for name in names]
    trials = [Trial(n, True, n, 0.9, rank=1, accepted=True) for n in range(1000)]
    trials += [Trial(n, True, n, 0.1, 5, 0.9, 2, 0.5, True) for n in (700, 900, 900)]
    table = confusion(samples, trials)
    assert [row.name for row in table.rows[:2]] == [names[900], names[700]]
    assert (len(table.rows), table.rows_left_out, Class(names[5]) in table.columns) == (20, 980, True)
    figure = confusion_matrix("default", table).figure
    assert "<" not in "".join([*figure.layout.xaxis.ticktext, *figure.data[1].hovertext])
