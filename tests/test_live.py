"""Following and naming faces through video files."""

import csv
import io
import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import clips, tracks
from benchmarks import research as datasets
from maskid.errors import InputError
from maskid.faces.find import find_faces
from maskid.gallery import Gallery
from maskid.live import files
from maskid.live.files import identify_video
from maskid.live.timeline import make_timeline
from maskid.matching.calibration import DEFAULT_RATE
from maskid.matching.methods import METHODS
from maskid.store import sightings
from tests import live

cast, gallery, masked = live.cast, live.gallery, live.masked


def names_in(gallery, frames, tmp_path):
    video = clips.save(frames, tmp_path / "clip.mp4")
    return [[face.name for face in faces] for _, faces in identify_video(gallery, video)]


def test_every_frame_comes_in_order_and_alike_on_every_run(gallery, cast, tmp_path):
    video = clips.save(clips.render(clips.side_by_side(cast[:3]), 1), tmp_path / "clip.mp4")
    first, second = (
        [
            (frame.index, [face.to_json() for face in faces])
            for frame, faces in identify_video(gallery, source)
        ]
        for source in (video, video.read_bytes())
    )
    assert first == second
    assert [index for index, _ in first] == list(range(30))
    assert all({face["name"] for face in faces} == {"Ada", "Bích", None} for _, faces in first)
    assert sightings.count(gallery.db, sightings.Filter()) == 0


def test_boxes_keep_up_with_a_moving_face(gallery, cast, pack, tmp_path):
    video = clips.save(clips.render([clips.Actor(cast[0], clips.wander())], 1), tmp_path / "clip.mp4")
    for frame, (face,) in list(identify_video(gallery, video))[4::5]:
        assert np.abs(find_faces(pack.detector, frame.rgb)[0].box - face.box).max() < 15


def test_a_new_unknown_face_gets_its_first_looks_quickly(research, gallery, cast, monkeypatch, tmp_path):
    look_at, looks = files.look_at, []
    monkeypatch.setattr(files, "look_at", lambda *args: looks.append(1) or look_at(*args))
    names = names_in(gallery, clips.render([clips.Actor(cast[2], clips.wander(reach=5))], 0.5), tmp_path)
    assert names == [[None]] * 15
    assert len(looks) == 4


def test_a_steady_face_is_seldom_embedded(gallery, cast, pack, tmp_path, monkeypatch):
    run, calls = pack.recogniser.run, []
    gallery.current()
    monkeypatch.setattr(pack.recogniser, "run", lambda crops: calls.append(1) or run(crops))
    names = names_in(gallery, clips.render([clips.Actor(cast[0], clips.wander())], 3), tmp_path)
    assert names == [["Ada"]] * 90
    assert len(calls) <= 9


def test_a_newcomer_is_named_from_their_first_frame(gallery, cast, tmp_path):
    ada, bich = clips.side_by_side([cast[0], cast[2], cast[1]])[::2]
    names = names_in(gallery, clips.render([ada, replace(bich, start=0.39)], 1), tmp_path)
    assert ["Bích" in frame for frame in names] == [False] * 12 + [True] * 18


def test_a_name_does_not_pass_to_whoever_takes_the_place(gallery, cast, tmp_path):
    actors = clips.in_turn([cast[0], cast[2], cast[1], cast[0]], 0.5)
    expected = [[name] for name in ("Ada", None, "Bích", "Ada") for _ in range(15)]
    assert names_in(gallery, clips.render(actors, 2), tmp_path) == expected


def test_a_name_does_not_outlast_a_fade_into_a_stranger(gallery, cast, tmp_path):
    one, other = (clips.render([clips.Actor(cast[who], clips.wander(reach=20))], 2.5) for who in (0, 2))
    shares = np.clip(np.arange(75) / 45 - 0.2, 0, 1)
    frames = (
        cv2.addWeighted(a, 1 - share, b, share, 0) for a, b, share in zip(one, other, shares, strict=True)
    )
    names = names_in(gallery, frames, tmp_path)
    assert names[0] == ["Ada"]
    assert names[59:] == [[None]] * 16


@pytest.mark.parametrize(("behind", "in_front"), [(0, 1), (0, 2), (2, 0)])
def test_people_who_cross_keep_their_own_names(gallery, cast, tmp_path, behind, in_front):
    actors = clips.crossing(cast[behind], cast[in_front], 2)
    truth = [["Ada", "Bích", None][who] for who in (behind, in_front)]
    results = list(identify_video(gallery, clips.save(clips.render(actors, 2), tmp_path / "clip.mp4")))
    for frame, faces in results:
        for face in faces:
            gaps = [abs(actor.route(frame.seconds)[0] - sum(face.box[::2]) / 2) for actor in actors]
            assert face.name in (None, truth[1] if gaps[1] < 40 else truth[int(np.argmin(gaps))])
    assert [face.name for face in sorted(results[-1][1], key=lambda face: -face.box[0])] == truth


def test_one_name_goes_to_one_face(gallery, cast, tmp_path):
    names = names_in(gallery, clips.render(clips.side_by_side([cast[0], cast[0]]), 0.5), tmp_path)
    assert all(sorted(frame, key=str) == ["Ada", None] for frame in names)


def test_a_name_holds_as_a_mask_goes_on_and_off(research, gallery, cast, masked, tmp_path):
    video = clips.save(
        clips.render(clips.in_turn([cast[0], masked, cast[0]], 0.5), 1.5), tmp_path / "clip.mp4"
    )
    seen = [(face.name, face.masked) for _, (face,) in identify_video(gallery, video)]
    assert seen == [("Ada", state) for state in (False, True, False) for _ in range(15)]


@pytest.mark.parametrize("method", ["arcface", "cnn-lbp"])
def test_other_methods_name_people_too(gallery, cast, tmp_path, method):
    gallery.override(method=method)
    names = names_in(gallery, clips.render(clips.in_turn([cast[0], cast[2]], 0.2), 0.4), tmp_path)
    assert names == [["Ada"]] * 6 + [[None]] * 6


def test_a_long_stay_does_not_raise_the_false_alarm_rate(research, pack):
    people = [photos for photos in datasets.people("rmfrd", datasets.REPORTING) if len(photos) >= 3][:36]
    stays = [stay * 3 for stay in tracks.stays_of(pack, [photos[:4] for photos in people], looks=8)]
    shares = tracks.strangers_named(
        METHODS["default"].describer(pack), stays, draws=12, rate=5 * DEFAULT_RATE
    )
    assert shares.pooled <= 5 * DEFAULT_RATE < shares.any_look


def test_the_timeline_says_who_appears_when(gallery, cast, tmp_path):
    gallery.rename("Ada", "=Ada")
    actors = clips.in_turn([cast[0], cast[2], cast[1]], 0.5)
    timeline = make_timeline(gallery, clips.save(clips.render(actors, 2), tmp_path / "clip.mp4"), keep=True)
    assert timeline.seconds == pytest.approx(2)
    assert [row[:3] for row in csv.reader(io.StringIO(timeline.to_csv().decode()))][1:] == [
        ["'=Ada", "0.00", "0.50"],
        ["", "0.50", "1.00"],
        ["Bích", "1.00", "1.50"],
    ]
    assert sightings.count(gallery.db, sightings.Filter(source="video")) == 3


@pytest.mark.parametrize("size", [(2, 2), (10, 400), (1920, 1080)])
def test_frames_of_any_size_are_read(gallery, tmp_path, size):
    frames = (cv2.resize(rgb, size) for rgb in clips.render([], 0.1))
    assert names_in(gallery, frames, tmp_path) == [[]] * 3


@pytest.mark.parametrize("content", [b"", b"not a video"])
def test_a_bad_file_is_refused(content):
    with pytest.raises(InputError, match="video"):
        list(identify_video(Gallery(), content))


def test_stopping_early_leaves_no_thread_behind(gallery, cast, tmp_path):
    video = clips.save(clips.render([clips.Actor(cast[0], clips.wander())], 2), tmp_path / "clip.mp4")
    before, frames = set(threading.enumerate()), identify_video(gallery, video)
    next(frames)
    frames.close()
    assert set(threading.enumerate()) <= before
