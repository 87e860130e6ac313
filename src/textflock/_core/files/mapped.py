"""Versioned files of arrays that are mapped into memory, so that processes share one copy.

A file is MAGIC; the length of a JSON header, in 8 bytes; that header; the little-endian arrays,
each at a multiple of 64 bytes; and a checksum of 8 bytes. That is XXH3 of the XXH3s of each 4 MiB.
"""

import json
import mmap
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from textflock._core.execution.threads import run_tasks, spans
from textflock._core.files.archives import check_stamp
from textflock._core.files.drafts import atomic_file
from textflock._core.files.ledger import StrPath, as_input

MAGIC = b"\x89textflock\r\n\x1a\n\0\0"  # which a transfer as text would change
_ALIGNMENT = 64
_PIECE = 1 << 22
_LONGEST_HEADER = 1 << 20


def is_mapped(path: StrPath) -> bool:
    return start_of(path) == MAGIC


def start_of(path: StrPath) -> bytes:
    """As many of a file's first bytes as MAGIC has."""
    if not os.path.isfile(path):  # a look into a pipe would use its bytes up
        return b""
    with open(path, "rb", buffering=0) as file:
        return file.read(len(MAGIC))


def save_mapped(
    path: StrPath,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
) -> None:
    """Writes one-dimensional arrays. Equal content gives equal bytes."""
    lengths = {name: len(array) for name, array in arrays.items()}
    text = json.dumps({"format": kind, "version": version, **header, "lengths": lengths}).encode()
    parts = [np.frombuffer(MAGIC + len(text).to_bytes(8, "little") + text, np.uint8)]
    for array in arrays.values():
        parts.append(np.zeros(-len(parts[-1]) % _ALIGNMENT, np.uint8))
        parts.append(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).view(np.uint8))
    pieces: list[xxhash.xxh3_64] = []
    size = 0
    with atomic_file(path, mapped=True) as file:
        for part in parts:
            while len(part):
                if size % _PIECE == 0:
                    pieces.append(xxhash.xxh3_64())
                some, part = np.split(part, [_PIECE - size % _PIECE])
                pieces[-1].update(some.data)
                size += file.write(some.data)
        file.write(xxhash.xxh3_64_digest(b"".join(piece.digest() for piece in pieces)))


def load_mapped(
    path: StrPath, kind: str, newest_version: int, types: Mapping[str, str], n_threads: int
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header and read-only arrays of a file that `is_mapped`. Every byte is checked.

    `types` names the arrays in the order in which they were saved.
    """
    with open(as_input(path), "rb", buffering=0) as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    damaged = f"{path} is damaged or cut short"
    start = len(MAGIC) + 8
    at = start + min(int.from_bytes(content[len(MAGIC) : start], "little"), _LONGEST_HEADER)
    try:
        header = json.loads(bytes(content[start:at]))
    except (ValueError, RecursionError):
        raise ValueError(damaged) from None
    try:
        check_stamp(header, kind, newest_version)
        body, arrays = content[:-8], {}
        parts = [body[slice(*span)] for span in spans(len(body), _PIECE)]
        sums = run_tasks(_checksum, parts, n_threads)
        if xxhash.xxh3_64_digest(b"".join(sums)) != content[-8:]:
            raise ValueError("it is damaged or cut short")
        for name, dtype in types.items():
            at += -at % _ALIGNMENT
            arrays[name] = np.frombuffer(body, dtype, header["lengths"][name], at)
            at += arrays[name].nbytes
    except ValueError as error:
        raise ValueError(f"cannot open {path} as a {kind}: {error}") from None
    except (KeyError, TypeError, OverflowError):
        raise ValueError(damaged) from None
    return header, arrays


def _checksum(piece: memoryview) -> bytes:
    state = xxhash.xxh3_64()
    state.update(piece)  # which releases the GIL
    return state.digest()
