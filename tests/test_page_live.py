"""The live camera and video modes, in a real browser with a fake webcam."""

import asyncio
import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest
import streamlit_webrtc.relay
import streamlit_webrtc.webrtc
from aiortc import VideoStreamTrack
from playwright.sync_api import expect
from streamlit.runtime.context import ContextProxy
from streamlit.testing.v1 import AppTest

from benchmarks import clips
from maskid import access
from maskid.access import Role
from maskid.live.naming import Seen
from maskid.live.stream import Status, Stream
from maskid.store.settings import Settings
from maskid.ui import webrtc
from maskid.ui.webrtc import ice_servers, is_secure
from tests import live
from tests.browser import chromium, dashboard, sign_in, visitor
from tests.helpers import maskid

cast, gallery = live.cast, live.gallery

_BREAK_ON_DEMAND = """
import os
from maskid.live import stream
look_at = stream.look_at
stream.look_at = lambda *args: 1 / 0 if os.path.exists({flag!r}) else look_at(*args)
"""
_NO_ROUTE = """
import aioice.ice
aioice.ice.StunProtocol.datagram_received = lambda *args: None  # as behind a firewall that drops UDP
"""


def webcam(photo, path):
    frames = list(clips.render([clips.Actor(photo, clips.wander(reach=20))], 1))
    return clips.save_webcam(frames + frames[::-1], path.with_suffix(".y4m"), rate=10)


def start(page):
    page.frame_locator("iframe").get_by_role("button", name="Start camera").click()


def in_view(page, name):
    return page.locator("p", has_text="· score").get_by_text(name, exact=True)


def test_enrol_from_the_camera_see_the_name_and_then_an_error(cast, tmp_path):
    flag = tmp_path / "broken"
    with (
        dashboard(prelude=_BREAK_ON_DEMAND.format(flag=str(flag))) as url,
        chromium(webcam(cast[0], tmp_path / "ada")) as browser,
        visitor(browser, url) as page,
    ):
        expect(page.get_by_text("Sightings are recorded")).to_be_visible()
        start(page)
        expect(page.get_by_text("Unknown", exact=True).first).to_be_visible()
        page.get_by_role("button", name="Enrol", exact=True).click()
        expect(page.get_by_text("A name cannot be empty")).to_be_visible()
        field = page.get_by_label("Enrol an unknown face as")
        field.press_sequentially("Nguyễn *Thị*", delay=100)  # the panel refreshes meanwhile
        field.press("Enter")
        expect(in_view(page, "Nguyễn *Thị*")).to_be_visible()

        page.get_by_text("Mirror the picture").click()  # the stream must outlast it
        flag.touch()
        expect(page.get_by_text("Recognition failed")).to_be_visible()
        video = page.frame_locator("iframe").locator("video")
        shown = video.evaluate("video => video.getVideoPlaybackQuality().totalVideoFrames")
        video.evaluate("video => new Promise(done => video.requestVideoFrameCallback(done))")
        assert video.evaluate("video => video.getVideoPlaybackQuality().totalVideoFrames") > shown


def test_removing_an_account_stops_its_camera(gallery, cast, tmp_path):
    for role in (Role.viewer, Role.administrator):
        access.add_account(gallery.db, role.name, role, "the password")
    with (
        dashboard() as url,
        chromium(webcam(cast[0], tmp_path / "ada")) as browser,
        visitor(browser, url) as page,
    ):
        sign_in(page, "viewer")
        start(page)
        expect(page.get_by_text("Ada", exact=True).first).to_be_visible()
        maskid("account", "remove", "viewer")
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()
        expect(page.locator("iframe")).to_have_count(0)


def test_two_viewers_see_only_their_own_faces(research, gallery, cast, tmp_path):
    together = threading.Barrier(2, timeout=120)

    def watch(url, photo, name):
        with chromium(webcam(photo, tmp_path / name)) as browser, visitor(browser, url) as page:
            start(page)
            expect(in_view(page, name)).to_be_visible()
            together.wait()
            page.frame_locator("iframe").get_by_role("button", name="Stop camera").click()
            expect(page.get_by_text("Recent sightings")).to_be_visible()
            together.wait()
            expect(page.get_by_text(name, exact=True).first).to_be_visible()
            return page.get_by_test_id("stMain").inner_text()

    with dashboard() as url, ThreadPoolExecutor(2) as pool:
        adas, bichs = pool.map(watch, [url, url], cast, ["Ada", "Bích"])
    assert "Bích" not in adas
    assert "Ada" not in bichs


def test_with_no_route_snapshots_are_offered_and_videos_still_work(gallery, cast, tmp_path):
    video = clips.save(clips.render(clips.in_turn(cast, 0.3), 0.9), tmp_path / "clip.mp4")
    with dashboard(prelude=_NO_ROUTE) as url, chromium() as browser, visitor(browser, url) as page:
        start(page)
        expect(page.get_by_text("No video is reaching the server")).to_be_visible()
        page.get_by_role("button", name="Use snapshots").click()
        expect(page.get_by_test_id("stCameraInput")).to_be_visible()

        page.get_by_role("radio", name="Video").click()
        upload = page.locator("input[type=file]")
        upload.set_input_files({"name": "bad.mp4", "mimeType": "video/mp4", "buffer": b"not a video"})
        expect(page.get_by_text("The video cannot be read")).to_be_visible()
        upload.set_input_files(video)
        expect(page.get_by_text("2 people recognised")).to_be_visible()
        expect(page.locator(".ytick")).to_have_text(["Ada", "Bích", "Unknown"])


def test_slow_drawing_neither_holds_up_the_camera_nor_queues_its_frames():
    arrived, moved_on = [], threading.Event()

    class Camera(VideoStreamTrack):
        async def recv(self):
            arrived.append(await super().recv())
            if len(arrived) == 5:
                moved_on.set()
            return arrived[-1]

    def draw(frame):
        assert moved_on.wait(30), "no frames were read while one was drawn"
        return frame

    async def two_frames():
        relay = streamlit_webrtc.relay.MediaRelay()
        drawn = streamlit_webrtc.webrtc.VideoProcessTrack(
            relay.subscribe(Camera()), SimpleNamespace(recv=draw)
        )
        sent = relay.subscribe(drawn)
        return await sent.recv(), await sent.recv()

    first, second = asyncio.run(two_frames())
    assert first.pts < arrived[4].pts <= second.pts


def _live_page():
    import streamlit as st

    from maskid.access import Role
    from maskid.gallery import Gallery
    from maskid.ui import live, shell

    live.camera(shell.Visit("someone", Role[st.session_state["role"]], Gallery()))


def test_plain_http_from_another_machine_is_explained(monkeypatch):
    monkeypatch.setattr(ContextProxy, "url", "http://192.0.2.7:8501")
    page = AppTest.from_function(_live_page, default_timeout=60)
    page.session_state["role"] = "viewer"
    assert "plain HTTP" in page.run().warning[0].value
    assert [button.label for button in page.button] == ["Use photos"]


@pytest.mark.parametrize("role", ["viewer", "administrator"])
def test_only_administrators_see_scores_and_enrol(gallery, cast, monkeypatch, role):
    seen = [Seen(1, one, one.face) for photo in cast for one in gallery.identify(photo)[:1]]
    monkeypatch.setattr(webrtc, "player", lambda stream: True)  # the component needs a browser
    monkeypatch.setattr(Stream, "status", lambda self: Status(tuple(seen), (), 30, None))
    page = AppTest.from_function(_live_page, default_timeout=60)
    page.session_state["role"] = role
    text = " ".join(one.value for one in page.run().markdown)
    assert "Ada" in text
    assert ("score" in text) == bool(page.text_input) == bool(page.button) == (role == "administrator")


def test_faces_that_have_left_do_not_pile_up_in_the_page(gallery, cast, monkeypatch):
    stranger, seen, faces = gallery.identify(cast[2])[0], [], []
    monkeypatch.setattr(webrtc, "player", lambda stream: True)
    monkeypatch.setattr(Stream, "status", lambda self: Status(tuple(seen), (), 30, None))
    page = AppTest.from_function(_live_page, default_timeout=60)
    page.session_state["role"] = "administrator"
    for stay in range(8):
        seen[:] = [Seen(stay, stranger, replace(stranger.face))]
        faces.append(weakref.ref(seen[0].best))
        page.run()
    gc.collect()
    assert not any(face() for face in faces[:-2])  # Streamlit holds the state of this run and the last

    page.text_input[0].set_value("Chen")
    assert "Enrolled Chen" in page.button[0].click().run().success[0].value


@pytest.mark.parametrize(
    ("url", "secure"),
    [
        ("http://localhost:8501/", True),
        ("http://127.0.0.1:8501", True),
        ("http://[::1]:8501", True),
        ("https://door.example", True),
        ("https://192.0.2.7", True),
        ("http://192.0.2.7:8501", False),
        ("http://localhost.example", False),
    ],
)
def test_where_browsers_allow_the_camera(url, secure):
    assert is_secure(url) == secure


def test_no_relay_is_used_unless_one_is_set():
    assert ice_servers(Settings()) == []
    relay = Settings(ice_server="turn:relay.example", ice_user="door", ice_password="secret")
    assert ice_servers(relay) == [{"urls": "turn:relay.example", "username": "door", "credential": "secret"}]
