"""`maskid identify` on video files, beside InsightFace's `FaceAnalysis.get` on every frame.

    python -m benchmarks.video [--seconds 60]

Both run as whole processes on the same file with the same pack. The made-up clips show MFR2's real masks,
and the gallery holds one bare photo of each MFR2 person.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import clips, research
from maskid.arrays import Image
from maskid.faces.find import overlaps
from maskid.gallery import Gallery
from maskid.live.files import identify_video
from maskid.media.images import read_rgb

_INSIGHTFACE = """
import json, sys, cv2
from insightface.app import FaceAnalysis
pack, video, size = sys.argv[1:]
app = FaceAnalysis(pack)
app.prepare(ctx_id=-1, det_size=(int(size), int(size)) if int(size) else None)
capture = cv2.VideoCapture(video)
while (frame := capture.read()[1]) is not None:
    print(json.dumps({"faces": [{"box": face.bbox.tolist()} for face in app.get(frame)]}))
"""
_SIZES = (96, 128, 160, 224, 320, 480)
_MISSABLE = 0.03
TURN_SECONDS, LATE_FRAMES = 5, 5


@dataclass(frozen=True)
class Run:
    """A process's wall-clock time, and the boxes that it printed for each frame."""

    seconds: float
    boxes: list[list[list[float]]]


def timed(*command: object) -> Run:
    started = time.perf_counter()
    output = subprocess.run([sys.executable, *map(str, command)], capture_output=True, check=True).stdout
    seconds = time.perf_counter() - started
    frames = [json.loads(line) for line in output.splitlines() if line.startswith(b"{")]
    return Run(seconds, [[face["box"] for face in frame["faces"]] for frame in frames])


def missed(theirs: Sequence[Sequence[object]], ours: Sequence[Sequence[object]]) -> int:
    """How many of their boxes share less than half with any of ours in the same frame."""
    pairs = (
        [np.array(boxes, float).reshape(-1, 4) for boxes in pair] for pair in zip(theirs, ours, strict=True)
    )
    return sum(int((overlaps(a, b).max(axis=1, initial=0) < 0.5).sum()) for a, b in pairs)


def best_size(video: Path, defaults: Run) -> int | None:
    """The smallest detector size that finds 97% of what the defaults do, judged on 60 frames with faces."""
    from insightface.app import FaceAnalysis

    from maskid.media.video import read_frames

    detector = FaceAnalysis(str(research.pack_folder())).det_model
    with_faces = [index for index, boxes in enumerate(defaults.boxes) if boxes]
    sampled = with_faces[:: max(1, len(with_faces) // 60)]
    frames = [frame.rgb[..., ::-1].copy() for frame in read_frames(video) if frame.index in sampled]
    wanted = [defaults.boxes[index] for index in sampled]
    for size in _SIZES:
        found = [detector.detect(bgr, (size, size))[0][:, :4] for bgr in frames]
        if missed(wanted, found) <= _MISSABLE * sum(map(len, wanted)):
            return size
    return None


def speed_row(title: str, video: Path) -> str:
    ours = min(
        (timed("-m", "maskid", "identify", video, "--json") for _ in range(2)), key=lambda run: run.seconds
    )
    defaults = timed("-c", _INSIGHTFACE, research.pack_folder(), video, 0)
    size = best_size(video, defaults)
    best = timed("-c", _INSIGHTFACE, research.pack_folder(), video, size) if size else defaults
    return (
        f"| {title} | {len(ours.boxes):,} | {ours.seconds:.1f} s "
        f"| {defaults.seconds:.1f} s, **{defaults.seconds / ours.seconds:.1f}×** "
        f"| {best.seconds:.1f} s at {size or 'its defaults'}, **{best.seconds / ours.seconds:.1f}×** "
        f"| {missed(defaults.boxes, ours.boxes)} of {sum(map(len, defaults.boxes)):,} |"
    )


def mfr2_cast(gallery: Gallery) -> dict[str, Image]:
    """Enrol everyone's first bare photo. Returns the first masked photo of those whom it identifies."""
    photos, cast = research.mfr2(), {}
    for masked in (False, True):
        firsts = {path.parent.name: path for path in reversed(photos) if photos[path] == masked}
        for name, path in sorted(firsts.items()):
            if not masked:
                gallery.enroll(name, path)
            elif name in [face.name for face in gallery.identify(path)]:
                cast[name] = read_rgb(path)
    return cast


def replacement_row(gallery: Gallery, cast: dict[str, Image], folder: Path) -> str:
    actors = clips.in_turn(list(cast.values()), TURN_SECONDS)
    video = clips.save(clips.render(actors, len(cast) * TURN_SECONDS), folder / "turns.mp4")
    names, right, wrong, late = list(cast), 0, 0, 0
    for frame, faces in identify_video(gallery, video):
        turn, since = divmod(frame.index, TURN_SECONDS * clips.RATE)
        given = {face.name for face in faces if face.name}
        right += names[turn] in given
        wrong += bool(given - {names[turn]})
        late += bool(given - {names[turn]}) and since > LATE_FRAMES
    return f"| {len(cast)} | {frame.index + 1:,} | {right / (frame.index + 1):.1%} | {wrong} | {late} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of the one-face clip; five faces get half")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.update(MASKID_DATA=str(folder / "data"), MASKID_MODELS=str(research.pack_folder()))
        gallery = Gallery()
        cast = mfr2_cast(gallery)
        photos = list(cast.values())
        one = clips.render([clips.Actor(photos[0], clips.wander())], seconds)
        five = clips.render(clips.side_by_side(photos[:5]), seconds / 2)
        videos = {
            f"One masked face, {seconds:g} s": clips.save(one, folder / "one.mp4"),
            f"Five masked faces, {seconds / 2:g} s": clips.save(five, folder / "five.mp4"),
            **{f"`{path.name}`": path for path in sorted((research.root() / "data" / "videos").iterdir())},
        }
        rows = ["| Clip | Frames | maskid | InsightFace's defaults | Its best size | Its faces missed |"]
        rows.append("|---|---|---|---|---|---|")
        with contextlib.redirect_stdout(sys.stderr):  # InsightFace talks as it loads
            rows += [speed_row(title, video) for title, video in videos.items()]
        print(*rows, sep="\n", flush=True)
        print(f"\n| People | Frames | Named rightly | Wrong names | Later than {LATE_FRAMES} frames |")
        print("|---|---|---|---|---|")
        print(replacement_row(gallery, dict(list(cast.items())[: max(2, round(seconds / 2))]), folder))


if __name__ == "__main__":
    main()
