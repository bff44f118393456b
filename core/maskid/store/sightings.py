"""Faces that were identified, kept for review."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from maskid.store.database import Database
from maskid.store.people import among, picked

Verdict = Literal["right", "someone else", "stranger", "not a face"]
VERDICTS: tuple[Verdict, ...] = ("right", "someone else", "stranger", "not a face")
SOURCES = ("live", "snapshot", "upload", "video")


@dataclass(frozen=True)
class Sighting:
    """People are numbers here. ``truth`` is whom a verdict says it shows; see the schema for the rest."""

    id: int
    time: float
    source: str
    masked: bool
    named: int | None
    candidates: list[int]
    scores: list[float]
    threshold: float
    rate: float
    photo: int | None
    verdict: Verdict | None
    truth: int | None
    size: int
    jpeg: bytes
    space: str
    descriptor: bytes


@dataclass(frozen=True)
class Filter:
    """Which sightings to list. A field that is None lets all through; ``verdict`` "none" means unreviewed."""

    person: int | None = None
    since: float | None = None
    until: float | None = None
    source: str | None = None
    masked: bool | None = None
    verdict: str | None = None

    def sql(self) -> tuple[str, list[object]]:
        tests = {
            "? IN (coalesce(named, candidates[1]), truth)": self.person,
            "time >= ?": self.since,
            "time < ?": self.until,
            "source = ?": self.source,
            "masked = ?": self.masked,
            "coalesce(verdict, 'none') = ?": self.verdict,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(given) or "true", list(given.values())


def add(db: Database, new: Sequence[Sighting]) -> None:
    """Store sightings under fresh numbers, except those of people who were forgotten meanwhile."""
    with db.transaction():
        mentioned = [person for sighting in new for person in sighting.candidates]
        present = {row[0] for row in db.rows(f"SELECT id FROM people WHERE {among(mentioned)}")}
        kept = [sighting for sighting in new if present.issuperset(sighting.candidates)]
        rows = [
            (id, *list(vars(one).values())[1:]) for id, one in zip(db.new_ids(len(kept)), kept, strict=True)
        ]
        db.insert("sightings", rows)


def get(db: Database, ids: Sequence[int]) -> list[Sighting]:
    """These sightings, in the order given, without any that have gone."""
    found = {row[0]: Sighting(*row) for row in db.rows(f"FROM {picked('sightings', ids)}")}
    return [found[id] for id in ids if id in found]


def existing(db: Database, ids: Sequence[int]) -> list[int]:
    return [row[0] for row in db.rows(f"SELECT id FROM sightings WHERE {among(ids)}")]


def count(db: Database, wanted: Filter) -> int:
    condition, values = wanted.sql()
    return db.value(f"SELECT count(*) FROM sightings WHERE {condition}", *values)


def listed(
    db: Database, wanted: Filter, doubtful_first: bool = True, offset: int = 0, limit: int | None = None
) -> list[int]:
    """The numbers of matching sightings: those nearest the threshold first, or the newest."""
    condition, values = wanted.sql()
    order = "abs(coalesce(scores[1], -1) - threshold), id" if doubtful_first else "time DESC, id DESC"
    query = f"SELECT id FROM sightings WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?"
    return [row[0] for row in db.rows(query, *values, limit, offset)]


def unknown(db: Database, limit: int) -> list[int]:
    """The newest faces that nobody has put a name to."""
    query = """SELECT id FROM sightings WHERE named IS NULL AND verdict IS NULL OR verdict = 'stranger'
        ORDER BY time DESC LIMIT ?"""
    return [row[0] for row in db.rows(query, limit)]


def table(db: Database, wanted: Filter) -> list[tuple[Any, ...]]:
    """Time, source, masked, name given, best candidate, score, threshold, verdict, true name, reviewer."""
    condition, values = wanted.sql()
    query = f"""
        SELECT s.time, source, masked, given.name, best.name, scores[1], threshold, verdict, shown.name, who
        FROM (SELECT * FROM sightings WHERE {condition}) s
        LEFT JOIN people given ON given.id = named
        LEFT JOIN people best ON best.id = candidates[1]
        LEFT JOIN people shown ON shown.id = truth
        LEFT JOIN (SELECT sighting, arg_max(who, batch) AS who FROM audit GROUP BY 1) a
            ON a.sighting = s.id AND verdict IS NOT NULL
        ORDER BY s.time"""
    return db.rows(query, *values)


def expire(db: Database, days: float, megabytes: float) -> None:
    """Delete what is older than ``days`` and then, oldest first, what exceeds ``megabytes``."""
    cutoff, cap = time.time() - days * 86400, megabytes * 10**6
    with db.transaction():
        oldest, size = db.rows("SELECT min(time), sum(bytes) FROM sightings")[0]
        if oldest is not None and (oldest < cutoff or size > cap):
            gone = """SELECT id FROM sightings
                QUALIFY time < ? OR sum(bytes) OVER (ORDER BY time DESC, id DESC) > ?"""
            db.rows(f"DELETE FROM audit WHERE sighting IN ({gone})", cutoff, cap)
            db.rows(f"DELETE FROM sightings WHERE id IN ({gone})", cutoff, cap)


def erase_all(db: Database) -> None:
    """Remove every sighting from the bytes on disk. What verdicts added to the gallery stays."""
    with db.transaction():
        expire(db, 0, 0)
        db.owe_rewrite()
    db.settle()
