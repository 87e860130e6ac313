"""What `textflock lm` reads: text, from files or standard input, and models."""

import os
import re
import stat
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BufferedReader, BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, Any, Literal

from textflock._core.files.ledger import as_input, note_input
from textflock._core.files.mapped import is_mapped
from textflock._core.files.streams import read_chunks, text_blocks, unpack
from textflock._core.tokens.numbering import ASCII_SPACES, Tokenizer, split_as_lmplz
from textflock._lm.backoff.arpa_reading import read_arpa
from textflock._lm.backoff.arpa_tokenizer import chosen_tokenizer
from textflock._lm.backoff.sentences import BATCH_CHARACTERS
from textflock._lm.backoff.storage import load_model
from textflock._lm.outside import AnyModel, KenlmBinary, is_kenlm_binary

STANDARD = Path("-")
_MARKER = re.compile(f"<(?<![^{ASCII_SPACES}]<)(s|/s|unk|UNK)>(?![^{ASCII_SPACES}])")
_GIVEN: dict[str | None, Literal["auto", "whitespace"] | None] = {
    None: "auto",
    "default": None,
    "whitespace": "whitespace",
}


def file_behind(stream: IO[Any] | None) -> int | None:
    """Its descriptor, if the shell led it to a file. A terminal may well be both in and out."""
    with suppress(OSError, ValueError):
        if stream and stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
            return stream.fileno()
    return None


def is_piped(files: Sequence[Path]) -> bool:
    """A pipe does not tell which file it comes from."""
    with suppress(OSError, ValueError, AttributeError):
        statuses = [
            os.fstat(sys.stdin.fileno()) if x == STANDARD else x.stat() for x in files or [STANDARD]
        ]
        return any(stat.S_ISFIFO(status.st_mode) for status in statuses)
    return False


def is_model(path: Path) -> bool:
    if is_mapped(path) or is_kenlm_binary(path):
        return True
    with suppress(ValueError), path.open("rb") as file:
        return b"\\data\\" in next(unpack(file, path), b"")
    return False


def note_inputs(files: Sequence[Path]) -> None:
    """Before they are read, so that an output which is one of them is refused at once."""
    for path in files or [STANDARD]:
        if path != STANDARD:
            as_input(path)
        elif (descriptor := file_behind(sys.stdin)) is not None:
            note_input(descriptor, "file on standard input")


def read_blocks(
    files: Sequence[Path], encoding: str, size: int = BATCH_CHARACTERS
) -> Iterator[str]:
    for path in files or [STANDARD]:
        if path == STANDARD:
            path = Path("standard input")
            stream: Any = sys.stdin.buffer if sys.stdin else BytesIO()
            chunks = unpack(stream if hasattr(stream, "peek") else BufferedReader(stream), path)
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
        # lmplz keeps <UNK>, although query takes it for <unk>.
        yield _MARKER.sub(lambda x: x[0] * (x[1] == "UNK"), block) if skip else block


def not_empty(blocks: Iterator[str]) -> Iterator[str]:
    if (first := next(blocks, None)) is None:
        raise ValueError("there is no text to train on")
    return chain([first], blocks)


def open_model(path: Path, option: str | None, n_threads: int) -> tuple[AnyModel, Tokenizer]:
    """With the tokeniser that `option` names, or else its own. A function is `own_function`."""
    model: AnyModel
    if is_kenlm_binary(path):
        model, name = KenlmBinary(path), "lmplz"
    elif is_mapped(path):
        model, name = load_model(path, n_threads)
    else:
        model, name = read_arpa(path, n_threads, default_tokens=option == "default")
    if name == "custom" and option is None:
        return model, own_function
    return model, chosen_tokenizer(name, _GIVEN[option])


def own_function(text: str) -> list[str]:
    """Stands for a user's tokeniser, which a converted model still names but no command has."""
    raise NotImplementedError


def scoring_tokenizer(path: Path, tokenizer: Tokenizer) -> Tokenizer:
    if tokenizer is not own_function:
        return tokenizer
    advice = (
        f"{path} was made with a tokeniser function: tokenise the text with that, "
        "and use --tokenizer whitespace"
    )
    if is_mapped(path):
        raise ValueError(advice)
    warnings.warn(advice, stacklevel=1)  # as with query, ARPA is mostly given tokenised text
    return split_as_lmplz
