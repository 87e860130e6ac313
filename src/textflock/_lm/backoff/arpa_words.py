"""How an ARPA file spells tokens that it could mistake for something else."""

import re
import warnings

from textflock._lm.backoff.lexicon import MARKERS, Lexicon, Words

_MARKER = re.compile(rb"\\*<(s|/s|unk|UNK)>")
_RESERVED = [*MARKERS, b"<UNK>"]
RESERVED_IDS = Lexicon.of(Words.of(_RESERVED), first_id=0)
_UNWRITABLE = re.compile(rb"[\s\0]|^$")
NUL, SPELLED_NUL = b"\0", b"\\0"  # the default tokeniser can yield it, and C readers stop at it


def arpa_word(token: bytes) -> bytes:
    """A token that looks like a marker gains a backslash."""
    if token.isalnum():
        return token
    if _MARKER.fullmatch(token):
        return b"\\" + token
    if token == NUL:
        return SPELLED_NUL
    if _UNWRITABLE.search(token):
        shown = token.decode(errors="replace")
        raise ValueError(f"ARPA models cannot hold the token {shown!r}: it is blank or has a space")
    return token


def last_marker(tokens: Words) -> int:
    """The highest reserved id of a token that KenLM would take for a marker, or -1."""
    return int(RESERVED_IDS.find(tokens).max(initial=-1))


def warn_of_markers(tokens: Words) -> None:
    """If any is one that KenLM would take for a marker, where we see an ordinary word."""
    if (found := last_marker(tokens)) >= 0:
        warn_of_marker(found, stacklevel=3)


def warn_of_marker(reserved_id: int, stacklevel: int) -> None:
    warnings.warn(
        f"{_RESERVED[reserved_id].decode()} in the text is an ordinary word, though KenLM takes it "
        "for a marker; to pass over <s>, </s> and <unk>, use --skip_symbols or read_sentences",
        stacklevel=stacklevel,
    )


def token_of(word: bytes) -> bytes:
    """Takes off the backslash that `arpa_word` puts before a marker."""
    return word[1:] if word.startswith(b"\\") and _MARKER.fullmatch(word) else word
