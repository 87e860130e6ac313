"""UTF-8 text as blocks, lines and CSV rows, from any place in it."""

import csv
from collections.abc import Iterator
from typing import Any

_BLOCK = 1 << 16
_FREE_BYTE = b"\xff"  # which UTF-8 never has


def _blocks(data: bytes, start: int) -> Iterator[bytes]:
    """Whole lines, a cache's worth at a time."""
    size = 1 << 11  # small at first, for those who want only a few
    while start < len(data):
        end = data.find(b"\n", start + size) + 1 or len(data)
        yield data[start:end]
        start, size = end, min(2 * size, _BLOCK)


def lines_in(block: bytes) -> list[str]:
    return block.decode(errors="surrogateescape").removesuffix("\n").split("\n")


def lines_of(data: bytes, start: int = 0) -> Iterator[str]:
    return (line + "\n" for block in _blocks(data, start) for line in lines_in(block))


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def with_one_byte_delimiter(data: bytes, start: int, delimiter: str) -> tuple[bytes, str]:
    """For finding the edges of cells from `start` on, which is done on bytes."""
    if delimiter.isascii():
        return data, delimiter
    body = data[start:].replace(as_bytes(delimiter), _FREE_BYTE)
    return data[:start] + body, lines_in(_FREE_BYTE)[0]


def row_reader(data: bytes, start: int, delimiter: str, **options: Any) -> Any:
    lines = lines_of(data, start)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", **options)
