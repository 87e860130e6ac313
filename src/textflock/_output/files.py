"""The one atomic writer: drafts are made in a hidden folder, and move in once all are whole.

What they replace is left as `open(path, "w")` would leave it, but a failure leaves it untouched.
"""

import os
import secrets
import shutil
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from textflock._execution.signals import uninterrupted
from textflock._output.ledger import StrPath, refuse_if_input


@contextmanager
def staged(folder: Path, asked_for: StrPath | None = None, mapped: bool = False) -> Iterator[Path]:
    """A hidden folder whose contents take their places in `folder`, if the block ends well.

    Errors name the place that a draft was meant for, or else the one path that was `asked_for`.
    """
    drafts = folder / (_draft_prefix(asked_for or folder) + secrets.token_hex(8))
    try:
        drafts.mkdir(0o700 if os.name == "posix" else 0o777)  # on Windows, drafts would inherit it
        yield drafts
        _move_in(drafts, folder, mapped)
    except OSError as error:
        failed = Path(error.filename) if isinstance(error.filename, str | Path) else drafts
        if error.errno and failed.is_relative_to(drafts):
            meant = asked_for or folder / failed.relative_to(drafts)
            raise OSError(error.errno, error.strerror, os.fspath(meant)) from None
        raise
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


@contextmanager
def draft_of(path: StrPath, mapped: bool = False) -> Iterator[Path]:
    """Where to make the one file or folder that replaces `path`, or what that links to."""
    target = Path(os.path.realpath(path))
    with staged(target.parent, path, mapped) as drafts:
        yield drafts / target.name


@contextmanager
def atomic_file(path: StrPath, *, text: bool = False, mapped: bool = False) -> Iterator[IO[Any]]:
    """Text is UTF-8, with newlines as given. A pipe or a device is written to directly.

    A file that may be `mapped` is always replaced: a copy into it would crash those who map it.
    """
    direct = os.path.exists(path) and not os.path.isfile(path)
    with (
        nullcontext(path) if direct else draft_of(path, mapped) as draft,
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
        with draft_of(path):
            pass


def remove_drafts(path: StrPath) -> None:
    """Deletes what killed processes left of their attempts to write `path`."""
    for draft in Path(os.path.realpath(path)).parent.glob(f"{_draft_prefix(path)}*"):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)


def _draft_prefix(path: StrPath) -> str:
    return f".textflock-{zlib.crc32(os.fsencode(Path(os.path.realpath(path)).name)):08x}-"


def _move_in(drafts: Path, folder: Path, mapped: bool) -> None:
    for draft in filter(Path.is_file, drafts.rglob("*")):
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
    new, moves = [], []
    for draft in sorted(drafts.iterdir()):
        if not os.path.lexists(target := folder / draft.name):
            new.append(draft.name)
            continue
        for earlier in filter(Path.is_file, [target, *sorted(target.glob("*"))]):
            refuse_if_input(earlier)
        if draft.is_file() and (target.is_file() or target.is_dir()):
            target.open("ab").close()  # raises now what writing would raise later
        replaces = _inherit(draft, target) or mapped
        moves.append((_replace if replaces else _copy_into, draft, target))
    for move, draft, target in list(moves):
        if move is _copy_into and not target.is_file():  # Ctrl-C must get in while a pipe waits
            _copy_into(draft, target)
            moves.remove((move, draft, target))
    with uninterrupted():
        # Only a new name can need room on the disk, so those go first, while nothing is lost yet.
        with ExitStack() as undo:
            for name in new:
                os.replace(drafts / name, folder / name)
                undo.callback(os.replace, folder / name, drafts / name)
            undo.pop_all()
        for move, draft, target in moves:
            move(draft, target)


def _inherit(draft: Path, target: Path) -> bool:
    """Gives a draft its target's owner and permissions, and tells whether it may replace it.

    If not, it is copied in: a link or a pipe must stay one, and so must another person's file.
    """
    status, own = target.lstat(), draft.stat()
    if draft.is_dir():
        for name in set(os.listdir(draft)) & set(os.listdir(target)):
            _inherit(draft / name, target / name)
    elif not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
        return False
    with suppress(OSError):  # some file systems have no permissions
        shutil.copystat(target, draft)
        os.utime(draft)
    try:
        if (status.st_uid, status.st_gid) != (own.st_uid, own.st_gid):
            os.chown(draft, status.st_uid, status.st_gid)
    except OSError:
        return draft.is_dir()
    return True


def _copy_into(draft: Path, target: Path) -> None:
    with draft.open("rb") as source, target.open("wb") as file:
        shutil.copyfileobj(source, file)


def _replace(draft: Path, target: Path) -> None:
    """An earlier folder must step aside first. If we are killed just then, it is whole as *.old."""
    if not draft.is_dir():
        return os.replace(draft, target)
    earlier = target.rename(draft.parent.with_suffix(".old"))
    try:
        draft.rename(target)
    except BaseException:
        earlier.rename(target)
        raise
    shutil.rmtree(earlier, ignore_errors=True)
