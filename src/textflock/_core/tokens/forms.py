"""The forms of a word that readers take for one.

The basis is Unicode's NFKC_Casefold. To that come the marks that a script's writers may leave out,
and the letters that its keyboards type in two ways. Latin accents tell words apart, and stay.
"""

import re
import unicodedata

import regex

from textflock._core.checks.unicode import normalize

_INVISIBLE = r"\p{Default_Ignorable_Code_Point}\p{Emoji_Modifier}\N{ARABIC TATWEEL}"
_RESPELLED = {"İ": "i", "™": " ", "℠": " ", **dict.fromkeys("ʼʻ´", "'")}
_TO_RESPELL = regex.compile(f"[{_INVISIBLE}{''.join(_RESPELLED)}]")
# NFKC would spell Korean's lone letters, and the Thai and Lao vowel am, as nobody does.
_TO_NORMALISE = re.compile("[^\u3131-\u318e\u0e33\u0eb3]+")
# Nothing here changes ASCII, the letters of Latin-1, or their usual dashes and quotation marks.
_BEYOND_LATIN = re.compile("[^\0-\x7f«»\xc0-\xff\u2013\u2014\u2018-\u201f]")
_BEFORE_HANGUL = re.compile("[가-힣](?<=[A-Za-z0-9].)")  # a particle, as in iPhone을

# Capitals in Greek, and most text in the others, go without these marks.
_OPTIONAL_MARKS = regex.compile(
    r"\p{Mn}(?<=[\p{Greek}\p{Hebrew}\p{Syriac}].)\p{Mn}*|[\u064b-\u0652\u0656-\u065f\u0670]"
    r"|(?<=[\p{Cyrillic}--[гк]]\u0308?)[\u0300\u0301]|(?<=е)\u0308"  # stress, and the dots of ё
    r"|(?<=i)\u0307|\N{DEVANAGARI SIGN NUKTA}",
    regex.VERSION1,
)
_SAME_LETTERS = str.maketrans(
    {
        "ı": "i",  # the capital of each is I, in one language or another
        **{"ș": "ş", "ț": "ţ", "œ": "oe"},
        **{"ی": "ي", "ک": "ك", "ە": "ه", "ٱ": "ا"},
        "\N{DEVANAGARI SIGN CANDRABINDU}": "\N{DEVANAGARI SIGN ANUSVARA}",
    }
)
# The Arabic stemmer and stop words need these apart.
_SAME_IN_STEMS = str.maketrans("ıأإآؤئىة", "iاااوييه")
_DIGIT = re.compile(r"[^\D0-9]")


def reshape(texts: list[str]) -> list[str]:
    """The part of folding that must come before texts are split into words."""
    return [text if text.isascii() else _reshape(text) for text in texts]


def _reshape(text: str) -> str:
    if not _BEYOND_LATIN.search(text):
        return text
    text = _TO_RESPELL.sub(lambda char: _RESPELLED.get(char[0], ""), text)
    text = _TO_NORMALISE.sub(lambda run: normalize("NFKC", run[0]), text)
    text = text.replace("\u0e4d\u0e32", "\u0e33")
    return _BEFORE_HANGUL.sub(lambda syllable: " " + syllable[0], text)


def fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    word = _OPTIONAL_MARKS.sub("", normalize("NFD", word.casefold()))
    word = normalize("NFC", word).translate(_SAME_LETTERS)
    return _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), word)


def fold_stem(stem: str) -> str:
    """Korean has no stemmer, but its endings follow a root that most often has two syllables."""
    return stem[:2] if is_hangul(stem) else stem.translate(_SAME_IN_STEMS)


def is_hangul(word: str) -> bool:
    return "가" <= word[:1] <= "힣"
