"""Eyebrow patches, their texture, and the vote."""

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from maskid.cli import main
from maskid.errors import InputError, ModelError
from maskid.faces.find import find_faces
from maskid.faces.landmarks import load_landmarker
from maskid.masks.synthesis import wear
from maskid.masks.templates import builtin_template
from maskid.matching.eyebrows import load_eyebrow_finder, predictor_path
from maskid.matching.texture import GRID, chi_squared, gabor_histograms, lbp_histograms, vote
from maskid.media.images import encode_jpeg

CELLS = 2 * GRID[0] * GRID[1]


@pytest.fixture(scope="module")
def portraits(pack, astronaut, group):
    return [face.portrait for photo in (astronaut, group) for face in find_faces(pack.detector, photo)]


@pytest.mark.parametrize(
    ("describe", "bins"),
    [
        (lbp_histograms, 26),
        (lambda patches: lbp_histograms(patches, 8, 1), 10),
        (lambda patches: gabor_histograms(patches, 1), 8),
        (gabor_histograms, 80 * 8),
    ],
)
def test_texture_knows_a_face_under_a_mask_and_in_dimmer_light(portraits, describe, bins):
    finder = load_eyebrow_finder()
    gallery = np.array([describe(finder.patches(portrait)) for portrait in portraits])
    masked = wear(portraits[0], load_landmarker().on_portrait(portraits[0]), builtin_template("Cloth, navy"))
    probe = describe(finder.patches((masked * 0.8).astype(np.uint8)))
    assert probe.shape == (CELLS * bins,)
    assert probe.sum() == pytest.approx(1, abs=1e-4)
    assert chi_squared(probe, gallery).argmin() == 0


def test_lbp_of_a_ramp_has_half_its_neighbours_brighter():
    ramp = np.tile(np.arange(40, dtype=np.uint8) * 6, (2, 24, 1))
    inner_cell = lbp_histograms(ramp, 8, 1).reshape(CELLS, 10)[GRID[1] + 1]
    assert inner_cell[3:6].sum() == pytest.approx(1 / CELLS)  # three brighter, and two level ones


def test_chi_squared_by_hand():
    photos = np.array([[0.5, 0.5, 0], [0, 0, 1], [1, 0, 0]])
    assert chi_squared(photos[0], photos) == pytest.approx([0, 1, (0.25 / 1.5 + 0.25 / 0.5) / 2])


@pytest.mark.parametrize(
    ("distances", "names", "expected"),
    [
        ([], [], []),
        ([0.9], ["Ada"], [("Ada", 100)]),
        ([0.5, 0.1, 0.2], ["Ada", "Bo", "Bo"], [("Bo", 100), ("Ada", 0)]),
        ([0.3, 0.3], ["Bo", "Ada"], [("Bo", 100), ("Ada", 0)]),
    ],
)
def test_votes(distances, names, expected):
    assert list(vote(np.array(distances), names).items()) == expected


def test_each_round_draws_one_photo_of_each_name():
    votes = vote(np.array([0.1, 0.9, 0.9, 0.9, 0.5]), ["Ada"] * 4 + ["Bo"], rounds=10_000)
    assert votes["Ada"] == pytest.approx(2500, abs=150)


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.floats(0, 1)), min_size=1, max_size=12), st.integers(1, 200)
)
def test_votes_add_up_and_ignore_the_order_of_a_persons_photos(photos, rounds):
    results = []
    for sign in (1, -1):
        names, distances = zip(*sorted(photos, key=lambda photo: (photo[0], sign * photo[1])), strict=True)
        results.append(vote(np.array(distances), names, rounds))
    assert results[0] == results[1]
    assert sum(results[0].values()) == rounds


def test_settings_out_of_range_are_explained():
    patches = np.zeros((2, 24, 40), np.uint8)
    for call in (
        lambda: lbp_histograms(patches, 0),
        lambda: gabor_histograms(patches, 7),
        lambda: vote([], [], 0),
    ):
        with pytest.raises(InputError, match=r"not \d"):
            call()


def test_a_trained_predictor_takes_over_and_finds_the_same_eyebrows(portraits, tmp_path):
    for number in range(24):
        turn = cv2.getRotationMatrix2D((88, 88), number - 12, 1 + number / 200)
        path = tmp_path / "faces" / f"person {number % 3}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_jpeg(cv2.warpAffine(portraits[0], turn, (176, 176))))
    before = load_eyebrow_finder()
    result = CliRunner().invoke(main, ["train-eyebrows", str(tmp_path / "faces")])
    assert result.exit_code == 0, result.output
    after = load_eyebrow_finder()
    assert (before.trained, after.trained) == (False, True)
    assert before.version != after.version
    assert np.abs(after.points(portraits[0]) - before.points(portraits[0])).mean() < 2


def test_too_few_photos_train_nothing(astronaut, tmp_path):
    (tmp_path / "one.jpg").write_bytes(encode_jpeg(astronaut))
    result = CliRunner().invoke(main, ["train-eyebrows", str(tmp_path)])
    assert result.exit_code != 0
    assert "at least 20 photos" in result.output
    assert not predictor_path().exists()


def test_a_damaged_predictor_is_named():
    predictor_path().parent.mkdir(parents=True)
    predictor_path().write_bytes(b"cut short")
    with pytest.raises(ModelError, match=r"eyebrows\.dat"):
        load_eyebrow_finder()
