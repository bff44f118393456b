"""Real models and real faces for every test.

With ``MASKID_RESEARCH`` naming a folder of research models and data, tests use its reference pack.
Without it they use dlib's pack from ``face_recognition_models``, and those that need the data skip.
"""

import os
from pathlib import Path

import pytest
import skimage.data
from hypothesis import settings

from maskid.gallery import Gallery
from maskid.media import samples
from maskid.media.images import read_rgb
from maskid.models.pack import load_pack
from tests.helpers import cut_out

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

RESEARCH = Path(os.environ["MASKID_RESEARCH"]).resolve() if os.environ.get("MASKID_RESEARCH") else None
PACK_SOURCE = str(RESEARCH / "models" / "edgeface_xs") if RESEARCH else "dlib"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """An empty data folder, which the environment points at."""
    monkeypatch.setenv("MASKID_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("MASKID_MODELS", PACK_SOURCE)
    for name in ("MASKID_LANDMARKS", "MASKID_RAY", "MASKID_DEMO"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "data"


@pytest.fixture(scope="session")
def research():
    """The folder with ``models/`` and ``data/``."""
    if RESEARCH is None:
        (pytest.fail if os.environ.get("MASKID_NO_SKIPS") else pytest.skip)("MASKID_RESEARCH is not set")
    return RESEARCH


@pytest.fixture(scope="session")
def pack():
    return load_pack(PACK_SOURCE)


@pytest.fixture(scope="session")
def astronaut():
    """NASA's portrait of Eileen Collins: one face, 512×512."""
    return skimage.data.astronaut()


@pytest.fixture(scope="session")
def group():
    """The photo of six people that InsightFace ships."""
    return read_rgb(samples.group())


@pytest.fixture(scope="session")
def sitters(pack, group):
    """A photo each of different people, cut from the group photo."""
    return cut_out(pack, group)


@pytest.fixture
def gallery(data):
    return Gallery()
