"""The research models and datasets that benchmarks read from the folder in ``MASKID_RESEARCH``."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from maskid.faces.face import Face
from maskid.faces.find import find_faces, main_face
from maskid.media.folders import walk
from maskid.media.images import read_rgb
from maskid.models.pack import Pack
from maskid.parallel import map_ordered

ALSO_IN_MFR2 = {
    "Ben_Affleck",
    "Floyd_Mayweather",
    "Imran_Khan",
    "Nancy_Pelosi",
    "Pharrell_Williams",
    "Simon_Cowell",
}
FITTING, REPORTING, EVERYONE = slice(0, None, 2), slice(1, None, 2), slice(None)


def root() -> Path:
    if not os.environ.get("MASKID_RESEARCH"):
        sys.exit("Set MASKID_RESEARCH to the folder that holds models/ and data/; see docs/architecture.md.")
    return Path(os.environ["MASKID_RESEARCH"]).resolve()


def pack_folder(name: str = "edgeface_xs") -> Path:
    return root() / "models" / name


def people(dataset: str, half: slice = EVERYONE) -> list[list[Path]]:
    """Each person's photos. People at even places in sorted order are for fitting, the rest for reporting."""
    folders = sorted(path for path in (root() / "data" / dataset).iterdir() if path.is_dir())[half]
    return [walk(folder) for folder in folders if folder.name not in ALSO_IN_MFR2]


def mfr2() -> dict[Path, bool]:
    """Every MFR2 photo, and whether its makers label it masked."""
    folder = root() / "data" / "mfr2"
    rows = [
        line.split(", ") for line in (folder / "mfr2_labels.txt").read_text().splitlines() if line.strip()
    ]
    return {
        folder / name / f"{name}_{int(number):04d}.png": kind.strip() != "no-mask"
        for name, number, kind in rows
    }


def main_faces(pack: Pack, paths: Sequence[Path]) -> dict[Path, Face | None]:
    def look(path: Path) -> Face | None:
        rgb = read_rgb(path)
        return main_face(find_faces(pack.detector, rgb), rgb.shape)

    return dict(zip(paths, map_ordered(look, paths), strict=True))
