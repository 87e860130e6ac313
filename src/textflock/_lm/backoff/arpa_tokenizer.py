"""The comment in which an ARPA file names its tokeniser. KenLM allows # lines before \\data\\."""

import re
import warnings
from typing import Literal

from textflock._core.files.ledger import StrPath
from textflock._core.tokens.numbering import TOKENIZER_NAMES, Tokenizer, split_as_lmplz
from textflock._lm.backoff.sentences import stored_name

_COMMENT = re.compile(rb"^[ \t]*# textflock tokenizer: (\S+)", re.MULTILINE)


def comment_for(tokenizer: Tokenizer) -> bytes:
    """Nothing for lmplz's, which is what a file without the comment is taken to have."""
    name = stored_name(tokenizer)
    return b"" if name == "lmplz" else f"# textflock tokenizer: {name}\n".encode()


def name_in(lines: bytes) -> str | None:
    """A name that a later release may add counts as a function, since we cannot run it."""
    if (found := _COMMENT.search(lines)) is None:
        return None
    name = found[1].decode(errors="replace")
    return name if name in (*TOKENIZER_NAMES, "lmplz") else "custom"


def chosen_tokenizer(name: str, given: Tokenizer | Literal["auto"]) -> Tokenizer:
    """The one that is `given`, or else the one that a file names, or else lmplz's."""
    if given == "auto":
        given = None if name == "default" else "whitespace"
    return split_as_lmplz if given == "whitespace" and name != "whitespace" else given


def warn_of_function(path: StrPath) -> None:
    warnings.warn(
        f"{path} was made with a tokenizer of your own, so the text to score is taken to be split "
        'by it already: say so with tokenizer="lmplz" or --tokenizer whitespace, or pass it',
        stacklevel=3,
    )
