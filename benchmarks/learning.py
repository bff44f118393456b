"""What 20 verdicts gain: ``python -m benchmarks.learning``.

Fifteen people of RMFRD's reporting half enrol one masked photo each. Half of their other photos, and half of
the strangers', are recorded; the 20 most doubtful get the verdict that RMFRD's labels imply. The other half
is never shown to the gallery, and is scored before and after.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import research
from maskid import Gallery
from maskid.faces.face import Face
from maskid.gallery.identifier import Identification
from maskid.review import verdicts
from maskid.review.recording import record
from maskid.store import sightings
from maskid.store.database import Database

ENROLLED, STRANGERS, VERDICTS = 15, 40, 20


@dataclass(frozen=True)
class Score:
    errors: float
    """The share of enrolled people's unseen photos that do not get their name."""
    strangers_named: float


def _identify(gallery: Gallery, face: Face) -> Identification:
    identifier = gallery.current()
    descriptor = identifier.describe(face)
    return identifier.name([face], [descriptor], [identifier.matcher.match(descriptor, identifier.rate)])[0]


def _score(gallery: Gallery, faces: dict[Path, Face], unseen: Sequence[Path]) -> Score:
    enrolled = set(gallery.current().names.values())
    named = [(path.parent.name, _identify(gallery, faces[path]).name) for path in unseen]
    return Score(
        float(np.mean([given != truth for truth, given in named if truth in enrolled])),
        float(np.mean([given is not None for truth, given in named if truth not in enrolled])),
    )


def experiment(seed: int) -> tuple[Score, Score]:
    rng, gallery = np.random.default_rng(seed), Gallery(Database(None), research.pack_folder())
    people = research.people("rmfrd", research.REPORTING)
    people = sorted((people[n] for n in rng.permutation(len(people))), key=lambda photos: len(photos) < 4)
    people = people[: ENROLLED + STRANGERS]
    found = research.main_faces(gallery.pack, [path for photos in people for path in photos])
    faces = {path: face for path, face in found.items() if face}
    seen: list[Path] = []
    unseen: list[Path] = []
    for place, photos in enumerate(people):
        photos = [photos[n] for n in rng.permutation(len(photos)) if photos[n] in faces]
        if place < ENROLLED:
            gallery.enroll_face(photos[0].parent.name, faces[photos.pop()])
        seen, unseen = seen + photos[::2], unseen + photos[1::2]
    before, enrolled = _score(gallery, faces, unseen), set(gallery.current().names.values())
    record(gallery, [_identify(gallery, faces[path]) for path in seen], "upload")
    truths = dict(zip(sorted(sightings.listed(gallery.db, sightings.Filter())), seen, strict=True))
    for sighting in sightings.listed(gallery.db, sightings.Filter(), limit=VERDICTS):
        name = truths[sighting].parent.name
        verdicts.give(gallery, [sighting], "someone else" if name in enrolled else "stranger", "labels", name)
    return before, _score(gallery, faces, unseen)


if __name__ == "__main__":
    for label, scores in zip(("Before", "After"), zip(*map(experiment, range(10)), strict=True), strict=True):
        errors, named = np.mean([(score.errors, score.strangers_named) for score in scores], axis=0)
        print(f"| {label} | {errors:.1%} | {named:.1%} |")
