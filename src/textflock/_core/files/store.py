"""Bytes by key in an SQLite file, for what can be worked out again. Nothing here ever fails."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from textflock._core.execution.threads import spans

if TYPE_CHECKING:
    from sqlite3 import Connection

_PATIENCE = 3  # seconds, for another process's lock
_KEYS_A_QUERY = 500
_PAGE = 16384  # bytes, so that values of a few kilobytes fill their pages
_PUT = "REPLACE INTO entries VALUES (?, ?)"


class Store:
    """Private to the user, and of at most `most_bytes`: the entries longest unused go first.

    If the file cannot be used, nothing is found or kept. A damaged one is started again, but
    damage inside a value goes unseen, so values must carry their own checks.
    """

    def __init__(self, path: Path, most_bytes: int) -> None:
        self._path, self._most_bytes = path, most_bytes
        self._is_stuck = False

    def get(self, keys: list[bytes]) -> dict[bytes, bytes]:
        rows = []
        with self._harmless(), self._connect() as database:
            for start, stop in spans(len(keys), _KEYS_A_QUERY):
                marks = ",".join("?" * (stop - start))
                query = f"SELECT key, value, rowid FROM entries WHERE key IN ({marks})"
                rows += database.execute(query, keys[start:stop]).fetchall()
            if rows and 2 * _size(database) > self._most_bytes:
                # Rows are numbered as they are written. Renewing only the older half spares writes.
                middle = sum(_ends(database)) / 2
                with database:
                    database.executemany(_PUT, [row[:2] for row in rows if row[2] < middle])
        return {key: value for key, value, _ in rows if isinstance(value, bytes)}

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        with self._harmless(), self._connect() as database, database:
            database.executemany(_PUT, entries.items())
            while (excess := 1 - self._most_bytes / _size(database)) > 0:
                first, last = _ends(database)
                oldest = [first + int(excess * (last - first) / 2)]
                if not database.execute("DELETE FROM entries WHERE rowid <= ?", oldest).rowcount:
                    break

    @contextmanager
    def _harmless(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a Python without sqlite3 cannot even name its errors
            code = getattr(error, "sqlite_errorname", "")
            self._is_stuck |= code.startswith("SQLITE_BUSY")  # so that a lock is waited for once
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                with suppress(OSError):
                    self._path.unlink()

    @contextmanager
    def _connect(self) -> Iterator["Connection"]:
        """For one call, since a connection must not cross a fork."""
        import sqlite3

        if self._is_stuck:
            raise TimeoutError
        _make_private(self._path.parent)
        with closing(sqlite3.connect(self._path, timeout=_PATIENCE)) as database:
            if not database.execute("PRAGMA page_count").fetchone()[0]:
                self._path.chmod(0o600)
                database.executescript(f"PRAGMA page_size = {_PAGE}; PRAGMA auto_vacuum = FULL")
            # The journal still guards against a kill. A loss of power may cost the whole file.
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, value BLOB)")
            yield database


def _make_private(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if hasattr(os, "geteuid"):
        status = folder.stat()
        if status.st_uid != os.geteuid():
            raise PermissionError(f"{folder} is another user's")
        if status.st_mode & 0o077:
            folder.chmod(status.st_mode & 0o700)


def _size(database: "Connection") -> int:
    """In bytes, once the file has given up its free pages."""
    pages, free = (
        database.execute(f"PRAGMA {x}_count").fetchone()[0] for x in ("page", "freelist")
    )
    return int(pages - free) * _PAGE


def _ends(database: "Connection") -> tuple[int, int]:
    query = "SELECT (SELECT min(rowid) FROM entries), (SELECT max(rowid) FROM entries)"
    first, last = database.execute(query).fetchone()
    return first or 0, last or 0
