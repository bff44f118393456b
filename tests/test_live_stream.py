"""A live camera: the video's thread never waits, and what the other threads learn is safe to show."""

import gc
import threading
import time
import tracemalloc
from itertools import cycle

import cv2
import numpy as np
import pytest

from benchmarks import clips
from maskid.gallery import Gallery
from maskid.live import lettering, stream
from maskid.live.overlay import Label, draw_labels, tag_of
from maskid.live.stream import Stream
from maskid.store import sightings
from tests import live

cast, gallery = live.cast, live.gallery


@pytest.fixture
def camera(gallery, monkeypatch):
    monkeypatch.setattr(stream, "_IDLE_SECONDS", 1.0)
    camera = Stream(gallery)
    yield camera
    stop(camera)


def stop(camera):
    while camera.running:
        time.sleep(0.05)


def frames_of(photo):
    frames = list(clips.render([clips.Actor(photo, clips.wander(reach=20))], 0.3))
    return cycle(frames + frames[::-1])


def play(camera, frames, until):
    """Feed frames until the status satisfies ``until``. Returns every name that was drawn."""
    drawn = set()
    for _, rgb in zip(range(2000), frames, strict=False):
        camera.annotate(rgb)
        drawn |= {label.name for label in camera.labels(rgb, time.monotonic())}
        if until(camera.status()):
            return drawn - {None}
        time.sleep(1 / 30)
    pytest.fail(f"It never happened: {camera.status()}")


def showing(*names):
    return lambda status: tuple(one.identification.name for one in status.in_view) == names


def test_with_a_150_ms_recogniser_no_frame_bears_the_last_persons_name(camera, cast, pack, monkeypatch):
    run, threads = pack.recogniser.run, set()

    def slow(crops):
        threads.add(threading.current_thread())
        time.sleep(0.15)
        return run(crops)

    monkeypatch.setattr(pack.recogniser, "run", slow)
    for who, name in ((0, "Ada"), (2, None), (1, "Bích"), (0, "Ada")):
        assert play(camera, frames_of(cast[who]), showing(name)) <= {name}
    assert threading.current_thread() not in threads


def test_video_goes_on_and_nothing_queues_while_the_recogniser_hangs(camera, cast, pack, monkeypatch):
    run, calls, free = pack.recogniser.run, [], threading.Event()
    monkeypatch.setattr(pack.recogniser, "run", lambda crops: (calls.append(1), free.wait(), run(crops))[2])
    try:
        frames = frames_of(cast[0])
        play(camera, frames, lambda _: calls)
        for _ in range(100):
            rgb = next(frames)
            assert (camera.annotate(rgb) != rgb).any()  # it has a box
        assert len(calls) == 1
    finally:
        free.set()
    play(camera, frames, showing("Ada"))
    assert len(calls) < 10


def test_names_come_while_the_store_is_busy(camera, cast, monkeypatch):
    free, current = threading.Event(), camera.gallery.current
    monkeypatch.setattr(camera.gallery, "current", lambda: free.wait() and current())
    try:
        play(camera, frames_of(cast[0]), showing("Ada"))
    finally:
        free.set()


def test_changes_to_the_gallery_take_effect_in_a_running_stream(camera, cast):
    frames, elsewhere = frames_of(cast[2]), Gallery()
    play(camera, frames, showing(None))
    elsewhere.enroll_face("Chi", camera.status().in_view[0].best)
    play(camera, frames, showing("Chi"))
    elsewhere.rename("Chi", "Chí")
    play(camera, frames, showing("Chí"))
    elsewhere.configure(method="arcface")
    play(camera, frames, lambda status: status.recent and showing("Chí")(status))
    elsewhere.forget("Chí")
    play(camera, frames, showing(None))
    assert not any(stay.identification.name for stay in camera.status().recent)
    assert camera.status().error is None


@pytest.mark.parametrize("recording", [True, False])
def test_each_stay_is_one_sighting(camera, cast, recording):
    camera.gallery.configure(record_sightings=recording)
    play(camera, frames_of(cast[0]), showing("Ada"))
    play(camera, frames_of(cast[2]), showing(None))
    stop(camera)
    assert [stay.identification.name for stay in camera.status().recent] == [None, "Ada"]
    assert sightings.count(camera.gallery.db, sightings.Filter(source="live")) == 2 * recording


def test_memory_does_not_grow_with_frames_or_stays(camera, cast):
    def held_after(turns):
        for _ in range(turns):
            for who, name in ((0, "Ada"), (2, None)):
                play(camera, reels[who], showing(name))
        stop(camera)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    reels = {who: frames_of(cast[who]) for who in (0, 2)}
    tracemalloc.start()
    try:
        before, after = held_after(5), held_after(10)  # the first fills the list of recent stays
    finally:
        tracemalloc.stop()
    assert after - before < 2**20  # one frame is 0.9 MB, and twenty stays' faces are 1.9 MB


@pytest.mark.parametrize(("part", "method"), [("detector", "detect"), ("recogniser", "run")])
def test_a_failure_is_reported_and_the_stream_recovers(camera, cast, pack, part, method):
    frames = frames_of(cast[0])
    with pytest.MonkeyPatch.context() as broken:
        broken.setattr(getattr(pack, part), method, lambda *_: 1 / 0)
        play(camera, frames, lambda status: status.error)
    assert "ZeroDivisionError" in camera.status().error
    play(camera, frames, showing("Ada"))


@pytest.mark.parametrize("mirror", [False, True])
def test_the_names_of_neighbours_do_not_cover_each_other(mirror):
    names = ["Nguyễn Thị Bích", None, "Ada Lovelace"]
    labels = [Label((100 + 130 * at, 100, 180 + 130 * at, 200), name, True) for at, name in enumerate(names)]
    drawn = draw_labels(np.zeros((480, 640, 3), np.uint8), labels, mirror)
    for label in labels:
        tag = tag_of(label, drawn.shape)
        x, y = cv2.minMaxLoc(cv2.matchTemplate(drawn, tag, cv2.TM_SQDIFF))[2]
        assert np.array_equal(drawn[y : y + len(tag), x : x + tag.shape[1]], tag)


def test_mirroring_flips_the_box_but_not_the_name():
    rgb = np.zeros((480, 640, 3), np.uint8)
    mirrored = draw_labels(rgb, [Label((100, 100, 200, 200), "Ada")], mirror=True)
    assert np.array_equal(mirrored, draw_labels(rgb, [Label((440, 100, 540, 200), "Ada")]))
    assert mirrored.any()
    assert not rgb.any()


@pytest.mark.parametrize("shape", [(1, 1, 3), (20, 500, 3), (480, 640, 3)])
def test_a_label_at_the_edge_stays_in_the_picture(shape):
    label = Label((shape[1] - 1, 0, shape[1], shape[0]), "A very long name " * 15, masked=True)
    assert draw_labels(np.zeros(shape, np.uint8), [label]).any()


@pytest.mark.parametrize(
    ("name", "drawn"),
    [("Nguyễn", "Nguyễn"), ("Ελένη", "Ελένη"), ("Дмитрий", "Дмитрий"), ("王小明", "WangXiaoMing")],
)
def test_names_are_legible_on_a_machine_with_no_fonts(monkeypatch, name, drawn):
    monkeypatch.setattr(lettering, "system_fonts", tuple)
    assert lettering.spelling.__wrapped__(name)[0] == drawn


def test_vietnamese_tones_are_told_apart_however_they_are_encoded():
    assert len({lettering.ink(name, 20).tobytes() for name in ("Hồ", "Hổ", "Hỗ", "Hố", "Hộ")}) == 5
    assert np.array_equal(lettering.ink("Ho\u0302\u0300", 20), lettering.ink("Hồ", 20))
