"""From a path to bytes, to text, to lines."""

import codecs
import io
from collections import deque
from contextlib import suppress
from pathlib import Path

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken
from textflock._core.files.ledger import StrPath
from textflock._core.files.streams import CHUNK, read_chunks
from textflock._readers.charsets import AS_ON_THE_WEB, codec_for
from textflock._readers.reporting import option
from textflock._readers.settings import Settings

_AT_ONCE = 1 << 26  # bytes


def read_bytes(path: Path) -> bytes:
    chunks = read_chunks(path, most=_AT_ONCE)
    content = io.BytesIO(next(chunks, b""))  # which is not copied unless more follows
    content.seek(0, io.SEEK_END)
    content.writelines(chunks)
    return content.getvalue()


def read_utf8(path: Path, settings: Settings) -> bytes:
    """A file's text, with line feeds. As a string, one emoji would make it four times as large."""
    data = read_bytes(path)
    if settings.encoding is not None or b"\0" in data[:4000] or not _is_utf8(data):
        data = decode(data, path, settings).encode(errors="replace")
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _is_utf8(data: bytes) -> bool:
    with suppress(UnicodeError):
        if not data.isascii():
            pieces = (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))
            deque(codecs.iterdecode(pieces, "utf-8"), maxlen=0)
        return True
    return False


def decode(data: bytes, path: Path, settings: Settings, declared: str | None = None) -> str:
    """`data` as text. `declared` is the encoding that the file claims for itself."""
    text = _decode(data, path, settings, declared)
    if text.count("\0", 0, 1000) > 3 + min(len(text), 1000) // 50:
        raise broken(
            path,
            "it is full of NUL bytes: if it is UTF-16 with no byte-order mark, "
            f"set {option('encoding')} to utf-16-le or utf-16-be",
        )
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def _decode(data: bytes, path: Path, settings: Settings, declared: str | None) -> str:
    encoding, guessed = settings.encoding, False
    if encoding is None:
        for stated in filter(None, ("utf-8", declared)):  # editors leave a declaration stale
            with suppress(UnicodeError, LookupError):
                codec = codec_for(stated) or stated
                return data.removeprefix(codecs.BOM_UTF8).decode(codec, AS_ON_THE_WEB)
    if encoding is None and data.startswith(codecs.BOM_UTF8):
        encoding = "utf-8"  # and damaged, which the error below places
    if encoding is None:
        import chardet

        found = chardet.detect(data, max_bytes=len(data), prefer_superset=True)
        if (encoding := found["encoding"]) is None:
            raise broken(path, f"this is not text, or needs {option('encoding')}")
        guessed = found["confidence"] < 1  # a byte-order mark is certain
    try:
        text = data.decode(encoding, AS_ON_THE_WEB)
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
    return read_utf8(path, settings).decode()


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
