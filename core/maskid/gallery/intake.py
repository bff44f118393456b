"""Enrolling many files: skip those already in, embed the rest on every core, store them in batches."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from maskid.errors import InputError
from maskid.gallery.doubts import flag_doubts
from maskid.gallery.enrolment import Outcome, Submission, prepare
from maskid.gallery.identifier import Identifier
from maskid.matching.descriptors import Describer
from maskid.media.folders import MEDIA_SUFFIXES, person_files
from maskid.names import check_name, name_key
from maskid.parallel import map_photos
from maskid.progress import Progress, counted
from maskid.store import people
from maskid.store.database import Database

_BATCH = 200


def survey(folder: Path, short_labels: bool) -> tuple[list[Submission], list[Outcome]]:
    """The files in a folder's person folders, and a refusal for each that lies outside them."""
    if folder.is_file():
        raise InputError(f"{folder} is one file, so say whose it is: `maskid enroll --name NAME FILE`.")
    submissions, loose = [], []
    for name, path in person_files(folder, MEDIA_SUFFIXES):
        label = str(path.relative_to(folder) if short_labels else path)
        if name:
            submissions.append(Submission(name, label, path))
        else:
            loose.append(Outcome("", label, "refused", ("It is in no person's folder.",)))
    if not submissions:
        raise InputError(
            "The folder has no subfolders with photos. Make one for each person, named after them; or give "
            "a name to enrol these photos as one person."
        )
    return submissions, loose


def take_in(
    db: Database, describer: Describer, submissions: Sequence[Submission], progress: Progress
) -> list[Outcome]:
    """An outcome for each submission. A person is stored together with their first photo, never alone."""
    outcomes = [Outcome(one.name, one.label, "unchanged") for one in submissions]
    jobs: dict[int, tuple[Submission, str]] = {}
    for place, submission in enumerate(submissions):
        try:
            jobs[place] = replace(submission, name=check_name(submission.name)), submission.digest()
        except InputError as error:
            outcomes[place] = replace(outcomes[place], status="refused", notes=(str(error),))
    known = people.digests(db, [submission.name for submission, _ in jobs.values()])
    for place, (submission, digest) in list(jobs.items()):
        if submission.face is None and (name_key(submission.name), digest) in known:
            del jobs[place]
    people.check_room(db, len(jobs))
    prepared = counted(
        map_photos(partial(prepare, describer), jobs.values()), len(jobs), "Enrolling", progress
    )
    results = zip(jobs, prepared, strict=True)
    while batch := list(islice(results, _BATCH)):
        ids = iter(
            people.add(db, [photo for _, made in batch if not isinstance(made, str) for photo in made])
        )
        for place, made in batch:
            if isinstance(made, str):
                outcomes[place] = replace(outcomes[place], status="refused", notes=(made,))
            elif added := tuple(filter(None, list(islice(ids, len(made))))):
                outcomes[place] = replace(outcomes[place], status="added", photos=added)
    return outcomes


def with_warnings(db: Database, identifier: Identifier, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Check the added photos against the whole gallery, now that all of them are in it."""
    added = [photo for outcome in outcomes for photo in outcome.photos]
    flag_doubts(db, identifier, people.owners(db, added), set(added))
    warnings: dict[int, list[str]] = {}
    for start in range(0, len(added), 1000):
        warnings |= {
            id: photo.warnings for id, photo in people.photos(db, added[start : start + 1000]).items()
        }
    return [
        replace(
            outcome,
            notes=tuple(dict.fromkeys(note for id in outcome.photos for note in warnings.get(id, ()))),
        )
        if outcome.photos
        else outcome
        for outcome in outcomes
    ]
