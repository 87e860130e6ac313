"""Which files a run has read, so that it replaces none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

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


def _identity(path: StrPath | int) -> object:
    status = os.stat(path)
    return status.st_dev, status.st_ino or (
        path if isinstance(path, int) else os.path.realpath(path)
    )


def note_input(file: StrPath | int, name: StrPath) -> None:
    """By its path, or by its descriptor if it is open."""
    _run.get(_Run()).read.setdefault(_identity(file), name)


def as_input(path: StrPath) -> Path:
    """Every reader passes the user's paths through this, as it opens them."""
    note_input(path, path)
    return path if isinstance(path, Path) else Path(path)


def refuse_if_input(target: Path | int) -> None:
    run = _run.get(_Run())
    if (name := run.read.get(_identity(target))) is not None:
        other = "--out" if run.out else "name"
        raise ValueError(f"the results would replace the input {name}: choose another {other}")


def as_output(folder: Path | None) -> None:
    _run.get(_Run()).out = os.path.realpath(folder) if folder else None


def is_output(folder: Path) -> bool:
    return os.path.realpath(folder) == _run.get(_Run()).out
