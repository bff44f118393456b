"""How many strangers get a name at any moment of a long stay in front of the camera.

    python -m benchmarks.tracks [--fitting]

A stay is 30 looks at one person: a photo five times, shifted and blurred as video frames are, then their next
photo. Photos from different days differ more than frames do, so this is harsher than a real stay.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks import research
from maskid.faces.align import PORTRAIT
from maskid.faces.face import Face
from maskid.gallery.identifier import Identifier
from maskid.live.evidence import Evidence, Look, worth
from maskid.matching.calibration import DEFAULT_RATE
from maskid.matching.descriptors import Describer
from maskid.matching.index import Entry
from maskid.matching.matcher import make_matcher
from maskid.matching.methods import METHODS
from maskid.matching.reference import reference_calibration
from maskid.models.pack import Pack, load_pack
from maskid.parallel import map_ordered

LOOKS, PHOTOS, GALLERY = 30, 6, 20


@dataclass(frozen=True)
class Shares:
    """Of strangers named: from one look; if any look may name them; and by the pooling that maskid uses."""

    one_look: float
    any_look: float
    pooled: float


def jittered(face: Face, rng: np.random.Generator) -> Face:
    affine = cv2.getRotationMatrix2D((PORTRAIT / 2, PORTRAIT / 2), rng.normal(0, 2), rng.normal(1, 0.02))
    affine = affine + np.outer(rng.normal(0, 1, 2), (0, 0, 1))
    moved = cv2.warpAffine(face.portrait, affine, (PORTRAIT, PORTRAIT))
    return replace(face, portrait=cv2.GaussianBlur(moved, (5, 5), rng.uniform(0.3, 1.3)))


def stay_of(describer: Describer, photos: Sequence[Path], looks: int = LOOKS) -> list[Look]:
    faces = [face for face in research.main_faces(describer.pack, photos[:PHOTOS]).values() if face]
    rng = np.random.default_rng(0)
    frames = [jittered(faces[look * len(faces) // looks], rng) for look in range(looks if faces else 0)]
    return [Look(face, describer.describe(face.portrait, face.masked), worth(face)) for face in frames]


def ever_named(identifier: Identifier, stay: Sequence[Look]) -> bool:
    evidence = Evidence(identifier, stay[0])
    for look in stay[1:]:
        if evidence.match.named:
            break
        if evidence.admits(identifier, look, after_break=False):
            evidence.add(identifier, look)
        else:
            evidence = Evidence(identifier, look)
    return evidence.match.named


def strangers_named(
    describer: Describer, stays: Sequence[Sequence[Look]], draws: int, rate: float = DEFAULT_RATE
) -> Shares:
    """The mean over galleries of `GALLERY` of the people, drawn at random; the rest are the strangers."""
    rng, calibration, outcomes = np.random.default_rng(0), reference_calibration(describer), []
    for _ in range(draws):
        order = rng.permutation(len(stays)).tolist()
        matcher = make_matcher(METHODS["default"], calibration)
        matcher.add([Entry(person, person, stays[person][0].descriptor) for person in order[:GALLERY]])
        identifier = Identifier(describer, matcher, {}, rate)
        for person in order[GALLERY:]:
            named = [matcher.match(look.descriptor, rate).named for look in stays[person]]
            outcomes.append((np.mean(named), any(named), ever_named(identifier, stays[person])))
    return Shares(*np.array(outcomes).mean(axis=0).tolist())


def stays_of(pack: Pack, people: Sequence[Sequence[Path]], looks: int = LOOKS) -> list[list[Look]]:
    describer = METHODS["default"].describer(pack)
    return list(filter(None, map_ordered(lambda photos: stay_of(describer, photos, looks), people)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fitting", action="store_true", help="use the people kept for tuning")
    half = research.FITTING if parser.parse_args().fitting else research.REPORTING
    pack = load_pack(research.pack_folder())
    sets = {
        "LFW, bare": [photos for photos in research.people("lfw", half) if len(photos) >= 4][:120],
        "RMFRD, masked": research.people("rmfrd", half),
    }
    print("| Strangers | People | One look | Any of 30 looks | maskid over the stay |\n|---|---|---|---|---|")
    for name, people in sets.items():
        stays = stays_of(pack, people)
        shares = strangers_named(METHODS["default"].describer(pack), stays, draws=30)
        print(
            f"| {name} | {len(stays)} | {shares.one_look:.2%} | {shares.any_look:.2%} | {shares.pooled:.2%} |"
        )


if __name__ == "__main__":
    main()
