"""The SQLite file: one writer, and readers that never hold it up."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from pathlib import Path

from inspector.errors import UnusableError
from inspector.records.schema import APPLICATION_ID, MIGRATIONS

FILE_NAME = "records.sqlite"
MAX_ID = 2**63 - 1
_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)
_IDLE_READERS = 4
_LOG_BYTES = 16_000_000


class StorageError(Exception):
    """The records cannot be read or written now. Nothing of the failed write was kept."""


def to_ms(moment: datetime) -> int:
    return ((moment if moment.tzinfo else moment.astimezone()) - _EPOCH) // _MILLISECOND


def from_ms(ms: int) -> datetime:
    return _EPOCH + ms * _MILLISECOND


def storable(text: str | None) -> str | None:
    """Lone surrogates, as from a file name in another encoding, are not UTF-8: escape them."""
    return text and text.encode(errors="backslashreplace").decode()


def valid_id(number: int) -> int:
    """The nearest number that SQLite can compare with an id."""
    return min(max(number, 0), MAX_ID)


class Reader:
    """Reads the records in `folder`, also while a station writes them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME
        self._idle: list[sqlite3.Connection] = []

    @classmethod
    def of_existing(cls, folder: Path) -> "Reader":
        reader = cls(folder)
        if not reader.path.is_file():
            raise UnusableError(f"{folder}: no {FILE_NAME} here; name the station's data folder")
        try:
            with reader.read() as db:
                _version(db, reader.path, len(MIGRATIONS))
        except StorageError as error:
            raise UnusableError(str(error)) from error
        return reader

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """One consistent view. Keep it short: the log cannot be recycled while it is open."""
        with self._named_errors():
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect("rw")
                db.execute("PRAGMA query_only = ON")
            db.execute("BEGIN")
            try:
                yield db
                db.rollback()
            except BaseException:
                db.close()
                raise
            if len(self._idle) < _IDLE_READERS:
                self._idle.append(db)
            else:
                db.close()

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for db in idle:
            db.close()

    def _connect(self, mode: str, timeout_s: float = 5) -> sqlite3.Connection:
        return sqlite3.connect(
            f"{self.path.absolute().as_uri()}?mode={mode}",
            uri=True,
            timeout=timeout_s,
            isolation_level=None,
            check_same_thread=False,
        )

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(f"{self.path}: {error}") from error


class Database(Reader):
    """Creates or upgrades the records in `folder`, and writes them."""

    def __init__(self, folder: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        super().__init__(folder)
        self._writing = threading.Lock()
        self._waiting_room = threading.Lock()
        self._writer: sqlite3.Connection | None = None
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with closing(self._connect("rwc")) as db:
                _migrate(db, self.path, migrations)
            self._inode = self.path.stat().st_ino
        except (OSError, sqlite3.Error) as error:
            raise UnusableError(
                f"{self.path}: cannot open the records ({error}). Check the folder's permissions "
                "and free space; if the file is damaged, restore a backup."
            ) from error

    @contextmanager
    def write(self, *, durable: bool = True, urgent: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction. If `durable`, it is on the disk, safe from a power cut, on return.

        Other writers queue outside, so an `urgent` one competes with at most one of them.
        """
        with nullcontext() if urgent else self._waiting_room, self._writing, self._named_errors():
            self.check_file()
            db = self._writer = self._writer or self._open_writer()
            try:
                db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                db.execute("BEGIN IMMEDIATE")
                yield db
                db.commit()
            except BaseException:
                # Closing rolls back, and a new connection starts clean after an I/O error.
                self._writer = None
                db.close()
                raise

    def check_file(self) -> None:
        """SQLite would go on committing to a deleted file, and every record would be lost."""
        try:
            if self.path.stat().st_ino != self._inode:
                raise StorageError(f"{self.path}: replaced while in use; restart the station")
        except OSError as error:
            raise StorageError(f"{self.path}: {error.strerror}") from error

    def checkpoint(self) -> None:
        """Move the log into the file. Left to SQLite, this would fall on some verdict's commit."""
        # On the writer's own connection, so that a checkpoint never races with a commit.
        with self._waiting_room, self._writing, self._named_errors():
            if self._writer:
                self._writer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def close(self) -> None:
        super().close()
        with self._writing:
            if self._writer:
                self._writer.close()
            self._writer = None

    def _open_writer(self) -> sqlite3.Connection:
        # Waiting long for another program's lock would only make the verdict late.
        db = self._connect("rw", timeout_s=0.25)
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA fullfsync = ON")
        db.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
        db.execute(f"PRAGMA wal_autocheckpoint = {_LOG_BYTES // 4096}")
        return db


def _version(db: sqlite3.Connection, path: Path, known: int) -> int:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    (application,) = db.execute("PRAGMA application_id").fetchone()
    if application != APPLICATION_ID and db.execute("SELECT 1 FROM sqlite_master").fetchall():
        raise UnusableError(f"{path}: another program's database; choose another data folder")
    if version > known:
        raise UnusableError(
            f"{path}: written by a newer inspector (schema {version}; this one reads up to "
            f"{known}). Upgrade inspector, or restore a backup from before the upgrade."
        )
    return int(version)


def _migrate(db: sqlite3.Connection, path: Path, migrations: Sequence[str]) -> None:
    version = _version(db, path, len(migrations))
    db.execute("PRAGMA journal_mode = WAL")
    if steps := "".join(migrations[version:]):
        # All steps or none: after a failed upgrade, the former release still opens the file.
        db.executescript(
            f"BEGIN IMMEDIATE; {steps}; PRAGMA application_id = {APPLICATION_ID};"
            f"PRAGMA user_version = {len(migrations)}; COMMIT;"
        )
