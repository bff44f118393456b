import shutil
import unicodedata

import cv2
import numpy as np
import pytest
import skimage.data

from benchmarks import clips
from maskid import Gallery, InputError
from maskid.gallery.sample import ASTRONAUT, enroll_sample, sample_probe
from maskid.matching.calibration import Calibration, Spread
from maskid.matching.descriptors import Describer
from maskid.media.images import resize
from tests.helpers import save


def names_in(gallery, rgb):
    return [face.name for face in gallery.identify(rgb)]


@pytest.fixture
def embedded(monkeypatch):
    """A list that gains an item for every face embedded."""
    calls, describe = [], Describer.describe
    monkeypatch.setattr(Describer, "describe", lambda *a, **k: calls.append(1) or describe(*a, **k))
    return calls


def test_the_sample_is_recognised_in_a_mask(gallery):
    enroll_sample(gallery)
    (face,) = gallery.identify(sample_probe(gallery))
    assert face.masked and face.name == ASTRONAUT


def test_an_empty_gallery_knows_nobody(gallery, astronaut):
    (face,) = gallery.identify(astronaut)
    assert (face.name, face.candidates) == (None, ())


def test_one_name_goes_to_the_best_face(gallery, astronaut):
    gallery.enroll(ASTRONAUT, astronaut)
    twins = np.hstack([cv2.GaussianBlur(astronaut, (0, 0), 1.5), astronaut])
    faces = sorted(gallery.identify(twins), key=lambda face: face.box[0])
    assert [(face.name, face.candidates[0].name) for face in faces] == [
        (None, ASTRONAUT),
        (ASTRONAUT, ASTRONAUT),
    ]


def test_only_new_photos_are_embedded(gallery, sitters, tmp_path, embedded):
    for place in (0, 1):
        save(sitters[place], tmp_path / "people" / f"Sitter {place}" / "1.png")
    gallery.enroll_folder(tmp_path / "people")
    before = len(embedded), gallery.db.stamp()
    assert {outcome.status for outcome in Gallery().enroll_folder(tmp_path / "people")} == {"unchanged"}
    assert (len(embedded), gallery.db.stamp()) == before
    save(sitters[2], tmp_path / "people" / "Sitter 2" / "1.png")
    Gallery().enroll_folder(tmp_path / "people")
    assert len(embedded) == before[0] + 1


def test_a_zip_enrols_like_its_folder(gallery, sitters, tmp_path):
    save(sitters[0], tmp_path / "in" / "export" / "Sitter 0" / "1.jpg")
    (tmp_path / "in" / "export" / "Sitter 1").mkdir()
    (tmp_path / "in" / "export" / "Sitter 1" / "1.jpg").touch()
    outcomes = gallery.enroll_folder(shutil.make_archive(tmp_path / "people", "zip", tmp_path / "in"))
    assert [(one.name, one.status) for one in outcomes] == [("Sitter 0", "added"), ("Sitter 1", "refused")]
    assert [person.name for person in gallery.people()] == ["Sitter 0"]


def test_several_faces_need_a_pick_unless_one_dominates(research, gallery, group, astronaut):
    refused, no_face = gallery.enroll("Sitter", group, skimage.data.coffee())
    assert "6 faces" in refused.notes[0] and "No face" in no_face.notes[0] and not gallery.people()
    assert [gallery.enroll("Sitter", group, face=2)[0].status for _ in range(2)] == ["added", "unchanged"]
    assert names_in(gallery, group) == [None, None, "Sitter", None, None, None]
    with_passer_by = astronaut.copy()
    with_passer_by[300:, 200:] = resize(group, 0.3)[:212, :312]
    assert gallery.enroll(ASTRONAUT, with_passer_by)[0].status == "added"
    assert names_in(gallery, astronaut) == [ASTRONAUT]


def test_a_misfiled_photo_enrols_with_warnings_and_can_be_moved(gallery, astronaut, sitters):
    gallery.enroll(ASTRONAUT, astronaut)
    gallery.enroll("Sitter", sitters[0], sitters[0][:, ::-1])
    (outcome,) = gallery.enroll("Sitter", astronaut[:, ::-1])
    assert outcome.notes == (f"It looks like {ASTRONAUT}.", "It looks unlike this person's other photos.")
    assert [person.flagged for person in gallery.people()] == [0, 1]
    gallery.move_photo(outcome.photos[0], ASTRONAUT)
    assert [(person.photos, person.flagged) for person in gallery.people()] == [(2, 0), (2, 0)]


def test_a_video_gives_a_few_frames_of_one_person(research, gallery, astronaut, sitters, tmp_path):
    turns = (cv2.getRotationMatrix2D((225, 120), 3 * n, 1 - n / 60) for n in range(24))
    frames = [
        cv2.warpAffine(astronaut, turn, (448, 320))[:, :: 1 if n % 8 < 4 else -1]
        for n, turn in enumerate(turns)
    ]
    clip = clips.save(frames, tmp_path / "clip.mp4", rate=4)
    assert 2 <= len(gallery.enroll(ASTRONAUT, clip)[0].photos) <= 5
    assert gallery.enroll(ASTRONAUT, clip)[0].status == "unchanged"
    two = clips.save(frames[:12] + [cv2.resize(sitters[1], (448, 320))] * 12, tmp_path / "two.mp4", rate=4)
    assert "more than one person" in gallery.enroll("Both", two)[0].notes[0]


@pytest.mark.parametrize(
    "name", ["Nguyễn Thị", "O'Neil / AC\\DC", "'); DROP TABLE people; --", "![](http://x/)", "100%"]
)
def test_any_name_is_kept_as_text(gallery, sitters, name):
    gallery.enroll(name, sitters[0])
    gallery.enroll(f" {unicodedata.normalize('NFD', name)} ", sitters[0][:, ::-1])
    assert [(person.name, person.photos) for person in gallery.people(name.upper())] == [(name, 2)]
    assert names_in(gallery, sitters[0])[0] == name


def test_edits_reach_another_open_gallery(gallery, sitters):
    other = Gallery()
    for name, rgb in (("A", sitters[0]), ("B", sitters[1]), ("C", sitters[1][:, ::-1])):
        gallery.enroll(name, rgb)
        assert names_in(other, rgb)[0] == name
    with pytest.raises(InputError, match="merge"):
        gallery.rename("A", "B")
    gallery.rename("A", "Z")
    gallery.merge("C", "B")
    assert [names_in(other, rgb)[0] for rgb in sitters[:2]] == ["Z", "B"]
    gallery.delete_photo(gallery.photos("Z")[0].id)
    assert [(person.name, person.photos) for person in other.people()] == [("B", 2)]
    assert names_in(other, sitters[0])[0] is None


def test_changing_pack_re_embeds_once_and_never_mixes(research, gallery, astronaut, sitters, monkeypatch):
    gallery.enroll(ASTRONAUT, astronaut)
    old, reports = Gallery(models=gallery.pack.source), []
    gallery.use_pack(research / "models" / "edgeface_xxs", lambda *report: reports.append(report))
    assert (gallery.pack.name, Gallery().pack.name) == ("edgeface_xxs", "edgeface_xs")
    monkeypatch.delenv("MASKID_MODELS")  # which outranks the stored choice
    assert reports[-1] == ("Re-embedding the gallery", 1, 1) and Gallery().pack.name == "edgeface_xxs"
    old.enroll("Sitter", sitters[0])
    for one in (gallery, old):
        assert [names_in(one, rgb)[0] for rgb in (astronaut, sitters[0], sitters[1])] == [
            ASTRONAUT,
            "Sitter",
            None,
        ]
    assert gallery.db.rows("SELECT count(*), count(DISTINCT space) FROM descriptors") == [(4, 2)]


def test_an_applied_calibration_changes_decisions_until_removed(gallery, astronaut):
    gallery.enroll(ASTRONAUT, astronaut)
    space, strict = gallery.current().describer.vector_space, Spread(0.9, 0.1)
    gallery.apply_calibration(space, Calibration(strict, strict, strict))
    assert names_in(gallery, astronaut) == [None] and gallery.applied_calibrations() == [space]
    gallery.apply_calibration(space, None)
    assert names_in(gallery, astronaut) == [ASTRONAUT]
