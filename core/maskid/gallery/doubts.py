"""Finds gallery photos that may be filed under the wrong name, since one of those attracts strangers."""

from collections.abc import Collection, Sequence
from itertools import groupby

import numpy as np

from maskid.arrays import unit
from maskid.gallery.identifier import Identifier
from maskid.matching.descriptors import Descriptor
from maskid.parallel import map_ordered
from maskid.store import people
from maskid.store.database import Database

_UNLIKE = 2.3  # deviations above what strangers score; one stranger in fifty reaches it


def flag_doubts(
    db: Database, identifier: Identifier, owners: Sequence[int], new: Collection[int] | None = None
) -> None:
    """Record whom these people's ``new`` photos (by default, all) resemble, and which stand apart."""

    def resembles(person: int, descriptor: Descriptor) -> int | None:
        match = identifier.matcher.match(descriptor, identifier.rate, depth=2)
        rivals = [one.person for one in match.ranked if one.person != person and one.score >= match.threshold]
        return rivals[0] if rivals else None

    def check(rows: list[tuple[int, int, bytes]]) -> dict[int, tuple[int | None, bool]]:
        descriptors = [Descriptor.from_bytes(data) for *_, data in rows]
        vectors, spread = (
            np.stack([one.vectors[-1] for one in descriptors]),
            identifier.matcher.calibration.mixed,
        )
        to_the_rest = np.vecdot(vectors, unit(vectors.sum(axis=0) - vectors))
        unlike = (to_the_rest < spread.mean + _UNLIKE * spread.sd) & (len(rows) > 1)
        return {
            photo: (resembles(person, descriptor), bool(apart))
            for (photo, person, _), descriptor, apart in zip(rows, descriptors, unlike, strict=True)
            if new is None or photo in new
        }

    for start in range(0, len(owners), 500):
        rows = sorted(
            people.descriptors_of(db, identifier.describer.space, owners[start : start + 500]),
            key=lambda row: row[1],
        )
        found = map_ordered(check, (list(group) for _, group in groupby(rows, key=lambda row: row[1])))
        people.set_doubts(db, {photo: doubt for doubts in found for photo, doubt in doubts.items()})
