"""From a path to bytes, to text, to lines."""

import codecs
import lzma
import zlib
from collections import deque
from collections.abc import Generator
from importlib import import_module
from pathlib import Path

from textflock._execution.progress import progress
from textflock._output.files import StrPath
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
# Too rare to be worth a guess: short texts in Windows-1252 are often taken for them.
_UNLIKELY = [
    *(f"iso8859-{part}" for part in (3, 4, 10, 13, 14, 15, 16)),
    *(f"cp{page}" for page in (437, 720, 737, 775, *range(850, 866), 869, 1006)),
    *("ibm855", "iso-8859-1", "iso-8859-13", "hp-roman8"),
    *("macroman", "maciceland", "maclatin2", "macturkish"),
]


def read_chunks(path: Path, *, look_ahead: bool = True) -> Generator[bytes, None, None]:
    """A file's content, unpacked if its first bytes say that it is compressed."""
    with path.open("rb") as file, progress("Reading", path.stat().st_size) as advance:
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
    if settings.encoding:
        try:
            text = data.decode(settings.encoding)
        except UnicodeDecodeError as error:
            line = data[: error.start].decode(settings.encoding, "replace").count("\n") + 1
            raise broken(path, f"this is not {settings.encoding} text", line) from None
    elif data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return ""
    else:
        from bs4.dammit import UnicodeDammit

        expected = ["utf-8", declared.lower()] if declared else ["utf-8"]
        unlikely = [name for name in _UNLIKELY if name not in expected]
        result = UnicodeDammit(data, user_encodings=expected, exclude_encodings=unlikely)
        if result.unicode_markup is None or result.contains_replacement_characters:
            raise broken(path, f"this is not text, or needs {option('encoding')}")
        text = result.unicode_markup
        if result.original_encoding not in (*expected, result.detector.sniffed_encoding):
            settings.report.note(
                f"not UTF-8, so read as {result.original_encoding}; "
                f"if that is wrong, set {option('encoding')}",
                path,
            )
    if text.count("\0", 0, 1000) > 3 + min(len(text), 1000) // 50:
        raise broken(
            path,
            "it is full of NUL bytes: if it is UTF-16 with no byte-order mark, "
            f"set {option('encoding')} to utf-16-le or utf-16-be",
        )
    return text.removeprefix("\ufeff").removesuffix("\x1a")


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
