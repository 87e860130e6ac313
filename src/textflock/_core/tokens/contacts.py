"""Contact details and long numbers, which stay out of whatever is made to be passed on."""

import re
import zlib
from collections.abc import Callable, Iterator

import numpy as np
import regex

from textflock._core.tokens.characters import as_codes
from textflock._core.tokens.codes import in_batches, without_addresses, without_matches

# Gives what takes the place of a find, from its kind and its text.
Gap = Callable[[str, str], str]

# An e-mail address in any script, also escaped, or as people write it so that robots miss it.
_ATS = ("@", "＠", "%40", "&#64;", "&#x40;", "&commat;")
_DOT = r"(?:[.．]| ?[\[({](?i:dot)[\])}] ?)"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}-]--[{_UNSPACED}]]"
_LABEL = rf"(?>{_LETTER}{{1,63}}|[{_UNSPACED}]{{1,20}})"
# After a space, @name is a handle, unless what comes before looks like a mailbox.
_AT = (
    rf"(?:(?:{'|'.join(_ATS)})(?:(?<! .)|(?<= @) |(?<=\w[._]\w{{1,30}} @))|[\[({{](?i:at)[\])}}] ?)"
)
_DOMAIN = regex.compile(rf"{_AT}(?:{_LABEL}{_DOT}){{1,8}}(?=\p{{L}}){_LABEL}", regex.VERSION1)
_MAILBOX = regex.compile(
    rf"(?r)(?:mailto:)?(?:(?:{_LETTER}|[_+%'’]|{_DOT}){{1,64}}|[{_UNSPACED}]{{1,8}}) ?",
    regex.VERSION1,
)

# Digits that follow each other closely, such as those of a telephone, a card or an IBAN.
_LEAST_DIGITS, _WIDEST_GAP = 6, 4
_MOST_IN_NAME = 7  # too few for a card, an account or a whole telephone number
_HEXADECIMAL = re.compile(r"0[xX][0-9a-fA-F]{4,8}\b")
_BETWEEN = r"[\s\p{Dash}\p{Cf}./()_·・ー．／（）]"
_GAP = rf"(?:{_BETWEEN}{{0,{_WIDEST_GAP}}}|[A-Za-z]{{1,{_WIDEST_GAP}}}|,(?=\d{{4}}))"
_DIGITS = regex.compile(rf"\d(?:{_GAP}\d){{{_LEAST_DIGITS - 1},}}")
_BEFORE = regex.compile(r"(?r)\+?\(?(?:[A-Z]{2}\d\d [A-Z]{4} )?[A-Za-z0-9]{0,40}")
_AFTER = re.compile(r"[A-Za-z0-9]*+")
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = (
    rf"{_YEAR}[./-]{_MONTH}[./-]{_DAY}|(?<=_){_YEAR}(?=\d{{4}}){_MONTH}{_DAY}"
    rf"|(?:{_DAY}[./-] ?{_MONTH}|{_MONTH}/{_DAY})[./-] ?(?:{_YEAR}|\d\d)"
)
_HOUR = r"[ T][0-2]?\d(?=:\d\d)"
_AMOUNT = r"(?:\d{1,3}(?:[ .\u00a0\u202f]\d{3}){1,3}|\d{1,9})(?:\.\d\d?)?"
_HARMLESS = regex.compile(
    rf"""(?:
        (?:{_DATE.replace(" ", "[ ]")})(?:[ ]?[–-][ ]?(?:{_DATE.replace(" ", "[ ]")}))?(?:{_HOUR})?
        | {_DAY}\.{_MONTH}\.{_YEAR}[ ][0-2]?\d\.[0-5]\d
        | (?:{_MONTH}[./]|(?<=\p{{L}}\.?[ ]){_DAY},?[ ]?(?<!\d)){_YEAR}(?:{_HOUR})?
        | {_YEAR}(?:[ ]?[,/–-][ ]?(?:19|20)?\d\d|{_HOUR})
        | \d{{1,5}}\.\d\d
        | (?<=(?<!\d[ ]?)\p{{Sc}}[ ]?){_AMOUNT}  # a sign between two numbers may be either's
        | {_AMOUNT}(?=(?:,\d\d)?[ ]?\p{{Sc}}(?![ ]?\d))
    )(?!{_GAP}\d)""",
    regex.VERBOSE,
)
_IP4, _IP6 = r"\d{1,3}(?:\.\d{1,3}){3}", r"(?<!:)[0-9a-fA-F]{1,4}(?::[0-9a-fA-F]{0,4}){3,7}(?!:)"
_MACHINE = re.compile(rf"(?<![\w.])(?:{_IP4}|{_IP6})(?!\w)")

# A street is found by its number, which comes first in some languages and last in others.
_NAME = r"(?:\p{Lu}[\p{Ll}'.-]++|\d{1,3}(?:st|nd|rd|th))"
_NAMES = rf"(?: \p{{Ll}}{{2,5}}){{0,2}}(?: {_NAME}){{1,3}}"
_KINDS = "St|Lane|Court|Place|Close|Way|Terrace|(?<!(?:Google|One|Hard|Flash|Disk|Shared)[ ])Drive"
_SURE_KINDS = "street|road|rd|avenue|ave|boulevard|blvd"
_HOUSE = regex.compile(r"\b\d{1,5}+[a-zA-Z]?\b")
_STREET_AFTER = regex.compile(
    rf""",?[ ](?:
        (?:[NSEW]{{1,2}}\.?[ ])?(?:{_NAME}[ ]){{1,3}}(?:{_KINDS}|(?i:{_SURE_KINDS}))\b
        | (?i:(?:(?!(?:the|an?|of|on|in|to|for|and|way)\b)\p{{L}}++[ ]){{1,2}}(?:street|avenue))\b
        | (?i:rue|avenue){_NAMES.replace(" ", "[ ]")}
    )""",
    regex.VERBOSE,
)
_STREET_BEFORE = regex.compile(
    rf"(?r)\b(?:(?:Via(?! E-?mail| Phone| Chat)|Viale|Piazza|Corso|Calle|Avenida|Rua){_NAMES},?"
    r"|P\.? ?O\.? Box|\p{Lu}[\w-]{0,40} ?(?i:straße|strasse|str\.|gasse|straat|gatan)) "
)


def mask_texts(texts: list[str]) -> list[str]:
    """For people to read: with a word in brackets for each address, link and long number."""

    def gap(kind: str, _: str) -> str:
        return f"[{kind}]"

    def mask(text: str) -> str:
        text = without_addresses(_without_mail(text, gap), _mask_link)
        return _MACHINE.sub("[number]", _without_numbers(text, gap))

    return in_batches(mask, texts)


def _mask_link(found: str) -> str:
    address = found.rstrip(".,;:!?)")
    if address.replace(".", "").isdecimal():
        return found  # an IP address, or part of a longer number
    return f"[{'handle' if address[0] == '@' else 'link'}]{found[len(address) :]}"


def term_gap(told_apart: bool) -> Gap:
    """To be `told_apart`, each find leaves a checksum that is too short to give it away."""
    if not told_apart:
        return lambda *_: " ; "
    return lambda _, found: f" hidden{zlib.crc32(found.encode(errors='replace')) % 10_000} "


def without_mail(texts: list[str], gap: Gap) -> list[str]:
    return in_batches(lambda text: _without_mail(text, gap), texts)


def without_numbers(texts: list[str], gap: Gap) -> list[str]:
    """Without streets and long numbers, but with names such as KB5034441 and 0x80070005."""
    return in_batches(lambda text: _without_numbers(text, gap, keep_names=True), texts)


def _without_mail(text: str, gap: Gap) -> str:
    closed = [f"{at}{end}" for end in "])}" if end in text for at in ("at", "AT", "At")]
    if not any(mark in text for mark in (*(at for at in _ATS if at[0] in text), *closed)):
        return text
    return without_matches(text, _DOMAIN, _MAILBOX.match, lambda found: gap("e-mail", found))


def _starts_of_numbers(text: str, keep_names: bool) -> Iterator[tuple[int, bool]]:
    """Those that may be long, marked True, or a house's. NumPy is far quicker than a pattern."""
    codes = as_codes(f" {text}   ")
    is_digit = codes - ord("0") < 10
    if not text.isascii():
        others = np.flatnonzero(codes >= ord("٠"))
        is_digit[others] = np.strings.isdecimal(codes[others].view("U1"))
    if not is_digit.any():
        return iter(())
    starts, stops = (np.flatnonzero(is_digit[1:] != is_digit[:-1]) + 1).reshape(-1, 2).T
    led, trailed = ((codes[at] | 32) - ord("a") < 26 for at in (starts - 1, stops))  # by a letter
    joined = (starts[1:] - stops[:-1] <= _WIDEST_GAP) & (led[1:] == trailed[:-1])
    lasts = np.append(np.flatnonzero(~joined), len(joined))
    last, sizes = lasts[np.searchsorted(lasts, np.arange(len(starts)))], stops - starts
    total = np.cumsum(sizes)
    n_digits = total[last] - total + sizes  # from each run to the end of those that are joined
    long = n_digits >= _LEAST_DIGITS
    if keep_names:
        bare = np.cumsum(~led)
        long &= ~(led & (bare[last] == bare) & (n_digits <= _MOST_IN_NAME))
        long &= ~(led & ~trailed & (sizes >= _LEAST_DIGITS) & (sizes <= _MOST_IN_NAME))
    wanted = long | ~(led | (is_digit[starts - 2] & (codes[starts - 1] == ord("."))))
    return zip((starts[wanted] - 1).tolist(), long[wanted].tolist(), strict=True)


def _without_numbers(text: str, gap: Gap, keep_names: bool = False) -> str:
    """A long number goes with the letters that it touches, as in an order's code."""
    kept, done, seen = list[str](), 0, 0
    for at, long in _starts_of_numbers(text, keep_names):
        if at < seen:
            continue
        if keep_names and long and (code := _HEXADECIMAL.match(text, at)):
            seen = code.end()
            continue
        if long and (found := _DIGITS.match(text, at)):
            seen = found.end()
            if _HARMLESS.match(text, at):
                continue
            kind, start = "number", (_BEFORE.match(text, done, at) or found).start()
            seen = (_AFTER.match(text, seen) or found).end()
        elif not (house := _HOUSE.match(text, at)):
            continue
        elif street := _STREET_AFTER.match(text, house.end()):
            kind, start, seen = "address", at, street.end()
        elif street := _STREET_BEFORE.match(text, done, at):
            kind, start, seen = "address", street.start(), house.end()
        else:
            continue
        kept += text[done:start], gap(kind, text[start:seen])
        done = seen
    return "".join([*kept, text[done:]])
