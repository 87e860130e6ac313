"""MO files: two tables of the lengths and places of strings, as the gettext manual has them."""

import struct
from collections.abc import Iterator
from pathlib import Path

from textflock._core.checks import limits
from textflock._core.checks.broken_files import broken
from textflock._readers.po import Entry
from textflock._readers.reporting import Report

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}


def mo_entries(data: bytes, path: Path, report: Report) -> Iterator[Entry]:
    """With every byte above 127 as a lone surrogate, since the header has yet to be read."""
    try:
        order = _BYTE_ORDERS[data[:4]]
        revision, count, *starts = struct.unpack_from(f"{order}4I", data, 4)
        tables = [struct.unpack_from(f"{order}{2 * count}I", data, start) for start in starts]
        n_special = struct.unpack_from(f"{order}I", data, 36)[0] if revision & 0xFFFF else 0
    except (KeyError, struct.error):
        raise broken(path, "this is not an MO file, or it is damaged") from None
    spans = [list(zip(table[1::2], table[::2], strict=True)) for table in tables]
    if any(start + size > len(data) for side in spans for start, size in side):
        raise broken(path, "this MO file is cut short")
    if limits.too_packed(sum(size for side in spans for _, size in side), len(data)):
        raise broken(path, limits.TOO_PACKED)  # strings may share their bytes
    report.skip_units(path, n_special, "system-dependent; the PO file has them")
    text = data.decode("ascii", "surrogateescape")
    for (at, size), (target_at, target_size) in zip(*spans, strict=True):
        context, mark, source = text[at : at + size].rpartition("\x04")
        targets = text[target_at : target_at + target_size].split("\0")
        yield Entry(source.split("\0")[:2], targets, context if mark else None)
