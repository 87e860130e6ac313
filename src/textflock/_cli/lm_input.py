"""What `textflock lm` reads: text, from files or standard input, and models."""

import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from io import BufferedReader, BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

from textflock._lm.backoff.arpa_reading import read_arpa
from textflock._lm.backoff.sentences import BATCH_CHARACTERS
from textflock._lm.backoff.storage import load_model, tokenizer_for
from textflock._lm.backoff.trie import BackoffModel
from textflock._output.mapped import is_mapped
from textflock._output.streams import read_chunks, text_blocks, unpacked
from textflock._tokens.numbering import ASCII_SPACES, Tokenizer, split_as_lmplz

STANDARD = Path("-")
_MARKER = re.compile(f"<(?<![^{ASCII_SPACES}]<)(s|/s|unk)>(?![^{ASCII_SPACES}])")


def read_blocks(
    files: Sequence[Path], encoding: str, size: int = BATCH_CHARACTERS
) -> Iterator[str]:
    for path in files or [STANDARD]:
        if path == STANDARD:
            path = Path("standard input")
            stream: Any = sys.stdin.buffer if sys.stdin else BytesIO()
            chunks = unpacked(stream if hasattr(stream, "peek") else BufferedReader(stream), path)
        else:
            chunks = read_chunks(path)
        yield from text_blocks(chunks, path, encoding, size, "name its encoding with --encoding")


def handle_symbols(blocks: Iterator[str], skip: bool) -> Iterator[str]:
    """Takes out what looks like a marker, or else warns of the first."""
    warned = False
    for block in blocks:
        if not (skip or warned) and (found := _MARKER.search(block)):
            advice = "to pass over <s>, </s> and <unk>, use --skip_symbols"
            warnings.warn(f"{found[0]} in the text is an ordinary word; {advice}", stacklevel=1)
            warned = True
        yield _MARKER.sub("", block) if skip else block


def not_empty(blocks: Iterator[str]) -> Iterator[str]:
    if (first := next(blocks, None)) is None:
        raise ValueError("there is no text to train on")
    return chain([first], blocks)


def open_model(path: Path, name: str | None, n_threads: int) -> tuple[BackoffModel, Tokenizer]:
    split = None if name == "default" else split_as_lmplz
    if not is_mapped(path):
        return read_arpa(path, n_threads, default_tokens=split is None), split
    model, own = load_model(path, n_threads)
    if name is None and own == "custom":
        raise ValueError(
            f"{path} was made with a tokeniser function: tokenise the text with that, "
            "and use --tokenizer whitespace"
        )
    return model, split if name else tokenizer_for(own, None, path)
