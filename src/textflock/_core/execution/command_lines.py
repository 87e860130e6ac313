"""A command as one string and as arguments, quoted as the platform quotes them."""

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence

_WINDOWS_PIECE = re.compile(r'(?P<slashes>\\*+)"|(?P<gap>[ \t\n]+)|\\+|[^\\" \t\n]+')


def _on_windows() -> bool:
    return sys.platform == "win32"


def join_command(arguments: Sequence[str]) -> str:
    return subprocess.list2cmdline(arguments) if _on_windows() else shlex.join(arguments)


def split_command(command: str) -> list[str]:
    return _split_as_windows(command) if _on_windows() else shlex.split(command)


def _split_as_windows(command: str) -> list[str]:
    """As in the C runtime, a backslash is text unless a run of them ends at a quote.

    shlex keeps the quotes here, and mslex lets an unclosed one pass.
    """
    arguments: list[str] = []
    quoted, starts, closed_at = False, True, -1
    for piece in _WINDOWS_PIECE.finditer(command):
        text = piece[0]
        if piece["gap"] and not quoted:
            starts = True
            continue
        if piece["slashes"] is not None:
            pairs, escaped = divmod(len(piece["slashes"]), 2)
            doubled = text == '"' and piece.start() == closed_at  # "" within quotes is one quote
            text = "\\" * pairs + '"' * (escaped or doubled)
            if not escaped:
                quoted, closed_at = not quoted, piece.end() if quoted else -1
        if starts:
            arguments.append("")
        arguments[-1], starts = arguments[-1] + text, False
    if quoted:
        raise ValueError("No closing quotation")
    return arguments
