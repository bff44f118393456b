"""Photos, beside InsightFace with the same pack: ``python -m benchmarks.photos``.

maskid also searches a gallery and says who is masked; InsightFace only detects and embeds. Its best
detector size is the fastest of those tried that finds as many faces as its default, give or take 5%.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import skimage.data

from benchmarks import insightface_photos, research
from benchmarks.accuracy import mfr2_split
from benchmarks.timing import median_seconds, seconds
from maskid import Gallery
from maskid.arrays import Image
from maskid.faces.find import overlaps
from maskid.media import samples
from maskid.media.images import encode_jpeg, read_rgb

PHOTOS = 1500


def scenes(lfw: list[Path]) -> dict[str, Image]:
    large = cv2.resize(skimage.data.coffee(), (4000, 3000), interpolation=cv2.INTER_CUBIC)
    large[300:2348, 200:2248] = cv2.resize(read_rgb(samples.astronaut()), (2048, 2048))
    large[2400:2586, 3300:3486] = read_rgb(lfw[0])
    crowd = np.vstack([np.hstack([read_rgb(path) for path in lfw[row : row + 6]]) for row in range(0, 30, 6)])
    usual = cv2.resize(read_rgb(samples.astronaut())[:384], (640, 480))
    return {"One 640×480 photo": usual, "One 12-megapixel photo": large, "A crowd of 30 faces": crowd}


def row(label: str, ours: float, theirs: dict[int, tuple[float, int]], note: str = "") -> str:
    """``theirs`` has the time and the number of faces at each detector size."""
    size = min(
        (size for size in theirs if theirs[size][1] >= 0.95 * theirs[0][1]), key=lambda size: theirs[size][0]
    )
    usual, best = theirs[0][0], theirs[size][0]

    def shown(time: float) -> str:
        return f"{time:.2f} s" if ours > 0.4 else f"{time * 1000:.0f} ms"

    cells = (
        f"{shown(usual)} ({usual / ours:.1f}×) | {shown(best)} at {size or 'default'} ({best / ours:.1f}×)"
    )
    return f"| {label} | {shown(ours)} | {cells} | {note} |"


def as_processes(label: str, gallery: Gallery, path: Path, sizes: tuple[int, ...], repeats: int) -> str:
    def run(*arguments: object) -> tuple[float, str]:
        command = [sys.executable, "-m", *map(str, arguments)]
        runs = [seconds(lambda: subprocess.check_output(command, text=True)) for _ in range(repeats)]
        return sorted(runs)[repeats // 2]

    ours, output = run(
        "maskid", "identify", path, "--json", "--data", gallery.db.folder, "--models", gallery.pack.source
    )
    theirs = {}
    for size in sizes:
        time, counts = run("benchmarks.insightface_photos", gallery.pack.source, size, path)
        theirs[size] = time, sum(int(line) for line in counts.splitlines() if line.isdigit())
    return row(label, ours, theirs, f"{output.count('masked'):,} faces; its default finds {theirs[0][1]:,}")


def in_library(label: str, gallery: Gallery, path: Path) -> str:
    ours, found = median_seconds(lambda: gallery.identify(path)), gallery.identify(path)
    theirs, missed = {}, 0
    for size in (0, 128, 320, 640):
        analysis = insightface_photos.load(gallery.pack.source, size)
        boxes = np.array([face.bbox for face in analysis.get(cv2.imread(str(path)))]).reshape(-1, 4)
        theirs[size] = median_seconds(lambda one=analysis: one.get(cv2.imread(str(path)))), len(boxes)  # type: ignore[misc]
        if not size:
            missed = int((overlaps(boxes, np.array([face.box for face in found])).max(axis=1) < 0.5).sum())
    return row(
        f"{label}, library", ours, theirs, f"{len(found)} found; {missed} of its {theirs[0][1]} missed"
    )


def rows(scratch: Path) -> Iterator[str]:
    yield "| | maskid | InsightFace's defaults | InsightFace's best size | Faces |\n|---|---|---|---|---|"
    gallery = Gallery(scratch / "data", research.pack_folder())
    for path in mfr2_split()[0]:
        gallery.enroll(path.parent.name, path)
    lfw = [path for photos in research.people("lfw", research.REPORTING) for path in photos][:PHOTOS]
    (scratch / "lfw").mkdir()
    for path in lfw:
        shutil.copy(path, scratch / "lfw")
    for place, (label, rgb) in enumerate(scenes(lfw).items()):
        (path := scratch / f"{place}.jpg").write_bytes(encode_jpeg(rgb, 92))
        yield in_library(label, gallery, path)
        yield as_processes(f"{label}, cold command", gallery, path, (0, 640), 3)
    yield as_processes(f"{PHOTOS:,} LFW photos, command", gallery, scratch / "lfw", (0, 128, 160), 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for line in rows(Path(folder)):
            print(line, flush=True)
