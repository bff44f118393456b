"""The product's promises on real masks and real strangers, with people that nothing was fitted on."""

import pytest

from benchmarks import accuracy, learning
from benchmarks import research as datasets


@pytest.fixture(scope="module", params=["edgeface_xs", "edgeface_xxs"])
def bench(request, research):
    return accuracy.Bench(research / "models" / request.param)


def test_real_masks_are_recognised_from_one_bare_photo(research):
    bench = accuracy.Bench(datasets.pack_folder())
    first, named, misnamed, found, mask_right = (int(value) for _, value in accuracy.mfr2_rows(bench))
    assert first >= 165 and named >= 145 and misnamed <= 1
    assert found == 269 and mask_right >= 263


def test_strangers_are_rarely_named(bench):
    gallery = bench.gallery(accuracy.mfr2_split()[0])
    for dataset in ("lfw", "rmfrd"):
        strangers = [
            path for photos in datasets.people(dataset, datasets.REPORTING)[:500] for path in photos[:3]
        ]
        assert bench.named(gallery, strangers) <= 0.015


def test_strangers_of_the_gallerys_own_kind_are_rarely_named(bench):
    rates = [
        float(value.rstrip("%"))
        for label, value in accuracy.rmfrd_rows(bench, draws=30)
        if "strangers" in label
    ]
    assert len(rates) == 4 and max(rates) <= 3


def test_verdicts_reduce_errors_on_unseen_photos(research):
    before, after = learning.experiment(seed=0)
    assert after.errors < before.errors and after.strangers_named <= 0.03
