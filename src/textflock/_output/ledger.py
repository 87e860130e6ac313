"""Which files a run has read, so that it replaces none, and which an earlier run wrote."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

RESULTS = "results.json"
MANIFEST, INDEX, BACKGROUND = "grouping.json", "context.index", "background.arpa"  # of an export
SOURCES = "source.models"
_NOT_OURS = OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError

StrPath = str | os.PathLike[str]


@dataclass
class _Run:
    read: dict[object, StrPath] = field(default_factory=dict)  # by identity, which links share
    out: str | None = None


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
    run = _run.get(_Run())
    if (name := run.read.get(_identity(target))) is not None:
        other = "--out" if run.out else "name"
        raise ValueError(f"the results would replace the input {name}: choose another {other}")


def as_output(folder: Path | None) -> None:
    _run.get(_Run()).out = os.path.realpath(folder) if folder else None


def is_output(folder: Path) -> bool:
    return os.path.realpath(folder) == _run.get(_Run()).out


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def earlier_results(folder: Path) -> dict[str, bool]:
    """The names in `folder` that a command listed as its results, and whether they still are.

    A table is the user's own unless its checksum shows that it is as we wrote it.
    """
    with suppress(*_NOT_OURS):
        if (folder / RESULTS).is_file():
            with (folder / RESULTS).open("rb") as file:
                if file.peek().startswith(b'{"format":"textflock '):
                    run = json.load(file)["run"]
                    sums = run.get("checksums", {})
                    names = {*run["files"], *sums}.intersection(os.listdir(folder))
                    tables = {name for name in names if name.endswith(".csv")}
                    tables |= {name for name in sums if name.endswith(".jsonl")}  # if it has one
                    return {
                        name: name not in tables or sums.get(name) == checksum(folder / name)
                        for name in names
                    }
    return {}


def earlier_export(folder: Path) -> set[str]:
    """The names in `folder` that belong to an exported grouping."""
    with suppress(*_NOT_OURS):
        if (folder / MANIFEST).is_file():
            clusters = json.loads((folder / MANIFEST).read_bytes())["clusters"]
            listed = (name for entry in clusters for name in (entry["model"], *entry["corpus"]))
            return {MANIFEST, INDEX, BACKGROUND, SOURCES, *listed}.intersection(os.listdir(folder))
    return set()
