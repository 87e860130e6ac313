"""Writing a whole folder atomically."""

import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_folder(path: StrPath) -> Iterator[Path]:
    """A folder that takes the place of `path`, and of all that is in it, once it is whole.

    An earlier folder steps aside first, and comes back on any error. A process killed between the
    two renamings leaves it whole, beside `path`, as `.textflock-*.old`.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".textflock-{secrets.token_hex(8)}.tmp")
    earlier = draft.with_suffix(".old")
    try:
        draft.mkdir()
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
        if target.is_dir():
            target.rename(earlier)
        draft.rename(target)
    except OSError as error:
        if error.errno and str(error.filename or draft).startswith(str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        if not draft.exists():
            shutil.rmtree(earlier, ignore_errors=True)
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def atomic_file(path: StrPath, *, text: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` once it is whole. Text is UTF-8, newlines as given."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f"{_draft_prefix(target)}{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("x", encoding="utf-8", newline="") if text else draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def _draft_prefix(target: Path) -> str:
    return f".textflock-{zlib.crc32(os.fsencode(target.name)):08x}-"


def remove_drafts(path: StrPath) -> None:
    """Deletes what killed processes left of their attempts to write `path`."""
    target = Path(os.path.realpath(path))
    for draft in target.parent.glob(f"{_draft_prefix(target)}*.tmp"):
        draft.unlink(missing_ok=True)
