"""People, their photos, and the descriptors made from those."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from maskid.errors import InputError
from maskid.names import check_name, name_key
from maskid.store.database import Database


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    photos: int
    flagged: int
    """How many of the photos look like someone else, or unlike the rest."""


@dataclass(frozen=True)
class Photo:
    id: int
    person: int
    label: str
    masked: bool
    jpeg: bytes
    quality: list[str]
    resembles: str | None
    unlike: bool

    @property
    def warnings(self) -> list[str]:
        doubts = [f"It looks like {self.resembles}."] if self.resembles else []
        return doubts + ["It looks unlike this person's other photos."] * self.unlike + self.quality


@dataclass(frozen=True)
class NewPhoto:
    """``digest`` identifies where the face came from, so that it is enrolled once."""

    name: str
    digest: str
    label: str
    masked: bool
    jpeg: bytes
    space: str
    descriptor: bytes
    warnings: tuple[str, ...] = ()
    lookalike: bool = False
    shows: int | None = None
    sighting: int | None = None


def among(ids: Sequence[int], column: str = "id") -> str:
    """A condition on a list of row numbers. Its range lets DuckDB skip the rest of a large table."""
    numbers = [int(number) for number in ids] or [-1]
    return f"({column} BETWEEN {min(numbers)} AND {max(numbers)} AND {column} IN ({str(numbers)[1:-1]}))"


def picked(table: str, ids: Sequence[int]) -> str:
    """A subquery for scattered rows of a table with pictures, of which a plain list would read all between.

    An index would do it too, but makes DuckDB rewrite the table's last 100,000 rows on every addition.
    """
    clusters = [list(near) for _, near in groupby(sorted(set(ids)), key=lambda number: number // 2048)] or [
        []
    ]
    return "(" + " UNION ALL ".join(f"FROM {table} WHERE {among(near)}" for near in clusters) + ")"


def find(db: Database, name: str) -> int | None:
    return db.value("SELECT id FROM people WHERE key = ?", name_key(name))


def require(db: Database, name: str) -> int:
    if (person := find(db, name)) is None:
        similar = [match.name for match in search(db, name, limit=3)]
        raise InputError(
            f"Nobody named {name} is enrolled." + (f" Did you mean {similar[0]}?" if similar else "")
        )
    return person


def names(db: Database, after: int = 0) -> dict[int, str]:
    return dict(db.rows("SELECT id, name FROM people WHERE id > ? ORDER BY id", after))


_PEOPLE = """SELECT people.id, name, count(*), count(*) FILTER (unlike OR resembles IS NOT NULL) AS flagged
    FROM people JOIN photos ON person = people.id AND NOT lookalike"""
_FOUND = f"""{_PEOPLE} WHERE contains(strip_accents(lower(key)), strip_accents(lower(?)))
    GROUP BY people.id, name, key HAVING flagged >= ?"""


def get(db: Database, person: int | None) -> Person | None:
    rows = db.rows(f"{_PEOPLE} WHERE people.id = ? GROUP BY ALL", person)
    return Person(*rows[0]) if rows else None


def count(db: Database, text: str = "", flagged: bool = False) -> int:
    return db.value(f"SELECT count(*) FROM ({_FOUND})", name_key(text), int(flagged))


def search(
    db: Database, text: str = "", flagged: bool = False, offset: int = 0, limit: int | None = None
) -> list[Person]:
    """People whose names contain ``text``, ignoring case and accents, in alphabetical order."""
    query = f"{_FOUND} ORDER BY strip_accents(lower(key)), people.id LIMIT ? OFFSET ?"
    return [Person(*row) for row in db.rows(query, name_key(text), int(flagged), limit, offset)]


def photos_of(db: Database, person: int, offset: int = 0, limit: int | None = None) -> list[Photo]:
    query = "SELECT id FROM photos WHERE person = ? AND NOT lookalike ORDER BY id LIMIT ? OFFSET ?"
    with db.transaction():
        return list(photos(db, [row[0] for row in db.rows(query, person, limit, offset)]).values())


def lookalikes_of(db: Database, person: int, limit: int) -> list[Photo]:
    """The newest faces that verdicts say are not this person."""
    query = "SELECT id FROM photos WHERE person = ? AND lookalike ORDER BY id DESC LIMIT ?"
    return list(photos(db, [row[0] for row in db.rows(query, person, limit)]).values())


def photos(db: Database, ids: Sequence[int]) -> dict[int, Photo]:
    query = f"""SELECT photos.id, person, label, masked, portrait, warnings, people.name, unlike
        FROM {picked("photos", ids)} photos LEFT JOIN people ON people.id = resembles ORDER BY 1"""
    return {row[0]: Photo(*row) for row in db.rows(query)}


def owners(db: Database, photos: Sequence[int]) -> list[int]:
    return [row[0] for row in db.rows(f"SELECT DISTINCT person FROM photos WHERE {among(photos)} ORDER BY 1")]


def set_doubts(db: Database, doubts: dict[int, tuple[int | None, bool]]) -> None:
    """Record for each photo whom else it resembles, and whether it is unlike its person."""
    with db.transaction():
        query = f"SELECT id, resembles, unlike FROM photos WHERE {among(list(doubts))}"
        for photo, *before in db.rows(query):
            if tuple(before) != doubts[photo]:
                db.rows("UPDATE photos SET resembles = ?, unlike = ? WHERE id = ?", *doubts[photo], photo)


def covers(db: Database, people: Sequence[int]) -> dict[int, bytes]:
    """A JPEG of each of these people: their first bare photo, if they have one."""
    query = f"""SELECT arg_min(id, (masked, id)) FROM photos
        WHERE {among(people, "person")} AND NOT lookalike GROUP BY person"""
    with db.transaction():
        return {photo.person: photo.jpeg for photo in photos(db, [row[0] for row in db.rows(query)]).values()}


def digests(db: Database, enrolled: Sequence[str]) -> set[tuple[str, str]]:
    """The name key and digest of every photo of the people with these names."""
    query = """SELECT key, digest FROM photos JOIN people ON people.id = person
        WHERE NOT lookalike AND key IN (SELECT unnest(?::VARCHAR[]))"""
    return set(db.rows(query, list({name_key(name) for name in enrolled})))


def check_room(db: Database, more: int) -> None:
    if db.max_photos and db.value("SELECT count(*) FROM photos") + more > db.max_photos:
        raise InputError(
            f"This gallery holds at most {db.max_photos} photos. Add fewer, or delete some first."
        )


def add(db: Database, new: Sequence[NewPhoto]) -> list[int | None]:
    """Store photos, and the people who are new with them. A photo its person has already gives None."""
    with db.transaction():
        seen = digests(db, [photo.name for photo in new])
        query = "SELECT key, id FROM people WHERE key IN (SELECT unnest(?::VARCHAR[]))"
        owners = dict(db.rows(query, [name_key(photo.name) for photo in new]))
        ids, now = iter(db.new_ids(2 * len(new))), time.time()
        added: list[int | None] = []
        people, rows, vectors = [], [], []
        for photo in new:
            key = name_key(photo.name)
            if (key, photo.digest) in seen or (photo.lookalike and key not in owners):
                added.append(None)
                continue
            seen.add((key, photo.digest))
            if key not in owners:
                owners[key] = next(ids)
                people.append((owners[key], check_name(photo.name), key))
            added.append(number := next(ids))
            origin = photo.lookalike, photo.shows, photo.sighting, photo.digest, photo.label
            checks = photo.masked, list(photo.warnings), None, False
            rows.append((number, owners[key], *origin, *checks, now, photo.jpeg))
            vectors.append((number, photo.space, photo.descriptor))
        check_room(db, len(rows))
        for table, values in (("people", people), ("photos", rows), ("descriptors", vectors)):
            db.insert(table, list(values))
        if rows:
            db.announce()
        return added


def undescribed(db: Database, space: str, after: int) -> list[int]:
    """The photos that have no descriptor in ``space`` yet."""
    query = """SELECT id FROM photos WHERE id > $2
        AND id NOT IN (SELECT photo FROM descriptors WHERE space = $1 AND photo > $2) ORDER BY id"""
    return [row[0] for row in db.rows(query, space, after)]


def add_descriptors(db: Database, space: str, made: dict[int, bytes]) -> None:
    """Store descriptors, except for photos that were deleted or described in the meantime."""
    with db.transaction():
        query = f"""SELECT id FROM photos WHERE {among(list(made))}
            EXCEPT SELECT photo FROM descriptors WHERE space = ? AND {among(list(made), "photo")}"""
        db.insert("descriptors", [(photo, space, made[photo]) for (photo,) in db.rows(query, space)])


def descriptors(db: Database, space: str, after: int) -> Iterator[tuple[int, int, bool, bytes]]:
    """The photo, its person, whether it is a lookalike, and its descriptor, oldest first."""
    with db.transaction():
        query = "SELECT id, (person, lookalike) FROM photos WHERE id > ?"
        owners = dict(db.rows(query, after))
        query = "SELECT photo, descriptor FROM descriptors WHERE space = ? AND photo > ?"
        rows = sorted(db.rows(query, space, after))
    return ((photo, *owners[photo], descriptor) for photo, descriptor in rows)


def descriptors_of(db: Database, space: str, people: Sequence[int]) -> list[tuple[int, int, bytes]]:
    """The photo, its person and its descriptor, for all photos of these people."""
    with db.transaction():
        owners = dict(
            db.rows(f"SELECT id, person FROM photos WHERE {among(people, 'person')} AND NOT lookalike")
        )
        query = (
            f"SELECT photo, descriptor FROM descriptors WHERE {among(list(owners), 'photo')} AND space = ?"
        )
        return [(photo, owners[photo], descriptor) for photo, descriptor in sorted(db.rows(query, space))]


def rename(db: Database, name: str, new_name: str) -> None:
    with db.transaction():
        person, new_name = require(db, name), check_name(new_name)
        if find(db, new_name) not in (None, person):
            raise InputError(f"{new_name} is enrolled already. If they are the same person, merge the two.")
        db.rows("UPDATE people SET name = ?, key = ? WHERE id = ?", new_name, name_key(new_name), person)
        db.announce(reshaped=True)


def merge(db: Database, name: str, into: str) -> None:
    """Give all that belongs to one person to another."""
    with db.transaction():
        old, new = require(db, name), require(db, into)
        if old == new:
            raise InputError("Choose two different people to merge.")
        for table, column in (
            *(("photos", column) for column in ("person", "shows", "resembles")),
            *(("sightings", column) for column in ("named", "truth")),
            ("audit", "truth"),
        ):
            db.rows(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", new, old)
        db.rows(
            """UPDATE sightings SET candidates = [CASE c WHEN $1 THEN $2 ELSE c END FOR c IN candidates]
            WHERE list_contains(candidates, $1)""",
            old,
            new,
        )
        db.rows("UPDATE sightings SET verdict = 'right' WHERE verdict = 'someone else' AND named = truth")
        db.rows("DELETE FROM people WHERE id = ?", old)
        repeated = "id NOT IN (SELECT min(id) FROM photos WHERE person = $1 GROUP BY digest, lookalike)"
        _delete_photos(db, f"person = $1 AND (shows = $1 OR {repeated})", new)


def move_photo(db: Database, photo: int, name: str) -> None:
    """Give a photo that was enrolled under the wrong name to another enrolled person."""
    with db.transaction():
        db.rows("UPDATE photos SET person = ? WHERE id = ?", require(db, name), photo)
        delete_photos(db, [])


def delete_photos(db: Database, ids: Sequence[int]) -> None:
    """Delete photos, and whoever is left with none."""
    with db.transaction():
        _delete_photos(db, among(ids))
        query = "SELECT id FROM people EXCEPT SELECT person FROM photos WHERE NOT lookalike"
        for (person,) in db.rows(query):
            delete_person(db, person, keep_sightings=True)


def delete_person(db: Database, person: int, keep_sightings: bool = False) -> None:
    """Delete a person with their photos and, unless kept, every sighting that probably shows them."""
    with db.transaction():
        if not keep_sightings:
            theirs = """SELECT id FROM sightings WHERE truth = $1 OR verdict IS NULL
                AND (named = $1 OR named IS NULL AND candidates[1] = $1 AND scores[1] > 0.6 * threshold)"""
            db.rows(f"DELETE FROM audit WHERE sighting IN ({theirs})", person)
            db.rows(f"DELETE FROM sightings WHERE id IN ({theirs})", person)
        db.rows(
            """UPDATE sightings SET
                candidates = [c FOR c IN candidates IF c != $1],
                scores = [scores[i] FOR i IN range(1, len(scores) + 1) IF candidates[i] != $1],
                rate = CASE candidates[1] WHEN $1 THEN 1 ELSE rate END,
                named = nullif(named, $1),
                truth = nullif(truth, $1)
            WHERE list_contains(candidates, $1) OR named = $1 OR truth = $1""",
            person,
        )
        db.rows("UPDATE audit SET truth = NULL WHERE truth = ?", person)
        db.rows("UPDATE photos SET resembles = NULL WHERE resembles = ?", person)
        db.rows("DELETE FROM people WHERE id = ?", person)
        db.owe_rewrite()
        db.rows("UPDATE photos SET shows = NULL WHERE shows = ? AND ?", person, keep_sightings)
        _delete_photos(db, "person = $1 OR shows = $1", person)


def _delete_photos(db: Database, condition: str, *parameters: object) -> None:
    doomed = [row[0] for row in db.rows(f"SELECT id FROM photos WHERE {condition}", *parameters)]
    db.rows(f"DELETE FROM descriptors WHERE {among(doomed, 'photo')}")
    db.rows(f"DELETE FROM photos WHERE {among(doomed)}")
    db.announce(reshaped=True)
