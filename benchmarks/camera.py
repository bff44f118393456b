"""The live page in a real browser whose fake webcam plays at 30 frames a second.

    python -m benchmarks.camera                speed, with the reference pack and with a slowed recogniser
    python -m benchmarks.camera --minutes 20   three viewers at once: memory, and who sees whom

Frames and names are counted in the browser, from the pixels of the video that comes back.
"""

import argparse
import contextlib
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from playwright.sync_api import Locator, Page
from playwright.sync_api import TimeoutError as BrowserTimeout

from benchmarks import clips, research
from benchmarks.video import mfr2_cast
from maskid.arrays import Image
from maskid.gallery import Gallery
from tests.browser import chromium, dashboard

SLOW_RECOGNISER = """
import time
from maskid.models.recognisers import OnnxRecogniser
run = OnnxRecogniser.run
OnnxRecogniser.run = lambda self, crops: (time.sleep(0.15), run(self, crops))[1]
"""
# Notes the click on Start, the returned video's first frame, and its first with a name tag's colour.
_WATCH = """() => {
    const canvas = new OffscreenCanvas(80, 60).getContext("2d", {willReadFrequently: true});
    const marks = (window.marks = {});
    const look = (video) => video.requestVideoFrameCallback((now) => {
        marks.first ??= now;
        canvas.drawImage(video, 0, 0, 80, 60);
        const pixels = canvas.getImageData(0, 0, 80, 60).data;
        let tagged = 0;
        for (let at = 0; at < pixels.length; at += 4)
            tagged += Math.hypot(pixels[at] - 11, pixels[at + 1] - 114, pixels[at + 2] - 133) < 25;
        if (tagged >= 8) marks.named = now; else look(video);
    });
    document.addEventListener("click", () => (marks.clicked = performance.now()), true);
    document.addEventListener("loadedmetadata", (event) => look(event.target), true);
}"""
_FRAMES = "video => [video.getVideoPlaybackQuality().totalVideoFrames, performance.now()]"


@contextlib.contextmanager
def viewer(url: str, webcam: Path) -> Iterator[tuple[Page, Locator]]:
    """A browser of its own with the camera started: the page, and the video in it."""
    with chromium(webcam) as browser:
        page = browser.new_page(permissions=["camera"])
        page.set_default_timeout(120_000)
        page.goto(url)
        player = page.frame_locator("iframe")
        button = player.get_by_role("button", name="Start camera")
        button.evaluate(_WATCH)
        button.click()
        yield page, player.locator("video")


def frame_rate(page: Page, video: Locator, seconds: float) -> float:
    frames, began = video.evaluate(_FRAMES)
    page.wait_for_timeout(1000 * seconds)
    more, ended = video.evaluate(_FRAMES)
    return 1000 * (more - frames) / (ended - began)


def speed_row(title: str, webcam: Path, prelude: str = "") -> str:
    with dashboard(prelude=prelude, stdout=subprocess.DEVNULL) as url, viewer(url, webcam) as (page, video):
        page.get_by_text("· score").first.wait_for()
        page.wait_for_timeout(2000)
        marks = video.evaluate("() => window.marks")
        first, clicked = ((marks["named"] - marks[mark]) / 1000 for mark in ("first", "clicked"))
        return f"| {title} | {frame_rate(page, video, 10):.1f} | {first:.2f} s | {clicked:.2f} s |"


@dataclass
class Watcher:
    """A viewer of the soak, whose webcam shows their ``own`` people in turn, so that stays keep ending."""

    own: list[str]
    webcam: Path
    seen: set[str] = field(default_factory=set)
    frames_per_second: float = 0.0
    drops: int = 0

    def watch(self, url: str, everyone: Sequence[str], stopped: threading.Event) -> None:
        with viewer(url, self.webcam) as (page, video):
            video.wait_for()
            page.set_default_timeout(15_000)
            while not stopped.is_set():
                try:
                    self.frames_per_second = frame_rate(page, video, 4)
                except BrowserTimeout:  # an overloaded machine can lose the connection
                    self.drops += 1
                    page.frame_locator("iframe").get_by_role("button", name="Start camera").click(
                        timeout=120_000
                    )
                text = page.get_by_test_id("stMain").inner_text()  # holds the last eight stays too
                self.seen = self.seen | {name for name in everyone if name in text}


def soak(cast: dict[str, Image], folder: Path, minutes: float, rate: int) -> None:
    names, watchers, stopped = list(cast)[:6], [], threading.Event()
    for first in range(3):
        frames = clips.render(clips.in_turn([cast[name] for name in names[first::3]], 5), 10)
        watchers.append(Watcher(names[first::3], clips.save_webcam(frames, folder / f"{first}.y4m", rate)))
    print("| Minute | Server's memory | Threads | Frames a second | Drops | Own names | Others' names |")
    print("|---|---|---|---|---|---|---|")
    with dashboard(stdout=subprocess.DEVNULL) as url, ThreadPoolExecutor(3) as pool:
        (server,) = psutil.Process().children()
        watching, began = [pool.submit(one.watch, url, names, stopped) for one in watchers], time.monotonic()
        try:
            for minute in [minutes * share for share in (0.1, 0.25, 0.5, 0.75, 1)]:
                for ended in wait(watching, began + 60 * minute - time.monotonic(), FIRST_EXCEPTION).done:
                    ended.result()
                rates = ", ".join(f"{one.frames_per_second:.0f}" for one in watchers)
                own = sum(len(one.seen.intersection(one.own)) for one in watchers)
                others = sum(len(one.seen.difference(one.own)) for one in watchers)
                memory = f"{server.memory_info().rss / 1e6:.0f} MB | {server.num_threads()}"
                drops = sum(one.drops for one in watchers)
                print(f"| {minute:g} | {memory} | {rates} | {drops} | {own} of 6 | {others} |", flush=True)
        finally:
            stopped.set()
            wait(watching)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, help="run the three-viewer soak for this long instead")
    parser.add_argument(
        "--rate", type=int, default=clips.RATE, choices=(5, 10, 15, 30), help="of its webcams"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.update(MASKID_DATA=str(folder / "data"), MASKID_MODELS=str(research.pack_folder()))
        cast = mfr2_cast(Gallery())
        if options.minutes:
            soak(cast, folder, options.minutes, options.rate)
            return
        photos = list(cast.values())
        one = clips.save_webcam(
            clips.render([clips.Actor(photos[0], clips.wander())], 14), folder / "one.y4m"
        )
        five = clips.save_webcam(clips.render(clips.side_by_side(photos[:5]), 14), folder / "five.y4m")
        print("| In view | Frames a second | First name after the first frame | After pressing Start |")
        print("|---|---|---|---|")
        print(speed_row("One masked face", one), flush=True)
        print(speed_row("Five masked faces", five), flush=True)
        print(speed_row("One masked face, recogniser slowed by 150 ms a crop", one, SLOW_RECOGNISER))


if __name__ == "__main__":
    main()
