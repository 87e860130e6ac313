"""Files as streams of bytes, compressed or not, and as blocks of whole lines."""

import codecs
import lzma
import os
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from importlib import import_module
from io import BufferedReader
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken
from textflock._core.execution.progress import progress
from textflock._core.files.ledger import StrPath, as_input

# For each suffix: the module, and the options that match its program's, without a time stamp.
_PACKERS: dict[str, tuple[str, dict[str, int]]] = {
    ".gz": ("gzip", {"compresslevel": 6, "mtime": 0}),
    ".xz": ("lzma", {}),
    ".bz2": ("bz2", {}),
}
COMPRESSED_SUFFIXES = tuple(_PACKERS)
_UNPACKERS = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\x00": "lzma",
    **{b"BZh%d%s" % (n, mark): "bz2" for n in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P")},
}
CHUNK = 1 << 16
CARRIAGE_RETURNS = "its lines end in carriage returns: convert them to line feeds"


def packer_for(path: StrPath) -> Callable[[Any], bytes] | None:
    """Compresses a block as the name asks. Such blocks, end to end, are one valid file."""
    module, options = _PACKERS.get(Path(path).suffix.lower(), (None, {}))
    return partial(import_module(module).compress, **options) if module else None


def unpack(file: BufferedReader, name: Path) -> Iterator[bytes]:
    """An open file's content as it arrives, unpacked if its first bytes say that it is packed."""
    unpacker = _unpacker_of(file)
    if unpacker is None:
        yield from iter(partial(file.read1, CHUNK), b"")
        return
    # From Python 3.12 gzip reads far ahead, and the file's position would hide how dense it is.
    in_sips = SimpleNamespace(read=lambda size: file.read(min(size, 4096)), seekable=lambda: False)
    packed = in_sips if unpacker == "gzip" else file
    try:
        yield from iter(partial(import_module(unpacker).open(packed).read, CHUNK), b"")
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise broken(name, f"the compressed data is damaged or cut short ({error})") from None


def _unpacker_of(file: BufferedReader) -> str | None:
    start = file.peek(10)
    found = list(filter(start.startswith, _UNPACKERS))
    return _UNPACKERS[found[0]] if found else None


def read_chunks(
    path: Path, *, most: int = CHUNK, look_ahead: bool = True
) -> Generator[bytes, None, None]:
    """A file's content, unpacked, with a progress bar and within the limits.

    A file that is not packed comes in chunks of up to `most` bytes.
    """
    with (
        open(as_input(path), "rb") as file,
        progress("Reading", whole := os.fstat(file.fileno()).st_size) as advance,
    ):
        packed = _unpacker_of(file) is not None
        read = partial(file.read, min(most, max(whole, CHUNK)))
        size = position = 0
        for chunk in unpack(file, path) if packed else iter(read, b""):
            size += len(chunk)
            if file.seekable():
                before, position = position, file.tell()
                advance(position - before)
            if packed and (
                limits.too_packed(size, position) or limits.heads_past(size, position or 1, whole)
            ):
                raise broken(path, limits.TOO_PACKED)
            if look_ahead and size > 2**20 and size > limits.UNPACKED_RATIO * position > 0:
                # Unpacking is far quicker than parsing, so a bomb is best found out first.
                look_ahead = False
                deque(read_chunks(path, look_ahead=False), maxlen=0)
            yield chunk


def text_blocks(
    chunks: Iterable[bytes], name: Path, encoding: str, size: int, advice: str
) -> Iterator[str]:
    """Whole lines, each with its line feed, as soon as they make `size` characters.

    Only a line feed ends a line, so the lines are those that `wc -l` counts. `advice` says how
    to read another encoding.
    """
    waiting: list[str] = []
    n_waiting = n_lines = 0
    try:
        for text in codecs.iterdecode(chunks, encoding):
            if not waiting:
                text = text.removeprefix("\ufeff")
            n_waiting, n_lines = n_waiting + len(text), n_lines + text.count("\n")
            if n_waiting >= size and (end := text.rfind("\n") + 1):
                yield "".join([*waiting, text[:end]])
                waiting, text, n_waiting = [], text[end:], len(text) - end
            waiting.append(text)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            n_lines += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise broken(name, f"this is not {encoding} text: {advice}", n_lines + 1) from None
    last = "".join(waiting)
    if not n_lines and "\r" in last.strip():
        raise broken(name, CARRIAGE_RETURNS)
    if last:
        yield last if last.endswith("\n") else last + "\n"
