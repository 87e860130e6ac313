"""What `textflock lm` reads: text, from files or standard input, and models."""

import os
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from textflock._core.files.ledger import as_input, note_input
from textflock._core.files.mapped import is_mapped
from textflock._core.files.streams import unpack
from textflock._lm.outside import is_kenlm_binary
from textflock._lm.sentence_files import STANDARD


def file_behind(stream: IO[Any] | None) -> int | None:
    """Its descriptor, if the shell led it to a file. A terminal may well be both in and out."""
    with suppress(OSError, ValueError):
        if stream and stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
            return stream.fileno()
    return None


def is_piped(files: Sequence[Path]) -> bool:
    """A pipe does not tell which file it comes from."""
    with suppress(OSError, ValueError, AttributeError):
        statuses = [
            os.fstat(sys.stdin.fileno()) if x == STANDARD else x.stat() for x in files or [STANDARD]
        ]
        return any(stat.S_ISFIFO(status.st_mode) for status in statuses)
    return False


def is_model(path: Path) -> bool:
    if is_mapped(path) or is_kenlm_binary(path):
        return True
    with suppress(ValueError), path.open("rb") as file:
        return b"\\data\\" in next(unpack(file, path), b"")
    return False


def note_inputs(files: Sequence[Path]) -> None:
    """Before they are read, so that an output which is one of them is refused at once."""
    for path in files or [STANDARD]:
        if path != STANDARD:
            as_input(path)
        elif (descriptor := file_behind(sys.stdin)) is not None:
            note_input(descriptor, "file on standard input")
