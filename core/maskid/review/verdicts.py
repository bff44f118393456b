"""Giving and undoing verdicts, and what they teach the gallery."""

from collections.abc import Sequence
from dataclasses import replace

from maskid.digests import sha256_of
from maskid.errors import InputError
from maskid.gallery import Gallery
from maskid.matching.descriptors import Describer, Descriptor
from maskid.media.images import read_rgb
from maskid.names import check_name
from maskid.parallel import map_ordered
from maskid.store import people, sightings, verdicts
from maskid.store.people import NewPhoto
from maskid.store.sightings import Sighting, Verdict


def descriptor_of(sighting: Sighting, describer: Describer) -> Descriptor:
    """The stored descriptor or, if the pack or method has changed since, a new one."""
    if sighting.space == describer.space:
        return Descriptor.from_bytes(sighting.descriptor)
    return describer.describe(read_rgb(sighting.jpeg), sighting.masked)


def give(
    gallery: Gallery,
    ids: Sequence[int],
    verdict: Verdict,
    who: str,
    name: str | None = None,
    learn: bool = True,
) -> None:
    """Judge sightings, all or none. An earlier verdict on any of them is replaced.

    ``name`` goes with "someone else", and may be new. With ``learn``, a face whose person is now known joins
    their photos. A face that was misnamed is always kept as a lookalike of that name, which stops faces more
    like it than like the person from getting the name.
    """
    db, describer = gallery.db, gallery.current().describer
    name = check_name(name or "") if verdict == "someone else" else None
    judged = sightings.get(db, ids)
    photos = list(map_ordered(lambda sighting: _as_photo(sighting, describer), judged))
    with db.transaction():
        verdicts.unteach(db, ids)
        if name and not learn and people.find(db, name) is None:
            raise InputError(
                f"{name} is not enrolled. To enrol them from this face, let it join the gallery."
            )
        names, present = people.names(db), set(sightings.existing(db, ids))
        lessons = [
            (sighting, photo)
            for sighting, photo in zip(judged, photos, strict=True)
            if sighting.id in present
        ]
        given = [names.get(sighting.named or 0) for sighting, _ in lessons]
        truths = given if verdict == "right" else [name] * len(lessons)
        if learn:
            people.add(
                db, [replace(photo, name=own) for (_, photo), own in zip(lessons, truths, strict=True) if own]
            )
        told = people.find(db, name) if name else None
        decided: dict[int, tuple[Verdict | None, int | None]] = {}
        lookalikes = []
        for (sighting, photo), named in zip(lessons, given, strict=True):
            if named and (verdict == "right" or told == sighting.named):
                decided[sighting.id] = "right", sighting.named
                continue
            decided[sighting.id] = "stranger" if verdict == "right" else verdict, told  # "Unknown" was right
            if named:
                lookalikes.append(
                    replace(photo, name=named, lookalike=True, shows=told, digest=f"not {photo.digest}")
                )
        people.add(db, lookalikes)
        verdicts.write(db, who, decided)
    db.settle()


def undo(gallery: Gallery, ids: Sequence[int], who: str) -> None:
    """Make sightings unreviewed again, and take back what their verdicts taught."""
    db = gallery.db
    with db.transaction():
        verdicts.unteach(db, ids)
        verdicts.write(db, who, dict.fromkeys(sightings.existing(db, ids), (None, None)))
    db.settle()


def _as_photo(sighting: Sighting, describer: Describer) -> NewPhoto:
    digest, descriptor = sha256_of(sighting.jpeg)[:32], descriptor_of(sighting, describer).to_bytes()
    label = f"From review ({sighting.source})"
    return NewPhoto(
        "", digest, label, sighting.masked, sighting.jpeg, describer.space, descriptor, sighting=sighting.id
    )
