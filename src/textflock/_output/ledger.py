"""Which files a run has read, so that it replaces none, and which an earlier run wrote."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

RESULTS = "results.json"

StrPath = str | os.PathLike[str]
AnyPath = TypeVar("AnyPath", bound=StrPath)

# The name of each file that was read, by its identity, which links and other spellings share.
_read: ContextVar[dict[object, StrPath]] = ContextVar("textflock_read")
_replaced: ContextVar[set[str]] = ContextVar("textflock_replaced")


@contextmanager
def one_run() -> Iterator[None]:
    """A command is one run. A Python program is none: it may well read a file and save over it."""
    read, replaced = _read.set({}), _replaced.set(set())
    try:
        yield
    finally:
        _read.reset(read)
        _replaced.reset(replaced)


def _identity(path: StrPath) -> object:
    status = os.stat(path)
    return status.st_dev, status.st_ino or os.path.realpath(path)


def as_input(path: AnyPath) -> AnyPath:
    """Every reader passes the user's paths through this, as it opens them."""
    _read.get({}).setdefault(_identity(path), path)
    return path


def refuse_if_input(target: Path) -> None:
    if (name := _read.get({}).get(_identity(target))) is not None:
        raise ValueError(f"the results would replace the input {name}: choose another --out")


def will_replace(folder: Path) -> None:
    """Says that the run writes the whole of `folder` anew."""
    _replaced.get(set()).add(os.path.realpath(folder))


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def earlier_output(folder: Path) -> set[str]:
    """The names in `folder` that are a command's results, and so no part of anyone's corpus.

    A table that has been changed since is the user's own.
    """
    try:
        names = set(os.listdir(folder))
        if RESULTS in names and (folder / RESULTS).is_file():
            with (folder / RESULTS).open("rb") as file:
                if file.peek().startswith(b'{"format":"textflock '):
                    run = json.load(file)["run"]
                    sums = run.get("checksums", {})
                    listed = names & {*run["files"], *sums}
                    return {n for n in listed if n not in sums or sums[n] == checksum(folder / n)}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    return set()


def is_replaced(folder: Path) -> bool:
    return os.path.realpath(folder) in _replaced.get(set())
