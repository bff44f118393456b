"""The upper-lower network's table: ``python -m benchmarks.training (--minutes N | --pack FOLDER)``.

With ``--minutes``, `maskid train` first fine-tunes the reference pack on CelebA.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import research
from maskid.evaluation.records import RunSettings
from maskid.evaluation.runs import Runs
from maskid.gallery import Gallery
from maskid.models.pack import Pack, load_pack
from maskid.training.record import read_record

_METHODS = ("uln", "default")
_TESTS = (
    ("MFR2", "mfr2", "neither"),
    ("LFW, bare", "lfw", "neither"),
    ("LFW, one masked", "lfw", "one"),
    ("LFW, both masked", "lfw", "both"),
)


def train(out: Path, minutes: float, data: Path) -> None:
    command = [sys.executable, "-m", "maskid", "train"]
    options = ["--out", out, "--minutes", str(minutes), "--models", research.pack_folder(), "--device", "cpu"]
    began = time.monotonic()
    environment = os.environ | {"MASKID_DATA": str(data)}
    subprocess.run(
        [*command, research.root() / "data" / "celeba", *map(str, options)], check=True, env=environment
    )
    print(f"The command took {time.monotonic() - began:.0f} s.")


def milliseconds(packs: list[Pack]) -> list[float]:
    """Each recogniser's median CPU time for one crop on one thread. They take turns, to share any noise."""
    faces = research.main_faces(packs[0], list(research.mfr2())[:100]).values()

    def once(pack: Pack, crop: np.ndarray) -> float:
        began = time.thread_time()
        pack.recogniser.run([crop])
        return time.thread_time() - began

    times = [[once(pack, face.crop) for pack in packs] for face in list(faces) * 3 if face]
    return (1000 * np.median(times, axis=0)).tolist()


def report(folder: Path, data: Path, lfw: bool) -> None:
    record = read_record(folder)
    if record is None:
        sys.exit(f"{folder} was not made by `maskid train`.")
    print(f"{record.samples:,} samples in {record.seconds:.0f} s on {record.device}. {record.verdict}")
    student, teacher = milliseconds([load_pack(folder), load_pack(research.pack_folder())])
    print(f"Time per face: {student:.2f} ms, the teacher's {teacher:.2f} ms: {student / teacher:.2f}×")
    print("| | " + " | ".join(_METHODS) + " |")
    runs = Runs(Gallery(data))
    metrics = {"accuracy": "accuracy", "TAR at FAR 0.2%": "tar_at_far_0.002"}
    for title, dataset, masks in _TESTS if lfw else _TESTS[:1]:
        settings = RunSettings("pairs", _METHODS, str(folder), pair_masks=masks)
        results = runs.evaluate(research.root() / "data" / dataset, settings).results
        for label, metric in metrics.items():
            figures = (f"{100 * results[method].metrics[metric]:.2f} |" for method in _METHODS)
            print(f"| {title}: {label} |", *figures, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, help="train for this long")
    parser.add_argument("--pack", type=Path, help="the pack to measure; with --minutes, where to keep it")
    parser.add_argument("--no-lfw", action="store_true", help="leave out the slow rows")
    arguments = parser.parse_args()
    if not arguments.minutes and not arguments.pack:
        parser.error("give --minutes or --pack")
    with tempfile.TemporaryDirectory() as scratch:
        folder, data = (arguments.pack or Path(scratch, "pack")).resolve(), Path(scratch, "data")
        if arguments.minutes:
            train(folder, arguments.minutes, data)
        report(folder, data, not arguments.no_lfw)


if __name__ == "__main__":
    main()
