"""A real dashboard on a loopback port, and a real Chromium to use it with."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)

# WebRTC skips loopback addresses, and a test machine may have no other.
_SERVE = """
import aioice.ice
aioice.ice.get_host_addresses = lambda *args, **kwargs: ["127.0.0.1"]
{prelude}
from maskid.cli import main
main()
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def dashboard(*options, prelude="", command=None, port=None, **popen):
    """Run `maskid serve` in the test's environment, after the code in ``prelude``. Yields its address."""
    port = port or free_port()
    command = command or [sys.executable, "-c", _SERVE.format(prelude=prelude)]
    server = subprocess.Popen(
        [*command, "serve", "--port", str(port), *options], stdin=subprocess.DEVNULL, **popen
    )
    try:
        for _ in range(600):
            assert server.poll() is None, "the dashboard did not start"
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield f"http://localhost:{port}"
    finally:
        server.kill()
        server.wait()


@contextlib.contextmanager
def chromium(camera=None, flags=()):
    """A browser whose webcam plays the .y4m or .mjpeg file ``camera``."""
    path = os.environ.get("MASKID_CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not path:
        (pytest.fail if os.environ.get("MASKID_NO_SKIPS") else pytest.skip)("Chromium is not installed")
    args = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        "--allow-loopback-in-peer-connection",
    ]
    args += [
        "--disable-quic",
        "--disable-sync",
        *flags,
        *([f"--use-file-for-fake-video-capture={camera}"] * bool(camera)),
    ]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=args) as browser,
    ):
        yield browser


@contextlib.contextmanager
def visitor(browser, url, **context):
    """A page in its own session. On leaving, it must have shown no traceback and asked no outside host."""
    options = {"viewport": {"width": 1280, "height": 1000}, "permissions": ["camera"]} | context
    with browser.new_context(**options) as session:
        page, asked = session.new_page(), set()
        page.set_default_timeout(60_000)
        session.on("request", lambda request: asked.add(urlsplit(request.url).hostname))
        page.goto(url)
        yield page
        assert page.get_by_test_id("stException").count() == 0
        assert page.get_by_text("Something went wrong").count() == 0
        assert asked <= {urlsplit(url).hostname, None}


def settle(page):
    """Wait until the page's script has finished."""
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def sign_in(page, name):
    page.get_by_role("textbox", name="Name").fill(name)
    page.get_by_role("textbox", name="Password").fill("the password")
    page.get_by_role("button", name="Sign in", exact=True).click()
    settle(page)


def take_photo(page):
    """Use a snapshot widget. A click before its camera shows a picture would do nothing."""
    page.wait_for_function("document.querySelector('[data-testid=stCameraInput] video')?.currentTime > 0.3")
    page.get_by_role("button", name="Take Photo").click()
    expect(page.get_by_role("button", name="Clear photo")).to_be_visible()
    settle(page)


def still_camera(rgb, path):
    """Write a file that shows one picture to `chromium`'s webcam."""
    path = path.with_suffix(".mjpeg")
    path.write_bytes(cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes() * 30)
    return path
