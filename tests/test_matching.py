"""The arithmetic of matching, on made-up vectors. `test_accuracy` covers it on real faces."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskid.arrays import unit
from maskid.errors import InputError, ModelError
from maskid.gallery import Gallery
from maskid.matching.calibration import Calibration, Spread, deviations_for, rate_for
from maskid.matching.descriptors import Descriptor
from maskid.matching.index import Entry
from maskid.matching.matcher import make_matcher
from maskid.matching.methods import METHODS, Voting
from maskid.matching.search import VectorSet

SPREAD = Spread(0, 128**-0.5)
CALIBRATION = Calibration(SPREAD, SPREAD, SPREAD)


def made_up(count, seed=0, likeness=0.0, length=128):
    """Unit vectors whose cosine with each other averages ``likeness``."""
    vectors = unit(np.random.default_rng(seed).normal(size=(count, length))) * np.sqrt(1 - likeness)
    return unit(vectors + np.sqrt(likeness / length)).astype(np.float32)


def matcher_of(vectors, method="default", people=None, brows=None, **voting):
    matcher = make_matcher(METHODS[method], CALIBRATION, Voting(**voting))
    people, brows = people or range(len(vectors)), brows or [None] * len(vectors)
    matcher.add(
        [Entry(n, people[n], Descriptor(False, one[None], brows[n])) for n, one in enumerate(vectors)]
    )
    return matcher


@given(rate=st.floats(1e-6, 0.2), size=st.integers(1, 10**7))
def test_thresholds_rise_with_size_and_invert(rate, size):
    assert deviations_for(rate, 2 * size) > deviations_for(rate, size) > deviations_for(2 * rate, size)
    assert rate_for(deviations_for(rate, size), size) == pytest.approx(rate)


@given(seed=st.integers(0, 99), people=st.integers(1, 30), masked=st.booleans())
def test_a_gallery_never_lowers_the_reference(seed, people, masked):
    adapted = SPREAD.adapted(
        np.random.default_rng(seed).normal(-0.1, 0.01, people * (people - 1)), people, masked
    )
    assert adapted.at_least(SPREAD) == adapted


@pytest.mark.parametrize("method", ["default", "arcface"])
@pytest.mark.parametrize(("size", "likeness"), [(1, 0), (20, 0), (2000, 0), (60, 0.3)])
def test_strangers_stay_within_the_rate(method, size, likeness):
    matcher = matcher_of(made_up(size, 0, likeness), method)
    assert (
        np.mean([matcher.match(Descriptor(False, one[None])).named for one in made_up(600, 1, likeness)])
        <= 0.015
    )


def test_a_small_group_of_look_alikes_does_not_attract_its_kind():
    matcher = matcher_of(np.vstack([made_up(1000), made_up(40, 1, 0.3)]))
    assert (
        np.mean([matcher.match(Descriptor(False, one[None])).named for one in made_up(500, 2, 0.3)]) <= 0.015
    )


def test_adding_one_at_a_time_equals_adding_at_once():
    vectors, people = made_up(12), [0, 1, 2] * 4
    stepwise = make_matcher(METHODS["default"], CALIBRATION)
    for photo, vector in enumerate(vectors):
        stepwise.add([Entry(photo, people[photo], Descriptor(False, vector[None]))])
    probe = Descriptor(False, vectors[:1])
    one, other = (
        [r.score for r in m.match(probe).ranked] for m in (stepwise, matcher_of(vectors, people=people))
    )
    assert one == pytest.approx(other, abs=1e-4) and len(one) == 3


def test_search_through_faiss_finds_the_exact_first_matches():
    vectors, exact, quick = made_up(20_000, length=512), VectorSet(), VectorSet(exact_limit=5000)
    for rows in np.array_split(np.arange(len(vectors)), 7):
        exact.put(rows, vectors[rows])
        quick.put(rows, vectors[rows])
    for row, probe in enumerate(unit(vectors[:50] + 2 * made_up(50, 1, length=512))):
        (found, *_), (score, *_) = quick.nearest(probe, 5)
        assert found == exact.nearest(probe, 5)[0][0] == row
        assert score == pytest.approx(vectors[row] @ probe, abs=1e-3)


@given(masked=st.booleans(), count=st.integers(1, 2), brows=st.booleans())
def test_a_descriptor_survives_storage(masked, count, brows):
    patches = np.arange(24, dtype=np.uint8).reshape(2, 3, 4) if brows else None
    read = Descriptor.from_bytes(Descriptor(masked, made_up(count), patches).to_bytes())
    assert read.masked == masked and np.array_equal(read.brows, patches)
    np.testing.assert_allclose(read.vectors, made_up(count), atol=2e-4)


@pytest.mark.parametrize("distance", ["inner", "cosine", "euclidean"])
@pytest.mark.parametrize(
    ("nearest", "band", "person"), [(0.2, "accept", 0), (0.5, "vote", 1), (0.8, "unknown", None)]
)
def test_the_papers_three_bands(astronaut, distance, nearest, band, person):
    """Person 0 has the nearest embedding, and person 1 the probe's very eyebrows."""
    cosines = np.array([1 - nearest, 0.95 - nearest])
    vectors = np.eye(128)[0] * cosines[:, None] + np.eye(128)[1:3] * np.sqrt(1 - cosines**2)[:, None]
    brows = [astronaut[top : top + 48, 190:230, 1].reshape(2, 24, 40) for top in (300, 70)]
    matcher = matcher_of(vectors.astype(np.float32), "cnn-lbp", brows=brows, distance=distance)
    probe = Descriptor(False, np.eye(128, dtype=np.float32)[:1], brows[1])
    match = matcher.match(probe, rate=None)
    assert (match.explanation.band, match.person) == (band, person)
    assert match.explanation.votes == ({1: 100, 0: 0} if band == "vote" else {})
    assert match.explanation.neighbours[0].distance == pytest.approx(
        (2 * nearest) ** 0.5 if distance == "euclidean" else nearest
    )
    assert matcher.match(probe, rate=1e-6).named == (band == "accept")


@pytest.mark.parametrize("method", [name for name in METHODS if name != "uln"])
def test_every_method_names_a_face_and_not_a_stranger(astronaut, sitters, method):
    gallery = Gallery(method=method)
    gallery.enroll("Eileen Collins", astronaut)
    assert gallery.identify(astronaut[:, ::-1])[0].name == "Eileen Collins"
    assert gallery.identify(sitters[0])[0].name is None


def test_bad_choices_are_explained(astronaut):
    with pytest.raises(InputError, match="Choose from default"):
        Gallery(method="best")
    with pytest.raises(InputError, match="Da is at most Dn"):
        Voting(da=0.8)
    with pytest.raises(ModelError, match="maskid train"):
        Gallery(method="uln").identify(astronaut)
