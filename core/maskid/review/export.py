"""Sightings and the audit trail as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from datetime import UTC, datetime
from typing import Any

from maskid.names import spreadsheet_text
from maskid.store import sightings, verdicts
from maskid.store.database import Database


def sightings_csv(db: Database, wanted: sightings.Filter) -> bytes:
    header = "time source masked name best_candidate score threshold verdict true_name reviewer"
    return _csv(header, sightings.table(db, wanted))


def audit_csv(db: Database) -> bytes:
    return _csv("time reviewer sighting verdict true_name", map(astuple, verdicts.audit_trail(db)))


def _csv(header: str, rows: Iterable[Sequence[Any]]) -> bytes:
    """Each row starts with a time. The byte-order mark makes Excel read accents rightly."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header.split())
    for time, *cells in rows:
        when = datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
        writer.writerow(
            [when, *(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in cells)]
        )
    return text.getvalue().encode("utf-8-sig")
