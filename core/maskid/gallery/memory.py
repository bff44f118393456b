"""Keeps an `Identifier` in step with the store, which other programs may change at any time."""

import threading
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from maskid.gallery.identifier import Identifier
from maskid.matching.calibration import Calibration
from maskid.matching.descriptors import Describer, Descriptor
from maskid.matching.index import Entry
from maskid.matching.matcher import make_matcher
from maskid.matching.methods import method_named
from maskid.matching.reference import known_calibration, reference_calibration
from maskid.media.images import read_rgb
from maskid.models.pack import load_pack
from maskid.parallel import map_ordered
from maskid.progress import Progress
from maskid.store import people
from maskid.store.database import Database
from maskid.store.settings import Settings

_EMBED_BATCH, _LOAD_BATCH = 256, 20_000


class Memory:
    """New photos are added to the matcher in place. Any other change builds a new one."""

    def __init__(self, db: Database, settings: Callable[[], Settings]) -> None:
        self._db, self._settings = db, settings
        self._lock = threading.RLock()
        self._identifier: Identifier | None = None
        self._stamp: str | None = None
        self._built_from: object = None
        self._last_photo = 0

    def current(self, progress: Progress) -> Identifier:
        with self._lock:
            while self._identifier is None or self._stamp != self._db.stamp():
                self._catch_up(progress)
            return self._identifier

    def _catch_up(self, progress: Progress) -> None:
        db = self._db
        with db.transaction():
            stamp, settings, epoch = db.stamp(), self._settings(), db.get("epoch")
        method = method_named(settings.method)
        describer = method.describer(load_pack(str(settings.models), progress), progress)
        calibration = self._calibration(describer)
        recipe = epoch, describer.space, describer.pack.source, method, calibration, settings.voting
        if self._identifier is None or recipe != self._built_from:
            identifier, after = (
                Identifier(describer, make_matcher(method, calibration, settings.voting), {}, 0),
                0,
            )
        else:
            identifier, after = self._identifier, self._last_photo
        while True:
            with db.transaction():
                if db.get("epoch") != epoch:
                    return
                if not (missing := people.undescribed(db, describer.space, after)):
                    names, rows = people.names(db, after), people.descriptors(db, describer.space, after)
                    break
            self._describe(describer, missing, progress)
        self._identifier = None  # until it is whole again
        identifier.names.update(names)
        while batch := list(islice(rows, _LOAD_BATCH)):
            identifier.matcher.add(
                [
                    Entry(photo, person, Descriptor.from_bytes(data), other)
                    for photo, person, other, data in batch
                ]
            )
            after = batch[-1][0]
        self._identifier = replace(identifier, rate=settings.false_alarm_rate)
        self._stamp, self._built_from, self._last_photo = stamp, recipe, after

    def _calibration(self, describer: Describer) -> Calibration:
        """The one applied from a run, else the reference, which is kept if it had to be estimated."""
        db, space = self._db, describer.vector_space
        if applied := db.get(f"calibration {space}"):
            return Calibration.from_json(applied)
        if known := known_calibration(describer):
            return known
        if not (estimated := db.get(f"reference {space}")):
            db.put(f"reference {space}", estimated := reference_calibration(describer).to_json())
        return Calibration.from_json(estimated)

    def _describe(self, describer: Describer, missing: list[int], progress: Progress) -> None:
        """Re-embed from the stored portraits. Each batch is kept, so an interruption loses little."""

        def describe(photo: people.Photo) -> tuple[int, bytes]:
            return photo.id, describer.describe(read_rgb(photo.jpeg), photo.masked).to_bytes()

        for start in range(0, len(missing), _EMBED_BATCH):
            progress("Re-embedding the gallery", start, len(missing))
            photos = people.photos(self._db, missing[start : start + _EMBED_BATCH])
            people.add_descriptors(self._db, describer.space, dict(map_ordered(describe, photos.values())))
        progress("Re-embedding the gallery", len(missing), len(missing))
