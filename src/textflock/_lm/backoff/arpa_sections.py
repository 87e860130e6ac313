"""An ARPA file as a stream of headings, such as \\2-grams:, and the blocks of lines between."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textflock._core.checks.broken_files import broken
from textflock._core.files.streams import CARRIAGE_RETURNS

KENLM_MAGIC = b"mmap lm "
LONGEST_LINE = 1 << 24
_BLOCK = 1 << 20
# How other files start that users may take for ARPA.
_OTHERS = {
    (b"iARPA", b"qARPA", b"blmt", b"Qblmt"): "this is IRSTLM's own format: "
    "make an ARPA file of it with compile-lm --text=yes",
    (KENLM_MAGIC,): "this is a KenLM binary, "
    "which `load` opens if it is a plain file, and no pipe or archive",
    (b"\x89textflock",): "this is a saved textflock model, "
    "which `load` opens if it is a plain file, and no pipe or archive",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "this is UTF-16: save it as UTF-8",
}


class LineBlock(NamedTuple):
    """Whole lines, the last with its newline too."""

    text: bytes
    first_line: int
    n_lines: int

    def line(self, index: int) -> bytes:
        return self.text.split(b"\n", index + 1)[index]


class Sections:
    """`heading` is the line at which `blocks` last stopped, or None at the end of the file."""

    def __init__(self, chunks: Iterable[bytes], path: Path) -> None:
        self.path = path
        self.heading: bytes | None = None
        self.line = 0  # the last that was read
        self._parts = self._split(iter(chunks))

    def blocks(self) -> Iterator[LineBlock]:
        """The lines up to the next that starts with a backslash."""
        for text, is_heading in self._parts:
            if is_heading:
                self.heading, self.line = text.strip(), self.line + 1
                return
            n_lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            self.line += n_lines
            yield LineBlock(text, self.line - n_lines + 1, n_lines)
        self.heading = None

    def _split(self, chunks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
        for text in self._whole_lines(chunks):
            done = at = 0
            while (at := text.find(b"\\", at)) >= 0:
                start, end = text.rfind(b"\n", 0, at) + 1, text.index(b"\n", at) + 1
                if not text[start:at].strip():
                    if done < start:
                        yield text[done:start], False
                    yield text[start:end], True
                    done = end
                at = end
            if done < len(text):
                yield text[done:], False

    def _whole_lines(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        head = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
        for starts, cause in _OTHERS.items():
            if head.lstrip().startswith(starts):
                raise broken(self.path, cause, 1)
        if b"\r" in head and b"\r\\data\\\r" in b"\r" + head and b"\r\n" not in head:
            raise broken(self.path, CARRIAGE_RETURNS, 1)
        waiting, size, unended = [head], len(head), len(head)
        for chunk in chunks:
            size, end = size + len(chunk), chunk.rfind(b"\n") + 1
            unended = len(chunk) - end if end else unended + len(chunk)
            if unended > LONGEST_LINE:
                line = self.line + 1 + sum(part.count(b"\n") for part in waiting)
                cause = f"the line is longer than the limit of {LONGEST_LINE >> 20} MiB"
                raise broken(self.path, cause, line)
            if size >= _BLOCK and end:
                yield b"".join([*waiting, chunk[:end]])
                waiting, chunk, size = [], chunk[end:], unended
            waiting.append(chunk)
        if rest := b"".join(waiting):
            yield rest if rest.endswith(b"\n") else rest + b"\n"
