"""The comment in which an ARPA file names its tokeniser. KenLM allows # lines before \\data\\."""

import re

from textflock._core.tokens.numbering import TOKENIZER_NAMES, Tokenizer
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
