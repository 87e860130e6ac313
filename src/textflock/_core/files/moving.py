"""Moving finished drafts into their places: all of them, or none."""

import os
import re
import shutil
import stat
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from textflock._core.execution.signals import uninterrupted
from textflock._core.files.ledger import refuse_if_input

if sys.platform != "win32":
    import fcntl

HIDDEN = ".textflock-"  # starts the name of whatever a killed process may leave as litter
_PATIENCE_SECONDS = 60
_LEFT_ALONE = re.compile(r"\..*|lost\+found|previous-\d+")


class Move(NamedTuple):
    """A file that may be `mapped` is always replaced: a copy into it would crash its readers."""

    draft: Path
    target: Path
    mapped: bool


@contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """Keeps other runs out. A lock that lasts is no run's, but that of a program such as flock."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with ExitStack() as held:
        while time.monotonic() < deadline:
            try:
                _lock(folder, held)
            except (BlockingIOError, FileExistsError):
                held.close()
                time.sleep(0.02)
                continue
            except OSError:  # some network file systems have no locks
                pass
            break
        yield


def _lock(folder: Path, held: ExitStack) -> None:
    """The system lifts it however this process ends."""
    if sys.platform == "win32":
        flags = os.O_CREAT | os.O_EXCL | os.O_TEMPORARY
        held.callback(os.close, os.open(folder / f"{HIDDEN}lock", flags))
    else:
        held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a forked child has it open too


def move_files(moves: Iterable[Move]) -> None:
    new, replaced, copied, piped = (list[tuple[Path, Path]]() for _ in range(4))
    for draft, target, mapped in moves:
        if not os.path.exists(target):
            new.append((draft, Path(os.path.realpath(target))))
        elif not (target.is_file() or target.is_dir()):
            piped.append((draft, target))
        else:
            refuse_if_input(target)
            target.open("ab").close()  # raises now what writing would raise later
            (replaced if _inherit(draft, target) or mapped else copied).append((draft, target))
    for draft, target in piped:  # Ctrl-C must get in while a pipe waits
        _copy(draft, target, "wb")
    with uninterrupted():
        # What needs room on the disk goes first, while nothing is lost yet.
        with ExitStack() as undo:
            for draft, target in new:
                undo.callback(target.unlink, missing_ok=True)
                shutil.move(draft, target)  # a link may lead to another disk
            for draft, target in copied:
                undo.callback(os.truncate, target, size := target.stat().st_size)
                _copy(draft, target, "ab", size)
            undo.pop_all()
        for draft, target in replaced:
            os.replace(draft, target)
        for draft, target in copied:
            _copy(draft, target, "r+b")
            os.truncate(target, draft.stat().st_size)


def _inherit(draft: Path, target: Path) -> bool:
    """Gives a draft its target's owner and permissions, and tells whether it may replace it.

    If not, it is copied in: a link must stay one, and so must another person's file.
    """
    status, own = target.lstat(), draft.stat()
    if not draft.is_dir() and (not stat.S_ISREG(status.st_mode) or status.st_nlink > 1):
        return False
    with suppress(OSError):  # some file systems have no permissions
        shutil.copystat(target, draft)
        os.utime(draft)
    try:
        if (status.st_uid, status.st_gid) != (own.st_uid, own.st_gid):
            os.chown(draft, status.st_uid, status.st_gid)
    except OSError:
        return False
    return True


def _copy(draft: Path, target: Path, mode: str, start: int = 0) -> None:
    with draft.open("rb") as source, target.open(mode) as file:
        source.seek(start)
        shutil.copyfileobj(source, file)


def visible_names(folder: Path) -> set[str]:
    """Without what the system keeps there, drafts, and earlier files that have stepped aside."""
    return {name for name in os.listdir(folder) if not _LEFT_ALONE.fullmatch(name)}


def can_step_aside(folder: Path) -> bool:
    """A mount point cannot, and the current folder or one with hidden files should not."""
    if folder.samefile(".") or len(visible_names(folder)) < len(os.listdir(folder)):
        return False
    probe = folder / f"{HIDDEN}{os.urandom(8).hex()}"
    probe.mkdir()
    try:
        probe = probe.rename(folder.parent / probe.name)
    except OSError:
        return False
    finally:
        probe.rmdir()
    return True


def move_folder(draft: Path, target: Path, last: str, keep: bool) -> None:
    """The earlier files step aside, under a name that nobody would take for litter.

    With `keep` they stay there. A draft that lies inside `target` is moved in file by file. The
    file `last`, without which the folder does not open, is then the first out and the last in.
    """
    if not target.exists():
        draft.rename(target)
        return
    old, new = (sorted(visible_names(x), key=last.__ne__) for x in (target, draft))
    for name in sorted(old):
        refuse_if_input(target / name)
        if name in new:
            _inherit(draft / name, target / name)
    inside = draft.is_relative_to(target)
    stem = target / "previous" if inside else f"{target}.previous"
    aside = next(path for n in count(1) if not os.path.lexists(path := Path(f"{stem}-{n}")))
    with uninterrupted():
        with ExitStack() as undo:
            if inside:
                aside.mkdir()
                undo.callback(aside.rmdir)
                steps = [(target / name, aside / name) for name in old]
                steps += [(draft / name, target / name) for name in reversed(new)]
            else:
                _inherit(draft, target)
                steps = [(target, aside), (draft, target)]
            for source, place in steps:
                source.rename(place)
                undo.callback(place.rename, source)
            undo.pop_all()
        if not keep:
            shutil.rmtree(aside, ignore_errors=True)
    if keep:
        warnings.warn(
            f"the earlier files may have been edited, so {aside} keeps them", stacklevel=1
        )
