"""Which files a run has read, so that it replaces none, and which an earlier run wrote."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

RESULTS = "results.json"

StrPath = str | os.PathLike[str]


@dataclass
class _Run:
    read: dict[object, StrPath] = field(default_factory=dict)  # by identity, which links share
    replaced: str | None = None


_run: ContextVar[_Run] = ContextVar("textflock_run")


@contextmanager
def one_run() -> Iterator[None]:
    """A command is one run. A Python program is none: it may well read a file and save over it."""
    token = _run.set(_Run())
    try:
        yield
    finally:
        _run.reset(token)


def _identity(path: StrPath) -> object:
    status = os.stat(path)
    return status.st_dev, status.st_ino or os.path.realpath(path)


def as_input(path: StrPath) -> Path:
    """Every reader passes the user's paths through this, as it opens them."""
    _run.get(_Run()).read.setdefault(_identity(path), path)
    return Path(path)


def refuse_if_input(target: Path) -> None:
    if (name := _run.get(_Run()).read.get(_identity(target))) is not None:
        raise ValueError(f"the results would replace the input {name}: choose another --out")


def will_replace(folder: Path) -> None:
    """Says that all of `folder` is earlier output, which the run writes anew."""
    _run.get().replaced = os.path.realpath(folder)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def earlier_output(folder: Path) -> set[str]:
    """The names in `folder` that are a command's results, and so no part of anyone's corpus.

    A table that has been changed since is the user's own.
    """
    try:
        names = set(os.listdir(folder))
        if os.path.realpath(folder) == _run.get(_Run()).replaced:
            return names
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
