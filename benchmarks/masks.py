"""How well synthetic masks land, and how fast `maskid mask` runs.

    python -m benchmarks.masks [--coverage-photos N] [--speed-photos N]

Uses the first photo of LFW people from the reporting half.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import dlib
import numpy as np

from benchmarks import research
from maskid.arrays import Floats, Image
from maskid.errors import InputError
from maskid.faces.landmarks import load_landmarker
from maskid.masks.photos import Outfit, mask_photo
from maskid.media.folders import walk
from maskid.media.images import read_rgb
from maskid.models.pack import Pack, load_pack

HOG = dlib.get_frontal_face_detector()


def opacity(pack: Pack, rgb: Image, key: str) -> Floats:
    """How far each pixel moves, in 0..255, when the same mask is dyed white instead of black."""
    white, black = (
        mask_photo(pack, load_landmarker(), rgb, Outfit(colour=(level, level, level)), key).rgb
        for level in (255, 0)
    )
    return cv2.absdiff(white, black).mean(axis=2)


def judged_points(rgb: Image, yunet: Path | None) -> tuple[Floats, Floats] | None:
    """Eyes, and nose tip and mouth, of the most central face, found without the pipeline's detector."""
    if yunet:
        _, rows = cv2.FaceDetectorYN.create(str(yunet), "", rgb.shape[1::-1], 0.6).detect(
            rgb[..., ::-1].copy()
        )
        found = [] if rows is None else [(row[4:8].reshape(2, 2), row[8:14].reshape(3, 2)) for row in rows]
    else:
        boxes = [(box.left(), box.top(), box.right(), box.bottom()) for box in HOG(rgb, 1)]
        shapes = [load_landmarker().predictor.predict(rgb, box) for box in boxes]
        found = [(shape[36:48], shape[[30, *range(48, 68)]]) for shape in shapes]
    middle = np.array(rgb.shape[1::-1]) / 2
    return min(found, key=lambda points: float(np.linalg.norm(points[1][0] - middle)), default=None)


def coverage(pack: Pack, photos: list[Path], yunet: Path | None) -> None:
    """A photo passes if the mask is opaque on the nose tip and mouth and leaves no trace on the eyes."""
    passed = unjudged = 0
    for path in photos:
        rgb = read_rgb(path)
        points = judged_points(rgb, yunet)
        if points is None:
            unjudged += 1
            continue
        try:
            moved = opacity(pack, rgb, path.name)
        except InputError as error:
            print(f"  {path.name}: {error}")
            continue
        last = np.array(rgb.shape[1::-1]) - 1
        eyes, covered = (moved[tuple(np.clip(np.rint(p), 0, last).astype(int).T[::-1])] for p in points)
        if eyes.max() == 0 and covered.min() > 60:
            passed += 1
        else:
            print(f"  {path.name}: eyes moved by {eyes.max():.0f}, nose and mouth by {covered.min():.0f}")
    judged = len(photos) - unjudged
    print(f"Covered with eyes clear: {passed} of {judged} ({passed / judged:.1%}); {unjudged} not judged")


def speed(photos: list[Path]) -> None:
    """Times the whole command, start-up and writing included."""
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "bare"), Path(scratch, "masked")
        source.mkdir()
        for path in photos:
            shutil.copy(path, source)
        command: list[str | Path] = [
            sys.executable,
            "-m",
            "maskid",
            "mask",
            source,
            target,
            "--data",
            Path(scratch, "data"),
        ]
        started = time.perf_counter()
        subprocess.run([*command, "--models", research.pack_folder()], check=True, capture_output=True)
        seconds, written = time.perf_counter() - started, len(walk(target))
    print(
        f"maskid mask: {written} of {len(photos)} photos in {seconds:.1f} s, {written / seconds:.0f} a second"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coverage-photos", type=int, default=200)
    parser.add_argument("--speed-photos", type=int, default=2000)
    args = parser.parse_args()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    people = research.people("lfw", research.REPORTING)
    photos = [people[i][0] for i in np.random.default_rng(0).permutation(len(people))]
    if args.coverage_photos:
        for yunet in (None, next(research.pack_folder("yunet").glob("*.onnx"))):
            print("Judged by", "YuNet's five points" if yunet else "dlib's detector and 68 points")
            coverage(load_pack(research.pack_folder()), photos[: args.coverage_photos], yunet)
    if args.speed_photos:
        speed(photos[: args.speed_photos])


if __name__ == "__main__":
    main()
