"""Keeping identified faces for an administrator to review."""

import time
from collections.abc import Sequence
from functools import partial

from maskid.gallery import Gallery
from maskid.gallery.identifier import Identification, Identifier
from maskid.media.images import encode_jpeg
from maskid.parallel import map_ordered
from maskid.store import sightings
from maskid.store.sightings import Sighting


def record(gallery: Gallery, seen: Sequence[Identification], source: str, when: float | None = None) -> None:
    """Store one sighting for each face, unless recording is off. ``source`` is one of `sightings.SOURCES`."""
    if seen and gallery.settings.record_sightings:
        made = partial(_sighting, gallery, gallery.current(), source, when or time.time())
        sightings.add(gallery.db, list(map_ordered(made, seen)))
        expire(gallery)


def expire(gallery: Gallery) -> None:
    sightings.expire(gallery.db, gallery.settings.keep_days, gallery.settings.keep_megabytes)


def _sighting(
    gallery: Gallery, identifier: Identifier, source: str, when: float, seen: Identification
) -> Sighting:
    match, jpeg = seen.match, encode_jpeg(seen.face.portrait)
    descriptor = identifier.describer.describe(seen.face.portrait, seen.masked)  # whole, and of this picture
    return Sighting(
        id=0,
        time=when,
        source=source,
        masked=seen.masked,
        named=match.person,
        candidates=[one.person for one in match.ranked],
        scores=[one.score for one in match.ranked],
        threshold=match.threshold,
        rate=match.rate,
        photo=gallery.nearest_photo(match.ranked[0].person, descriptor) if match.ranked else None,
        verdict=None,
        truth=None,
        size=len(jpeg) + len(descriptor.to_bytes()),
        jpeg=jpeg,
        space=identifier.describer.space,
        descriptor=descriptor.to_bytes(),
    )
