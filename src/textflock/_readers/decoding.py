"""From a path to bytes, to text, to lines."""

import codecs
import lzma
import zlib
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from textflock._execution.progress import progress
from textflock._output.ledger import StrPath, as_input
from textflock._readers import limits
from textflock._readers.reporting import broken, option
from textflock._readers.settings import Settings

COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2")
_UNPACKERS = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\x00": "lzma",
    **{b"BZh%d%s" % (n, mark): "bz2" for n in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P")},
}
_CHUNK = 1 << 16


def read_chunks(path: Path, *, look_ahead: bool = True) -> Generator[bytes, None, None]:
    """A file's content, unpacked if its first bytes say that it is compressed."""
    with as_input(path).open("rb") as file, progress("Reading", path.stat().st_size) as advance:
        start = file.peek(10)
        unpacker = next((name for mark, name in _UNPACKERS.items() if start.startswith(mark)), None)
        content = import_module(unpacker).open(file) if unpacker else file
        size = position = 0
        try:
            while chunk := content.read(_CHUNK):
                size += len(chunk)
                if file.seekable():
                    advance(file.tell() - position)
                    position = file.tell()
                if unpacker and limits.too_packed(size, position):
                    raise broken(path, limits.TOO_PACKED)
                if look_ahead and size > 2**20 and size > limits.UNPACKED_RATIO * position > 0:
                    # Unpacking is far quicker than parsing, so a bomb is best found out first.
                    look_ahead = False
                    deque(read_chunks(path, look_ahead=False), maxlen=0)
                yield chunk
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            if not unpacker:
                raise
            raise broken(path, f"the compressed data is damaged or cut short ({error})") from None


def read_bytes(path: Path) -> bytes:
    return b"".join(read_chunks(path))


def decode(data: bytes, path: Path, settings: Settings, declared: str | None = None) -> str:
    """`data` as text. `declared` is the encoding that the file claims for itself."""
    text = _decoded(data, path, settings, declared)
    if text.count("\0", 0, 1000) > 3 + min(len(text), 1000) // 50:
        raise broken(
            path,
            "it is full of NUL bytes: if it is UTF-16 with no byte-order mark, "
            f"set {option('encoding')} to utf-16-le or utf-16-be",
        )
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def _decoded(data: bytes, path: Path, settings: Settings, declared: str | None) -> str:
    encoding, guessed = settings.encoding, False
    if encoding is None:
        for stated in filter(None, ("utf-8", declared)):  # editors leave a declaration stale
            with suppress(UnicodeError, LookupError):
                return data.removeprefix(codecs.BOM_UTF8).decode(stated)
    if encoding is None and data.startswith(codecs.BOM_UTF8):
        encoding = "utf-8"  # and damaged, which the error below places
    if encoding is None:
        import chardet

        found = chardet.detect(data, max_bytes=len(data), prefer_superset=True)
        if (encoding := found["encoding"]) is None:
            raise broken(path, f"this is not text, or needs {option('encoding')}")
        guessed = found["confidence"] < 1  # a byte-order mark is certain
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise broken(path, f"this is not {encoding} text; see {option('encoding')}", line) from None
    if guessed:
        advice = f"if that is wrong, set {option('encoding')}"
        settings.report.note(f"not UTF-8, so read as {encoding.lower()}; {advice}", path)
    return text


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: Path, settings: Settings) -> str:
    return unix_newlines(decode(read_bytes(path), path, settings))


def split_lines(text: str, path: Path) -> list[str]:
    """Lines up to the last that holds text. Unlike `splitlines`, only a line feed ends one."""
    lines = text.replace("\n\ufeff", "\n").rstrip().split("\n")  # files joined end to end
    if len(text) > limits.SEGMENT_CHARACTERS < max(map(len, lines)):
        raise broken(path, limits.TOO_LONG, lines.index(max(lines, key=len)) + 1)
    return lines if lines[-1] else []


def read_lines(path: StrPath, *, encoding: str | None = None) -> list[str]:
    """The lines of one plain document, stripped, without the blank ones."""
    path, settings = Path(path), Settings(encoding)
    lines = split_lines(read_text(path, settings), path)
    settings.report.warn()
    return list(filter(None, map(str.strip, lines)))
