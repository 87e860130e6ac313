"""Files of a sentence on each line, read in blocks."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import Any

from textflock._core.files.ledger import StrPath
from textflock._core.files.streams import read_chunks, text_blocks, unpack
from textflock._core.tokens.numbering import ASCII_SPACES
from textflock._lm.backoff.sentences import BATCH_CHARACTERS, SentenceStream

STANDARD = Path("-")
_MARKER = re.compile(f"<(?<![^{ASCII_SPACES}]<)(s|/s|unk)>(?![^{ASCII_SPACES}])")


def read_sentences(
    paths: StrPath | Iterable[StrPath],
    *,
    encoding: str = "utf-8",
    skip_symbols: bool = False,
    unbuffered: bool = False,
) -> SentenceStream:
    """The lines of some files, to pass to `NgramModel`. They are read once, as they are needed.

    paths: they may be compressed. "-" is standard input.
    skip_symbols: pass over <s>, </s> and <unk>, as `lmplz --skip_symbols` does.
    unbuffered: hand each line on as soon as it arrives.
    """
    files = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"there is no text encoding {encoding!r}") from None
    size = 0 if unbuffered else BATCH_CHARACTERS
    blocks = (block for path in files for block in _read_blocks(path, encoding, size))
    if skip_symbols:  # lmplz keeps <UNK>, although query takes it for <unk>
        blocks = (_MARKER.sub("", block) for block in blocks)
    return SentenceStream(blocks)


def _read_blocks(path: Path, encoding: str, size: int) -> Iterator[str]:
    if path == STANDARD:
        path = Path("standard input")
        stream: Any = sys.stdin.buffer if sys.stdin else BytesIO()
        chunks = unpack(stream if hasattr(stream, "peek") else BufferedReader(stream), path)
    else:
        chunks = read_chunks(path)
    return text_blocks(
        chunks, path, encoding, size, "name its encoding with --encoding or encoding="
    )
