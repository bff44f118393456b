"""People to film, for the tests of video and the live camera."""

import cv2
import pytest

from maskid.faces.find import find_faces
from maskid.faces.landmarks import load_landmarker
from maskid.gallery import Gallery
from maskid.masks.photos import Outfit, mask_photo


@pytest.fixture(scope="session")
def cast(pack, astronaut, group):
    """Three people, each in the middle of a 200×200 photo: Ada, Bích, and a stranger."""
    first, *_, last = sorted(find_faces(pack.detector, group), key=lambda face: -face.confidence)[:3]
    faces = [find_faces(pack.detector, astronaut)[0], first, last]
    return [cv2.resize(face.portrait, (200, 200)) for face in faces]


@pytest.fixture(scope="session")
def masked(pack, cast):
    """Ada in a mask."""
    return mask_photo(pack, load_landmarker(), cast[0], Outfit()).rgb


@pytest.fixture
def gallery(cast):
    """Ada and Bích, enrolled from mirror images."""
    gallery = Gallery()
    for name, photo in zip(("Ada", "Bích"), cast, strict=False):
        assert gallery.enroll(name, cv2.flip(photo, 1), face=0)[0].status == "added"
    return gallery
