"""What the tokenisers make of each character. The default works it out when it is first met."""

import sys
import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.unicode import normalize
from textflock._kernels.arrays import Int64s
from textflock._kernels.text_lists import end_to_end, lengths_of
from textflock._kernels.tokenise import (
    LETTER,
    MARK,
    SINGLE,
    SPACE,
    UNSETTLED,
    beyond_ascii,
    unsettled_texts,
)

Codes = NDArray[np.uint32]

UTF32 = f"utf-32-{sys.byteorder[0]}e"
_LAST_SPACE = 0x3000

# Scripts that are written without spaces between words.
_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x3007),  # ideographic repeat and zero signs
    (0x3040, 0x312F),  # kana, Bopomofo
    (0x31F0, 0x31FF),  # more katakana
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),  # compatibility Han
    (0xFF66, 0xFF9F),  # half-width katakana
    (0x20000, 0x3FFFF),  # rarer Han
)

# For each code point met so far, its kind and its lower case. Untouched pages cost no RAM.
ENTRIES = np.zeros(sys.maxunicode + 1, np.uint32)


def is_unspaced(char: str) -> bool:
    code = ord(char)
    return code >= _UNSPACED[0][0] and any(low <= code <= high for low, high in _UNSPACED)


@cache
def learn(code: int) -> bool:
    """Fills the entry, and tells whether lower case and NFC here depend on no neighbour."""
    char = chr(code)
    lower = char.lower()
    if char.isspace():
        kind = SPACE
    elif unicodedata.category(char).startswith("M"):
        kind = MARK
    elif (char.isalnum() or char == "_") and not is_unspaced(char):
        kind = LETTER
    else:
        kind = SINGLE
    # Besides marks, only Hangul jamo and a few letters beyond the first plane compose.
    composes = kind == MARK or 0x1100 <= code <= 0x11FF or (code > 0xFFFF and kind == LETTER)
    plain = (
        not composes and len(lower) == 1 and char != "Σ" and unicodedata.is_normalized("NFC", lower)
    )
    ENTRIES[code] = kind | ord(lower[0]) | (0 if plain else UNSETTLED)
    return plain


def settle(text: str) -> str:
    """What the default tokeniser splits."""
    return normalize("NFC", text.lower())


for _code in range(128):
    learn(_code)


@cache
def splitting_at(spaces: str | None) -> Codes:
    """Entries that change no character, and split at `spaces`, or else where `str.split` does."""
    if spaces is None:
        spaces = "".join(filter(str.isspace, map(chr, range(_LAST_SPACE + 1))))
    entries = np.arange(sys.maxunicode + 1, dtype=np.uint32)
    entries |= LETTER
    entries[list(map(ord, spaces))] = SPACE
    return entries


def as_codes(text: str) -> Codes:
    return np.frombuffer(text.encode(UTF32, "surrogatepass"), np.uint32)


def as_text(codes: Codes) -> str:
    return codes.tobytes().decode(UTF32, "surrogatepass")


def code_points(texts: list[str], lengths: Int64s) -> tuple[Codes, Int64s]:
    """The texts end to end, in a form that `ENTRIES` turns into lower-case NFC, and its lengths."""
    codes = end_to_end(texts, lengths)
    if not learn_all(codes):
        texts = list(texts)
        for place in unsettled_texts(codes, lengths, ENTRIES).tolist():
            texts[place] = settle(texts[place])
        codes = end_to_end(texts, lengths := lengths_of(texts))
        learn_all(codes)
    return codes, lengths


def learn_all(codes: Codes) -> bool:
    """Whether none is unsettled."""
    plain = [learn(code) for code in beyond_ascii(codes).tolist()]  # a list, to fill every entry
    return all(plain)
