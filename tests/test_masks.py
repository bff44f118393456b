"""Templates, the fan of triangles, and masks on real faces."""

import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskid.errors import InputError
from maskid.faces import align
from maskid.faces.find import find_faces
from maskid.faces.landmarks import load_landmarker
from maskid.masks import cutting
from maskid.masks.outline import TRIANGLES, fan_map, mask_outline, silhouette
from maskid.masks.photos import Outfit, mask_photo
from maskid.masks.synthesis import UnusableLandmarks, wear, wear_random
from maskid.masks.templates import BLACK_FILL, BUILTIN_NAMES, builtin_template, builtin_templates
from maskid.media.images import read_rgb

NOSE_AND_MOUTH = [30, *range(48, 68)]
EYES_AND_BROWS = [*range(17, 27), *range(36, 48)]


@pytest.fixture(scope="module")
def face(pack, astronaut):
    """A portrait and its landmarks."""
    portrait = find_faces(pack.detector, astronaut)[0].portrait
    return portrait, load_landmarker().on_portrait(portrait)


def at(image, points):
    x, y = np.rint(points).astype(int).T
    return image[y, x].astype(int)


def test_there_are_twenty_different_templates_of_four_kinds():
    templates = builtin_templates()
    assert len({template.pixels.tobytes() for template in templates}) == len(templates) >= 20
    assert {name.split(",")[0] for name in BUILTIN_NAMES} == {"Surgical", "Cloth", "KN95", "N95"}


def test_a_template_is_drawn_the_same_every_time():
    redrawn = builtin_template.__wrapped__("Cloth, flowers")
    assert np.array_equal(redrawn.pixels, builtin_template("Cloth, flowers").pixels)


def test_each_triangle_has_its_own_affine_map(face):
    source, target = builtin_template("N95, white").outline, mask_outline(face[1])
    where = fan_map(source, target, (176, 176))
    for corners in map(list, TRIANGLES):
        affine = cv2.getAffineTransform(np.float32(target[corners]), np.float32(source[corners]))
        x, y = np.rint(target[corners].mean(axis=0)).astype(int)
        assert where[y, x] == pytest.approx(affine @ (x, y, 1), abs=0.05)


def test_neighbouring_triangles_leave_no_seam(face):
    source, target = builtin_template("N95, white").outline, mask_outline(face[1] * 3)
    where = fan_map(source, target, (528, 528))
    inside = silhouette(target, (528, 528)) == 255
    for axis in (0, 1):
        assert np.abs(np.gradient(where, axis=axis))[inside].max() < 3


@given(
    name=st.sampled_from([*BUILTIN_NAMES, BLACK_FILL]),
    height=st.floats(-1, 1),
    angle=st.floats(-180, 180),
    scale=st.floats(0.8, 2),
)
def test_a_mask_covers_nose_and_mouth_and_spares_the_eyes_at_any_tilt(face, name, height, angle, scale):
    turn = cv2.getRotationMatrix2D((88, 88), angle, scale) + np.array([[0, 0, 112], [0, 0, 112]])
    photo, points = cv2.warpAffine(face[0], turn, (400, 400)), align.transform(face[1], turn)
    red, blue = (
        wear(photo, points, builtin_template(name), colour=colour, height=height)
        for colour in ((255, 0, 0), (0, 0, 255))
    )
    assert (at(red, points[NOSE_AND_MOUTH]) @ (1, 0, -1) > 25).all()
    assert (at(blue, points[NOSE_AND_MOUTH]) @ (-1, 0, 1) > 25).all()
    assert np.array_equal(at(red, points[EYES_AND_BROWS]), at(photo, points[EYES_AND_BROWS]))


def test_pixels_away_from_the_mask_and_the_original_stay_as_they_were(face):
    portrait, points = face
    before = portrait.copy()
    near = cv2.fillConvexPoly(np.zeros((176, 176), np.uint8), cv2.convexHull(np.int32(points[:17])), 1)
    far = cv2.dilate(near, np.ones((19, 19))) == 0
    for template in builtin_templates():
        assert np.array_equal(wear(portrait, points, template)[far], before[far])
    assert np.array_equal(portrait, before)


def test_the_black_fill_is_black_and_has_a_soft_edge(face):
    masked = wear(np.full_like(face[0], 200), face[1], builtin_template(BLACK_FILL))
    assert not at(masked, face[1][NOSE_AND_MOUTH]).any()
    assert ((masked > 20) & (masked < 180)).all(axis=2).sum() > 200


def test_a_higher_mask_starts_higher(face):
    tops = [mask_outline(face[1], height=height)[7, 1] for height in (-1, 0, 1)]
    assert tops[0] > tops[1] > tops[2]
    with pytest.raises(InputError, match="height"):
        wear(*face, builtin_template(BLACK_FILL), height=float("nan"))


def test_a_mask_takes_on_the_light_of_the_photo(face):
    portrait, points = face
    white, blue = builtin_template("Surgical, white"), builtin_template("Surgical, blue")
    assert (
        at(wear(portrait // 3, points, white), points[48:]).mean()
        < 0.7 * at(wear(*face, white), points[48:]).mean()
    )
    grey = cv2.cvtColor(cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    assert np.ptp(wear(grey, points, blue), axis=2).max() <= 1
    lit_from_left = (portrait * np.linspace(1, 0.1, 176)[:, None]).astype(np.uint8)
    sides = [
        at(wear(photo, points, white), points[[48, 54]]).mean(axis=1) for photo in (portrait, lit_from_left)
    ]
    assert sides[1][1] / sides[1][0] < 0.95 * sides[0][1] / sides[0][0]


def test_random_masks_follow_their_seed(face):
    first, again, other = (wear_random(*face, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda p: p * 0,
        lambda p: p * np.nan,
        lambda p: p[:5],
        lambda p: p / 50,
        lambda p: p + 900,
        lambda p: p * (1, -1),
    ],
)
def test_unusable_landmarks_are_refused(face, spoil):
    with pytest.raises(UnusableLandmarks):
        wear(face[0], spoil(face[1]), builtin_template(BLACK_FILL))


def test_a_face_cut_off_by_the_photo_is_masked_as_far_as_it_shows(face):
    part = face[0][:125, 70:]
    masked = wear(part, face[1] - (70, 0), builtin_template(BLACK_FILL))
    assert masked.shape == part.shape
    assert not at(masked, face[1][[30]] - (70, 0)).any()


def test_every_face_of_a_group_is_masked_or_reported(pack, group):
    photo = mask_photo(pack, load_landmarker(), group, Outfit([builtin_template(BLACK_FILL)]))
    assert len(photo.fittings) + len(photo.warnings) == len(find_faces(pack.detector, group))
    assert len(photo.fittings) >= 4
    assert all(at(photo.rgb, fitting.face.points[2:]).max() < 30 for fitting in photo.fittings)
    assert len(mask_photo(pack, load_landmarker(), group, Outfit(main_face_only=True)).fittings) == 1


def test_a_photo_without_a_bare_face_is_refused(pack, astronaut):
    with pytest.raises(InputError, match="No face"):
        mask_photo(pack, load_landmarker(), astronaut[300:, :200], Outfit())


def test_a_real_mask_is_not_masked_again(pack, research):
    photo = read_rgb(research / "data/mfr2/AdrianDunbar/AdrianDunbar_0001.png")
    with pytest.raises(InputError, match="wear a mask already"):
        mask_photo(pack, load_landmarker(), photo, Outfit())


def test_a_cut_template_keeps_the_mask_and_nothing_of_the_wearer(face):
    portrait, points = face
    wearing = wear(portrait, points, builtin_template("Cloth, navy"))
    cut = cutting.cut_template("Mine", wearing, cutting.suggest_outline(points))
    assert cut.pixels[..., 0].max() < 110  # skin is redder than this, everywhere
    kept = pickle.loads(pickle.dumps(cutting.template_from_bytes("Mine", cutting.template_to_bytes(cut))))
    assert np.array_equal(wear(*face, kept), wear(*face, cut))
    assert np.abs(at(wear(*face, kept), points[48:]) - at(wearing, points[48:])).mean() < 20


def test_the_suggested_outline_lies_on_the_mask(pack, astronaut):
    wearing = mask_photo(pack, load_landmarker(), astronaut, Outfit([builtin_template(BLACK_FILL)])).rgb
    picture, outline = cutting.close_up(wearing, find_faces(pack.detector, wearing)[0], load_landmarker())
    assert (picture[silhouette(outline, picture.shape) > 0] < 30).mean() > 0.85


def test_templates_are_found_by_name_or_by_kind():
    kept = {"n95": cutting.template_to_bytes(builtin_template(BLACK_FILL))}
    assert [template.name for template in cutting.templates_named("N95", kept)] == ["n95"]
    assert len(cutting.templates_named("kn95", kept)) == 3
    with pytest.raises(InputError, match="Surgical, blue"):
        cutting.templates_named("scarf", kept)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda o: o[:5], "14 points"),
        (lambda o: o * np.nan, "14 points"),
        (lambda o: o / 10, "pixels across"),
        (lambda o: o + 100, "outside the photo"),
        (lambda o: o[[0, 1, 2, 3, 5, 4, *range(6, 14)]], 'between "Right corner" and "Right cheek"'),
    ],
)
def test_a_bad_outline_is_explained(face, spoil, message):
    with pytest.raises(InputError, match=message):
        cutting.cut_template("Mine", face[0], spoil(mask_outline(face[1])))


@pytest.mark.parametrize("data", [b"", b"not a template", b"PK\x03\x04 cut short"])
def test_a_damaged_template_is_explained(data):
    with pytest.raises(InputError, match="damaged"):
        cutting.template_from_bytes("Mine", data)
