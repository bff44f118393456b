"""Access to the store's file, shared between threads and between programs.

DuckDB lets one process hold a file. So each transaction takes a lock, attaches the file to an in-memory
database (about a millisecond) and detaches it again, and other programs take their turns in between.
"""

import os
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock, Timeout

from maskid.errors import StoreError
from maskid.store.schema import MIGRATIONS

FILE_NAME = "maskid.duckdb"
Connection = duckdb.DuckDBPyConnection

_WAIT_SECONDS = 120
_TIDY_EVERY = 16
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "storage_compatibility_version": "v1.4.0",
    "python_enable_replacements": False,
    "temp_directory": "",  # nothing spills to files that forgetting would miss
}
_FILE_TURN = threading.RLock()  # the umask, and DuckDB's hold on a file, belong to the whole process


class Database:
    """The store in ``folder``, which is made if need be; or, for None, one that lives in memory."""

    def __init__(self, folder: Path | None, max_photos: int | None = None, check: bool = True) -> None:
        self.folder, self.max_photos = folder, max_photos
        self._sql = duckdb.connect(config=_CONFIG)
        self._turn = _FILE_TURN if folder else threading.RLock()
        self._in_transaction = False
        self._stamp = ""
        if folder is None:
            _migrate(self._sql, 0)
            return
        self._file_lock = FileLock(folder / "maskid.lock", mode=0o600)
        if check:
            self._make_or_migrate()

    def _make_or_migrate(self) -> None:
        with self._exclusive():
            if not self.path.exists():
                with self._building(self.path):
                    _migrate(self._sql, 0)
            if (version := self._version_of(self.path)) < len(MIGRATIONS):
                with self.transaction() as sql:
                    _migrate(sql, version)
            with suppress(StoreError):  # such as a full disk, which must not lock anyone out
                self.settle()

    @property
    def path(self) -> Path:
        if self.folder is None:
            raise StoreError("This gallery lives in memory and has no file.")
        return self.folder / FILE_NAME

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends. A nested one joins the outer."""
        with self._turn:
            if self._in_transaction:
                yield self._sql
                return
            with self._exclusive(), self._opened() if self.folder else nullcontext():
                self._sql.begin()
                self._in_transaction = True
                try:
                    yield self._sql
                except BaseException:
                    self._sql.rollback()
                    raise
                finally:
                    self._in_transaction = False
                self._sql.commit()

    def rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Run one statement and return its rows."""
        with self.transaction() as sql:
            return sql.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, *parameters)
        return rows[0][0] if rows else None

    def new_ids(self, count: int = 1) -> list[int]:
        """Rising numbers that no row of any table has had."""
        return sorted(row[0] for row in self.rows("SELECT nextval('ids') FROM range(?)", count))

    def insert(self, table: str, rows: list[tuple[Any, ...]]) -> None:
        """Add rows that give every column of one of the schema's tables."""
        with self.transaction() as sql:
            for start in range(0, len(rows), 256):
                some = rows[start : start + 256]
                marks = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
                sql.execute(f"INSERT INTO {table} VALUES {marks}", [cell for row in some for cell in row])

    def get(self, key: str) -> str | None:
        return self.value("SELECT value FROM meta WHERE key = ?", key)

    def keys(self, prefix: str) -> list[str]:
        """What follows ``prefix`` in the keys that have a value."""
        rows = self.rows("SELECT key FROM meta WHERE starts_with(key, ?) AND value != ''", prefix)
        return [key.removeprefix(prefix) for (key,) in rows]

    def put(self, key: str, value: str) -> None:
        self.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    def announce(self, reshaped: bool = False) -> None:
        """Inside a transaction that changes the gallery or the settings, tell every program to look again.

        After any change to the gallery but an addition, it is ``reshaped`` and must be read afresh.
        """
        if reshaped:
            self.put("epoch", secrets.token_hex(8))
        self._stamp = secrets.token_hex(8)
        if self.folder:
            with (self.folder / "maskid.stamp").open("r+" if self.stamp() else "w") as file:
                file.write(self._stamp)

    def stamp(self) -> str:
        """Changes with every `announce`. Reading it takes no lock, so video can afford it every frame."""
        try:
            return (self.folder / "maskid.stamp").read_text() if self.folder else self._stamp
        except FileNotFoundError:
            return ""

    def owe_rewrite(self) -> None:
        """Note, in the transaction that deletes them, that rows must also leave the file's bytes."""
        self.put("rewrite", "owed")

    def settle(self) -> None:
        """Replace the file by a fresh copy if that is owed. Opening a store finishes what a crash left."""
        with self._exclusive():
            if self.folder and self.get("rewrite"):
                try:
                    self._copy(self.path, self.path)
                except StoreError as error:
                    raise StoreError(
                        f"It is deleted, but stays in the file's bytes until that is rewritten. {error} "
                        "The next command or start of the dashboard will finish the job."
                    ) from None

    def backup(self, target: Path) -> None:
        """Write the whole store to one new file."""
        if target.exists():
            raise StoreError(f"{target} exists already. Choose another name.")
        self._copy(self.path, target)

    @classmethod
    def restore(cls, backup: Path, folder: Path) -> Path | None:
        """Make a backup the store of ``folder``. Returns a copy of the store it replaces, damaged or not."""
        if not backup.is_file():
            raise StoreError(f"There is no backup at {backup}.")
        self, kept = cls(folder, check=False), None
        with self._exclusive():
            self._version_of(backup)
            if self.path.exists():
                with suppress(StoreError):
                    self._fold_in_log()
                kept = Path(shutil.copy(self.path, folder / f"replaced-{secrets.token_hex(4)}.duckdb"))
                if _log_of(self.path).exists():
                    _log_of(self.path).replace(_log_of(kept))
            self._copy(backup, self.path)
            with self.transaction():
                self.announce(reshaped=True)
        return kept

    def _fold_in_log(self) -> None:
        """A killed program may have left changes in the log beside the file. Attaching applies them."""
        self.rows("SELECT 1")

    def _copy(self, source: Path, target: Path) -> None:
        with self._exclusive():
            if source == self.path:
                self._fold_in_log()
            with self._building(target), self._attached(source, "old", read_only=True):
                self._sql.execute("COPY FROM DATABASE old TO new; DELETE FROM new.meta WHERE key = 'rewrite'")

    @contextmanager
    def _building(self, target: Path) -> Iterator[None]:
        """Attach an empty file that becomes ``target`` in one step, once it is whole."""
        partial = target.with_name(target.name + ".partial")
        leftovers = (partial, _log_of(partial))
        try:
            for path in leftovers:
                path.unlink(missing_ok=True)
            with self._attached(partial, "new"):
                yield
                self._sql.execute("CHECKPOINT new")
            partial.replace(target)
        finally:
            for path in leftovers:
                path.unlink(missing_ok=True)

    def _version_of(self, path: Path) -> int:
        try:
            with self._attached(path, "old", read_only=True):
                version = int(
                    self._sql.execute("SELECT value FROM meta WHERE key = 'format'").fetchall()[0][0]
                )
        except (duckdb.Error, IndexError, ValueError) as error:
            raise _explained(error, path) from None
        if version > len(MIGRATIONS):
            raise StoreError(f"{path} was written by a newer maskid. Upgrade maskid; the file is unchanged.")
        return version

    @contextmanager
    def _opened(self) -> Iterator[None]:
        """Attach the store for one transaction, and now and then let DuckDB tidy it.

        Tidying rewrites up to 2,048 of a table's newest rows, pictures and all. After every write, it would
        make a camera's sightings ever slower to record. The turn comes by lot, as most programs are brief.
        """
        if not self.path.exists():
            raise StoreError(
                f"The store {self.path} has gone. Put it back, or restart maskid to begin a new one."
            )
        tidy = secrets.randbelow(_TIDY_EVERY) == 0
        self._sql.execute(f"SET max_vacuum_tasks = {100 * tidy}")
        with self._attached(self.path, "store"):
            yield
        if tidy:
            self._reconnect()  # only this gives the memory back

    def _reconnect(self) -> None:
        self._sql.close()
        self._sql = duckdb.connect(config=_CONFIG)

    @contextmanager
    def _attached(self, path: Path, name: str, read_only: bool = False) -> Iterator[None]:
        quoted = str(path).replace("'", "''")
        self._sql.execute(f"ATTACH '{quoted}' AS {name} (TYPE duckdb, READ_ONLY {read_only}); USE {name}")
        try:
            yield
        finally:
            try:
                self._sql.execute(f"USE memory; DETACH {name}")
            except duckdb.Error:  # a full disk can stop the checkpoint; what was committed is in the log
                self._reconnect()

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Hold the store against other threads and programs. Files made meanwhile are their owner's only."""
        with self._turn:
            if self.folder is None:
                yield
                return
            umask = os.umask(0o077)
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                with self._file_lock.acquire(timeout=_WAIT_SECONDS, poll_interval=0.005):
                    yield
            except Timeout:
                raise StoreError(
                    f"Another program is keeping {self.path} busy. Try again when it ends."
                ) from None
            except (duckdb.ProgrammingError, duckdb.DataError):
                raise  # a fault in a query, not in the file
            except (duckdb.Error, OSError) as error:
                raise _explained(error, self.path) from None
            finally:
                os.umask(umask)


def _log_of(path: Path) -> Path:
    return path.with_name(path.name + ".wal")


def _migrate(sql: Connection, version: int) -> None:
    for script in MIGRATIONS[version:]:
        sql.execute(script)
    sql.execute("INSERT OR REPLACE INTO meta VALUES ('format', ?)", [str(len(MIGRATIONS))])


def _explained(error: Exception, path: Path) -> StoreError:
    said = str(error).splitlines()[0]
    if any(words in said.lower() for words in ("no space", "too large", "quota", "not enough space")):
        return StoreError(f"The disk that holds {path} is full. Free some space; nothing is lost.")
    if "lock" in said.lower().replace("block", ""):
        return StoreError(f"Another program has {path} open. Close it and try again.")
    if isinstance(error, OSError) or any(words in said for words in ("Permission denied", "No such file")):
        return StoreError(
            f"A file of the store cannot be used ({said}). Check the folder and its permissions."
        )
    return StoreError(
        f"{path} is damaged or not a maskid store, and was left as it is. Bring back a backup with "
        f"`maskid restore FILE`, or move the file away to start afresh. ({said})"
    )
