"""The one atomic writer: drafts are made in a hidden folder, and move in once all are whole.

What they replace is left as `open(path, "w")` would leave it, but a failure leaves it untouched.
"""

import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from textflock._core.files.ledger import StrPath, refuse_if_input
from textflock._core.files.moving import (
    HIDDEN,
    Move,
    can_step_aside,
    lock_folder,
    move_files,
    move_folder,
)

# Inside `all_or_none`: what clears the drafts away, and their moves.
_waiting: ContextVar[tuple[ExitStack, list[Move]] | None] = ContextVar("waiting", default=None)


@contextmanager
def _drafts_in(folder: Path, asked_for: StrPath | None = None) -> Iterator[Path]:
    """Errors name the place that a draft was meant for, or the one path that was `asked_for`."""
    drafts = folder / (_draft_prefix(asked_for or folder) + os.urandom(8).hex())
    try:
        drafts.mkdir(0o700 if os.name == "posix" else 0o777)  # on Windows, drafts would inherit it
        yield drafts
    except OSError as error:
        failed = Path(error.filename) if isinstance(error.filename, str | Path) else drafts
        if error.errno and failed.is_relative_to(drafts):
            meant = asked_for or folder / failed.relative_to(drafts)
            raise OSError(error.errno, error.strerror, os.fspath(meant)) from None
        raise
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def _sync(drafts: Path) -> list[Path]:
    files = sorted(drafts.iterdir())
    for draft in files:
        if draft.is_dir():
            _sync(draft)
            continue
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
    return files


@contextmanager
def stage_files(
    folder: Path, check: Callable[[list[Path]], None] = lambda _: None
) -> Iterator[Path]:
    """A hidden folder whose files take their places in `folder`, if the block ends well.

    `check` may still refuse them. From then on, no other run can change the folder.
    """
    with _drafts_in(folder) as drafts:
        yield drafts
        files = _sync(drafts)
        with lock_folder(folder):
            check(files)
            move_files(Move(draft, folder / draft.name, False) for draft in files)


@contextmanager
def stage_folder(path: StrPath, is_spare: Callable[[], bool], last: str) -> Iterator[Path]:
    """Where to make the folder that replaces `path`. `last` is as for `move_folder`.

    `is_spare` may still refuse, or else tells whether what is there now may be deleted.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    home = target.parent if not target.exists() or can_step_aside(target) else target
    with _drafts_in(home, path) as drafts:
        (draft := drafts / target.name).mkdir()
        yield draft
        _sync(draft)
        with lock_folder(home):
            move_folder(draft, target, last, keep=not is_spare())


@contextmanager
def all_or_none() -> Iterator[None]:
    """The files of every `atomic_file` in the block take their places together, at its end."""
    moves: list[Move] = []
    with ExitStack() as stack:
        stack.callback(_waiting.reset, _waiting.set((stack, moves)))
        yield
        move_files(moves)


@contextmanager
def _draft_of(path: StrPath, mapped: bool = False) -> Iterator[Path]:
    """Where to make the file that replaces `path`, or what that links to."""
    target = Path(os.path.realpath(path))
    with ExitStack() as own:
        stack, moves = _waiting.get() or (own, [])
        drafts = stack.enter_context(_drafts_in(target.parent, path))
        yield drafts / target.name
        moves += (Move(draft, target, mapped) for draft in _sync(drafts))
        if stack is own:
            move_files(moves)


@contextmanager
def atomic_file(path: StrPath, *, text: bool = False, mapped: bool = False) -> Iterator[IO[Any]]:
    """Text is UTF-8, with newlines as given. A pipe or a device is written to directly."""
    direct = os.path.exists(path) and not os.path.isfile(path)
    with (
        nullcontext(path) if direct else _draft_of(path, mapped) as draft,
        open(draft, "w", encoding="utf-8", newline="") if text else open(draft, "wb") as file,
    ):
        yield file


def write_through(file: IO[bytes], blocks: Iterable[Any]) -> None:
    """Writes part of a large file, and has the system pass it on to the disk without waiting.

    The file then needs little of the page cache, and leaves little for the final sync.
    """
    file.writelines(blocks)
    if hasattr(os, "posix_fadvise"):
        with suppress(OSError):  # a pipe takes no advice
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def check_writable(path: StrPath) -> None:
    """Raises now what `atomic_file` would raise after long work, and changes nothing."""
    if os.path.isfile(path) or os.path.isdir(path):
        refuse_if_input(Path(path))
        open(path, "ab").close()
    elif not os.path.exists(path):
        with _draft_of(path):
            pass


def try_folder(folder: Path) -> None:
    """Makes it, and raises now what writing into it would raise."""
    folder.mkdir(parents=True, exist_ok=True)
    with _drafts_in(folder):
        pass


def remove_drafts(path: StrPath) -> None:
    """Deletes what killed processes left of their attempts to write `path`."""
    for draft in Path(os.path.realpath(path)).parent.glob(f"{_draft_prefix(path)}*"):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)


def _draft_prefix(path: StrPath) -> str:
    return f"{HIDDEN}{zlib.crc32(os.fsencode(Path(os.path.realpath(path)).name)):08x}-"
