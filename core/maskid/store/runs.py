"""Evaluation runs, and the cache of descriptors that lives as long as a run uses it."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from maskid.names import name_key
from maskid.store.database import Database

Row = tuple[Any, ...]
FORGOTTEN = "Forgotten person"


@dataclass(frozen=True)
class RunRow:
    """A row of ``runs``."""

    id: int
    owner: str
    created: float
    title: str
    source: str
    settings: str
    pack_hash: str
    fingerprint: str
    status: str
    message: str
    done: int
    total: int
    seconds_left: float | None


def create(
    db: Database, owner: str, title: str, source: str, settings: str, pack_hash: str, fingerprint: str
) -> int:
    with db.transaction():
        run = int(db.get("last run") or 0) + 1
        db.put("last run", str(run))
        facts = (run, owner, time.time(), title, source, settings, pack_hash, fingerprint)
        db.insert("runs", [(*facts, "running", "Starting", 0, 0, None)])
    return run


def find(db: Database, run: int | None = None, owner: str | None = None) -> list[RunRow]:
    """Runs, newest first. None stands for any."""
    query = "SELECT * FROM runs WHERE id = coalesce(?, id) AND owner = coalesce(?, owner) ORDER BY id DESC"
    return [RunRow(*row) for row in db.rows(query, run, owner)]


def set_status(db: Database, run: int, status: str, message: str = "") -> None:
    """A finished run stays finished."""
    query = "UPDATE runs SET status = ?, message = ?, seconds_left = NULL WHERE id = ? AND status != 'done'"
    db.rows(query, status, message, run)


def report(db: Database, run: int, message: str, done: int, total: int, seconds_left: float | None) -> bool:
    """Note a run's progress. False if it has been cancelled or deleted."""
    query = """UPDATE runs SET message = ?, done = ?, total = ?, seconds_left = ?
        WHERE id = ? AND status = 'running'"""
    return bool(db.value(query, message, done, total, seconds_left, run))


def finish(
    db: Database,
    run: int,
    samples: Sequence[Row],
    trials: Mapping[str, Sequence[Row]],
    results: dict[str, str],
) -> None:
    """Store all that a run found, by method, in one step."""
    with db.transaction():
        if report(db, run, "", 0, 0, None):
            _append(db, "run_samples", [(run, number, *row) for number, row in enumerate(samples)])
            for method, rows in trials.items():
                _append(db, "run_trials", [(run, method, number, *row) for number, row in enumerate(rows)])
            db.insert("run_results", [(run, method, result) for method, result in results.items()])
            set_status(db, run, "done")


def results(db: Database, run: int) -> dict[str, str]:
    return dict(db.rows("SELECT method, result FROM run_results WHERE run = ?", run))


def replace_result(db: Database, run: int, method: str, result: str) -> None:
    db.rows("UPDATE run_results SET result = ? WHERE run = ? AND method = ?", result, run, method)


def samples(db: Database, run: int) -> list[Row]:
    return db.rows("SELECT * EXCLUDE (run, number) FROM run_samples WHERE run = ? ORDER BY number", run)


def trials(db: Database, run: int, method: str) -> list[Row]:
    query = (
        "SELECT * EXCLUDE (run, method, number) FROM run_trials WHERE run = ? AND method = ? ORDER BY number"
    )
    return db.rows(query, run, method)


def use_cache(db: Database, run: int, keys: Sequence[str]) -> list[Row]:
    """Note that a run uses these keys, and return the cache's rows for those that it has."""
    wanted = """SELECT unnest(from_json($1, '["VARCHAR"]'))"""
    listed = json.dumps(keys)
    with db.transaction():
        new = f"{wanted} EXCEPT SELECT key FROM run_cache_uses WHERE run = $2"
        db.rows(f"INSERT INTO run_cache_uses SELECT $2, * FROM ({new})", listed, run)
        return db.rows(f"SELECT * FROM run_cache WHERE key IN ({wanted})", listed)


def add_to_cache(db: Database, rows: list[Row]) -> None:
    db.insert("run_cache", rows)


def delete(db: Database, run: int) -> None:
    """Remove a run, and what only it had cached, from the bytes on disk."""
    with db.transaction():
        db.rows("DELETE FROM runs WHERE id = ?", run)
        for table in ("run_results", "run_samples", "run_trials", "run_cache_uses"):
            db.rows(f"DELETE FROM {table} WHERE run = ?", run)
        db.rows("DELETE FROM run_cache WHERE key NOT IN (SELECT key FROM run_cache_uses)")
        db.owe_rewrite()
    db.settle()


def forget(db: Database, name: str, digests: Sequence[str] = ()) -> None:
    """Take a person's name, paths and vectors out of every run. The figures stay as they were.

    ``digests`` are those of files that show them, whatever a dataset calls them. The vectors of
    unfinished runs go too, since whom they show is not yet recorded; resuming computes them again.
    """
    theirs = """(run, person) IN (SELECT run, person FROM run_samples
        WHERE list_contains($2::VARCHAR[], digest)
        OR regexp_replace(lower(person), '[ _-]', '', 'g') = regexp_replace(lower($1), '[ _-]', '', 'g'))"""
    whom = name_key(name), list(digests)
    with db.transaction():
        db.rows(
            f"""DELETE FROM run_cache WHERE digest IN (SELECT digest FROM run_samples WHERE {theirs})
                OR digest NOT IN (SELECT digest FROM run_samples)""",
            *whom,
        )
        alias = f"{FORGOTTEN} {db.new_ids()[0]}"
        db.rows(f"UPDATE run_samples SET person = $3, path = '', digest = '' WHERE {theirs}", *whom, alias)


def _append(db: Database, table: str, rows: Sequence[Row]) -> None:
    """Insert many rows of plain values. As one JSON text they go in far faster than as parameters."""
    if rows:
        text = json.dumps(rows, ensure_ascii=False).encode(errors="replace").decode()
        cells = ", ".join(f"cells[{place + 1}]" for place in range(len(rows[0])))
        unpacked = """SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS cells"""
        db.rows(f"INSERT INTO {table} SELECT {cells} FROM ({unpacked})", text)
