"""Contact details and long numbers, which stay out of whatever is made to be passed on."""

import re
import zlib
from collections.abc import Callable

import numpy as np
import regex

from textflock._tokens.characters import as_codes
from textflock._tokens.codes import in_batches, without_addresses

_LEAST_DIGITS, _WIDEST_GAP = 6, 4
_GAP = r"(?:[ ./()\u00a0\u202f\u2010-\u2015\u2212\uff0d-]{1,3})"
_DAY = r"(?:\d{4}([./-])\d\d?\1\d\d?|\d\d?([./-]) ?\d\d?\2 ?(?:19|20)?\d\d)"
# Digits that follow each other closely, such as those of a telephone, a card or an IBAN.
_DIGITS = re.compile(rf"\d(?>(?:{_GAP}|[A-Za-z]{{1,{_WIDEST_GAP}}})?\d){{{_LEAST_DIGITS - 1},}}+")
_AMOUNT, _YEARS = r"\d{1,5}\.\d\d", r"(?:19|20)\d\d ?[/–-] ?(?:19|20)?\d\d"
_HARMLESS = re.compile(rf"{_DAY}(?:[ T]\d\d?)?|{_AMOUNT}|{_YEARS}")
_BEFORE = regex.compile(r"(?r)\+?\(?(?:[A-Z]{2}\d\d [A-Z]{4} )?[A-Za-z0-9]{0,40}")
_AFTER = re.compile(r"[A-Za-z0-9]*+")
# As people write an address so that robots miss it, and in full-width signs.
_DOT = re.compile(r" ?[\[({](?i:dot)[\])}] ?|[.．]")
_AT = re.compile(rf"(?: ?[\[({{](?i:at)[\])}}] ?|＠)((?>[\w-]++(?:{_DOT.pattern})(?=\w))++)")
_NAMES = r"(?:\ \p{Ll}{2,5}){0,2}(?:\ \p{Lu}[\w'-]*){1,3}"
_STREET = regex.compile(
    rf"""\b\d{{1,5}}[a-zA-Z]?,?\ (?:
        (?:\p{{Lu}}[\w'.-]*\ ){{1,3}}(?:Street|St|Road|Rd|Avenue|Ave|Lane|Boulevard|Blvd|Terrace)\b
        | (?i:rue|avenue|boulevard){_NAMES}
    )
    | \b(?:Via|Viale|Piazza|Corso|Calle|Avenida|Rua){_NAMES},?\ \d{{1,4}}\b
    | \b\p{{Lu}}[\w-]{{0,40}}?\ ?(?i:straße|strasse|str\.|gasse|straat|gatan)\ \d{{1,4}}[a-z]?\b
    """,
    regex.VERBOSE,
)


def masked(texts: list[str]) -> list[str]:
    """For people to read: with a word in brackets for each address, link and long number."""

    def mask(text: str) -> str:
        text = _without_numbers(
            without_addresses(_spelled_out(text), _kind_of), lambda _: "[number]"
        )
        return _STREET.sub("[address]", text)

    return in_batches(mask, texts)


def _kind_of(found: str) -> str:
    address = found.rstrip(".,;:!?)")
    if address.replace(".", "").isdecimal():
        return found  # an IP address is a long number, or part of one
    kind = "link" if "@" not in address or "://" in address else "e-mail"
    return f"[{'handle' if address[0] == '@' else kind}]{found[len(address) :]}"


def spelled_out(texts: list[str]) -> list[str]:
    """With e-mail addresses in their usual form."""
    return in_batches(_spelled_out, texts)


def without_contacts(texts: list[str], *, told_apart: bool) -> list[str]:
    """For finding terms. To be `told_apart`, each leaves a checksum too short to give it away."""

    def gap(found: str) -> str:
        checksum = zlib.crc32(found.encode(errors="replace")) % 10_000
        return f" hidden{checksum} " if told_apart else " ; "

    def drop(text: str) -> str:
        if "@" in text:
            text = without_addresses(text, lambda found: gap(found) if "@" in found else found)
        return _without_numbers(text, gap)

    return in_batches(drop, texts)


def _spelled_out(text: str) -> str:
    closed = (f"{at}{end}" for end in "])}" if end in text for at in ("at", "AT", "At"))
    if "＠" not in text and not any(mark in text for mark in closed):
        return text
    return _AT.sub(lambda found: "@" + _DOT.sub(".", found[1]), text)


def _crowded_digits(text: str) -> list[int]:
    """Where a long number may start, which NumPy finds many times sooner than a pattern."""
    codes = as_codes(text)
    is_digit = codes - ord("0") < 10
    if not text.isascii():
        others = np.flatnonzero(codes >= ord("٠"))
        is_digit[others] = np.strings.isdecimal(codes[others].view("U1"))
    at, more = np.flatnonzero(is_digit), _LEAST_DIGITS - 1
    return [*at[:-more][at[more:] - at[:-more] <= more * (1 + _WIDEST_GAP)].tolist()]


def _without_numbers(text: str, gap: Callable[[str], str]) -> str:
    """Each goes with the letters that it touches, as in an order's code."""
    kept, done, seen = list[str](), 0, 0
    for at in _crowded_digits(text):
        if at < seen or not (found := _DIGITS.match(text, at)):
            continue
        seen = found.end()
        if not _HARMLESS.fullmatch(found[0]):
            start = (_BEFORE.match(text, done, at) or found).start()
            seen = (_AFTER.match(text, seen) or found).end()
            kept += text[done:start], gap(text[start:seen])
            done = seen
    return "".join([*kept, text[done:]])
