"""Clicks in a real browser, with 10,000 made-up people and 100,000 sightings: ``python -m benchmarks.pages``.

Each time runs from the click until the page's script has finished and its result is on screen.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import Page

from benchmarks import research
from benchmarks.scale import crowded_gallery
from maskid import Gallery
from maskid.media import samples
from maskid.review.recording import record
from maskid.store import sightings
from tests.browser import chromium, dashboard, settle, visitor

_WATCH = """() => { window.finished = new Promise(done => {
    const app = document.querySelector('[data-testid=stApp]');
    let start = performance.now();
    for (const kind of ['pointerdown', 'keydown', 'change'])
        addEventListener(kind, () => start = performance.now(), {once: true, capture: true});
    new MutationObserver(() => {
        if (app.dataset.testScriptState == 'notRunning')
            requestAnimationFrame(() => done(performance.now() - start));
    }).observe(app, {attributeFilter: ['data-test-script-state']});
})}"""


def add_sightings(gallery: Gallery, size: int) -> None:
    record(gallery, gallery.identify(samples.astronaut()), "upload")
    (one,) = sightings.get(gallery.db, sightings.listed(gallery.db, sightings.Filter()))
    for start in range(0, size, 5000):
        copies = [
            replace(one, time=time.time() - n, threshold=n * 7919 % size / size, jpeg=one.jpeg + b"%d" % n)
            for n in range(start, start + 5000)
        ]
        sightings.add(gallery.db, copies)


def clicks(page: Page) -> dict[str, Callable[[], object]]:
    def on(role: str, name: str) -> Callable[[], None]:
        return lambda: page.get_by_role(role, name=name).first.click()  # type: ignore[arg-type]

    def search() -> None:
        page.get_by_role("textbox", name="Search").fill("up 0042")
        page.keyboard.press("Enter")

    return {
        "Open Gallery": on("link", "Gallery"),
        "Next page of people": on("button", "Next page"),
        "Search for a name": search,
        "Open a person": on("button", "Open"),
        "Back to everyone": on("button", "Everyone"),
        "Open Review": on("link", "Review"),
        "Next page of sightings": on("button", "Next page"),
        "Give a verdict": on("button", "This one"),
        "Undo it": on("button", "Undo the last verdict"),
        "Error rates": on("tab", "Error rates"),
        "Open Mask synthesis": on("link", "Mask synthesis"),
        "Open Evaluation": on("link", "Evaluation"),
        "Open Settings": on("link", "Settings"),
        "Open Identify": on("link", "Identify"),
        "Choose Photos": on("radio", "Photos"),
        "Identify an upload": lambda: page.locator("input[type=file]").set_input_files(samples.astronaut()),
    }


def rows(scratch: Path) -> Iterator[str]:
    add_sightings(crowded_gallery(scratch / "pages", 10_000), 100_000)
    os.environ.update(MASKID_DATA=str(scratch / "pages"), MASKID_MODELS=str(research.pack_folder()))
    times: dict[str, list[float]] = {}
    with dashboard() as url, chromium() as browser, visitor(browser, url) as page:
        page.get_by_role("radio", name="Photos").wait_for()
        for _ in range(4):
            for label, click in clicks(page).items():
                settle(page)
                page.evaluate(_WATCH)
                click()
                times.setdefault(label, []).append(page.evaluate("window.finished"))
    yield "| Click | First time | After that |\n|---|---|---|"
    for label, (first, *later) in times.items():
        yield f"| {label} | {first:.0f} ms | {statistics.median(later):.0f} ms |"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for line in rows(Path(folder)):
            print(line, flush=True)
