"""Sightings and the audit trail as CSV."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from datetime import UTC, datetime
from typing import Any

from maskid.spreadsheets import to_csv
from maskid.store import sightings, verdicts
from maskid.store.database import Database


def sightings_csv(db: Database, wanted: sightings.Filter) -> bytes:
    header = "time source masked name best_candidate score threshold verdict true_name reviewer"
    return _csv(header, sightings.table(db, wanted))


def audit_csv(db: Database) -> bytes:
    return _csv("time reviewer sighting verdict true_name", map(astuple, verdicts.audit_trail(db)))


def _csv(header: str, rows: Iterable[Sequence[Any]]) -> bytes:
    """Each row starts with a time."""

    def when(time: float) -> str:
        return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")

    return to_csv(header.split(), ([when(time), *cells] for time, *cells in rows))
