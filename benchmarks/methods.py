"""Time per face for each method, and for enrolling: ``python -m benchmarks.methods``."""

import tempfile
from pathlib import Path

from benchmarks import research
from benchmarks.accuracy import mfr2_split
from benchmarks.timing import seconds
from maskid import Gallery
from maskid.matching.methods import METHODS


def main(scratch: Path) -> None:
    enrolled, probes = mfr2_split()
    gallery = Gallery(scratch, research.pack_folder())
    for path in enrolled:
        gallery.enroll(path.parent.name, path)
    print("| Method | One masked photo, from file to name |\n|---|---|")
    for name in METHODS:
        if name != "uln":
            gallery.override(method=name)
            gallery.identify(probes[0])
            some = probes[:: 10 if METHODS[name].use_dlib else 1]
            time = sum(seconds(lambda: gallery.identify(path))[0] for path in some)  # noqa: B023
            print(f"| `{name}` | {time / len(some) * 1000:.0f} ms |")
    gallery.override(method="default")
    for label in ("Enrolling", "Enrolling again"):
        time, outcomes = seconds(lambda: gallery.enroll_folder(research.root() / "data" / "faces96"))
        print(f"{label} {len(outcomes):,} photos: {time:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
