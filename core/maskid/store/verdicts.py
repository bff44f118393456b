"""Verdicts on sightings, their audit trail, and the figures that they imply."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from maskid.store import people
from maskid.store.database import Database
from maskid.store.people import among
from maskid.store.sightings import Verdict

_MISNAMED = "named IS NOT NULL AND verdict != 'right'"


@dataclass(frozen=True)
class Tally:
    """Reviewed sightings of enrolled people (``known``) and of ``strangers``, and what became of them."""

    known: int
    named_rightly: int
    misnamed: int
    strangers: int
    strangers_named: int

    @property
    def missed(self) -> int:
        return self.known - self.named_rightly - self.misnamed


@dataclass(frozen=True)
class AuditLine:
    time: float
    who: str
    sighting: int
    verdict: Verdict | None
    truth: str | None


def write(db: Database, who: str, decided: dict[int, tuple[Verdict | None, int | None]]) -> None:
    """Set each sighting's verdict and true person (None undoes it), and note who did."""
    with db.transaction():
        for decision in set(decided.values()):
            ids = [sighting for sighting, own in decided.items() if own == decision]
            db.rows(f"UPDATE sightings SET verdict = ?, truth = ? WHERE {among(ids)}", *decision)
        (batch,), now = db.new_ids(), time.time()
        db.insert("audit", [(batch, now, who, sighting, *decision) for sighting, decision in decided.items()])


def unteach(db: Database, sightings: Sequence[int]) -> None:
    """Take out of the gallery what verdicts on these sightings put in."""
    if taught := db.rows(f"SELECT id FROM photos WHERE {among(sightings, 'sighting')}"):
        people.delete_photos(db, [row[0] for row in taught])


def audit_trail(db: Database, limit: int | None = None) -> list[AuditLine]:
    query = """SELECT time, who, sighting, verdict, name FROM audit LEFT JOIN people ON people.id = truth
        ORDER BY batch DESC, sighting LIMIT ?"""
    return [AuditLine(*row) for row in db.rows(query, limit)]


def _tally(named: str) -> str:
    return f"""count(truth), count(*) FILTER (truth = {named}), count(*) FILTER (truth != {named}),
        count(*) FILTER (verdict = 'stranger'), count({named}) FILTER (verdict = 'stranger')"""


def daily(db: Database, utc_offset: float) -> dict[int, Tally]:
    """What was decided on each day, counted from 1970 in a time zone ``utc_offset`` seconds ahead."""
    query = f"""SELECT floor((time + ?) / 86400)::INT, {_tally("named")} FROM sightings
        WHERE verdict IS NOT NULL GROUP BY 1 ORDER BY 1"""
    return {day: Tally(*counts) for day, *counts in db.rows(query, utc_offset)}


def at_rate(db: Database, rate: float) -> tuple[int, Tally]:
    """How many sightings another false-alarm rate would have named, and how the reviewed ones would fare."""
    query = f"""SELECT count(would), {_tally("would")}
        FROM (SELECT verdict, truth, CASE WHEN rate <= ? THEN candidates[1] END AS would FROM sightings)"""
    named, *counts = db.rows(query, rate)[0]
    return named, Tally(*counts)


def confused_pairs(db: Database, limit: int = 10) -> list[tuple[str, str | None, int]]:
    """The name given, whom it really was (None for a stranger), and how often."""
    query = f"""SELECT given.name, shown.name, count(*) FROM sightings
        JOIN people given ON given.id = named LEFT JOIN people shown ON shown.id = truth
        WHERE {_MISNAMED} AND verdict != 'not a face' GROUP BY ALL ORDER BY 3 DESC, 1, 2 LIMIT ?"""
    return db.rows(query, limit)


def troublesome_photos(db: Database, limit: int = 6) -> dict[int, int]:
    """The gallery photos nearest to the most misnamed faces, with their counts."""
    query = f"""SELECT photo, count(*) FROM sightings WHERE {_MISNAMED} AND photo IN (SELECT id FROM photos)
        GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?"""
    return dict(db.rows(query, limit))
