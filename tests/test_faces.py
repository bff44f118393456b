import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import SimilarityTransform

from maskid.faces import align
from maskid.faces.find import find_faces, overlaps
from maskid.faces.quality import quality_warnings
from maskid.media.images import resize


def likeness(pack, one, other):
    first, second = pack.recogniser.embed([one.crop, other.crop])
    return first @ second


@pytest.fixture(scope="module")
def upright(pack, astronaut):
    (face,) = find_faces(pack.detector, astronaut)
    return face


def test_a_bare_face_is_found(upright):
    assert np.abs(upright.box - (179, 72, 272, 176)).max() < 15
    assert not upright.masked and quality_warnings(upright) == ()


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_photo_gives_the_same_faces(research, pack, group, astronaut, upright, turns):
    (face,) = find_faces(pack.detector, np.rot90(astronaut, turns))
    assert likeness(pack, face, upright) > 0.9
    assert len(find_faces(pack.detector, np.rot90(group, turns))) == 6


@pytest.mark.parametrize("scale", [1, 5, 20])
def test_a_face_that_fills_the_frame(research, pack, astronaut, upright, scale):
    (face,) = find_faces(pack.detector, resize(astronaut[66:178, 178:272], scale))
    assert likeness(pack, face, upright) > 0.7


def test_a_distant_face_beside_a_near_one_in_twelve_megapixels(research, pack, astronaut):
    scene = cv2.resize(skimage.data.coffee(), (4000, 3000))
    scene[:2048, :2048], scene[2500:2705, 3500:3705] = resize(astronaut, 4), resize(astronaut, 0.4)
    _, distant = find_faces(pack.detector, scene)
    assert np.abs(distant.box - (3572, 2527, 3608, 2570)).max() < 8
    assert "small" in quality_warnings(distant)[0]


@pytest.mark.parametrize("name", ["coffee", "rocket", "chelsea"])
def test_no_face_where_there_is_none(research, pack, name):
    assert find_faces(pack.detector, getattr(skimage.data, name)()) == []


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (700, 2)])
def test_slivers_hold_no_face(pack, shape):
    assert find_faces(pack.detector, np.zeros((*shape, 3), np.uint8)) == []


def test_blur_is_noticed(pack, astronaut):
    (face,) = find_faces(pack.detector, cv2.GaussianBlur(astronaut, (0, 0), 3))
    assert "blurred" in quality_warnings(face)[0]


@given(st.integers(0, 10**6))
def test_similarity_agrees_with_scikit_image(seed):
    source = np.random.default_rng(seed).uniform(0, 500, (5, 2))
    expected = SimilarityTransform.from_estimate(source, align.CROP_POINTS).params[:2]
    np.testing.assert_allclose(align.similarity(source, align.CROP_POINTS), expected, atol=1e-6)


def test_overlap_is_a_share_of_the_smaller_box():
    others = np.array([[0, 0, 5, 5], [5, 0, 25, 20], [10, 10, 20, 20]])
    assert overlaps(np.array([[0, 0, 10, 10]]), others).tolist() == [[1, 0.5, 0]]
