"""Names, groups of domains and sentences, fitted to a terminal."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import partial

from textflock._core.files.escaping import printable

WIDTH = 100


def wrapped(sentences: Iterable[str]) -> list[str]:
    """Each from the start of a line, for a terminal."""
    wrap = partial(textwrap.wrap, width=WIDTH, break_on_hyphens=False)
    return [line for sentence in sentences for line in wrap(printable(sentence))]


def width_of(text: str) -> int:
    """Columns on a terminal: two for a Chinese character, none for a combining mark."""
    return sum(map(_columns, text))


def _columns(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1


def shorten(text: str, width: int) -> str:
    """Cuts from the middle, since names tend to differ at their ends."""
    if width_of(text) <= width:
        return text
    head = _within(text, (width - 1) // 2)
    tail = _within(text[::-1], width - 1 - width_of(head))[::-1]
    while tail and unicodedata.category(tail[0]).startswith("M"):  # its letter was cut off
        tail = tail[1:]
    return f"{head}…{tail}"


def _within(text: str, width: int) -> str:
    for length, char in enumerate(text):
        if (width := width - _columns(char)) < 0:
            return text[:length]
    return text


def describe_members(names: list[str], *, width: int) -> str:
    """The names on one line, or else their commonest folders and a count of the rest."""
    if len(names) == 1:
        return shorten(printable(names[0]), width)
    if len(names) < width and width_of(whole := printable(", ".join(names))) <= width:
        return whole
    line, left = "", len(names)
    for label, count in _folders(names):
        longer = f"{line}, {label}" if line else shorten(label, width - len(_more(left - count)))
        if width_of(longer + _more(left - count)) > width:
            break
        line, left = longer, left - count
    return line + _more(left)


def _more(count: int) -> str:
    return f", {count:,} more" if count else ""


def _folders(names: list[str]) -> list[tuple[str, int]]:
    """(label, count), most common first, with the names in one top folder counted together."""
    shared = _shared_folder(names)
    groups: dict[str, list[str]] = {}
    for name in names:
        folder, slash, _ = name.removeprefix(shared).partition("/")
        groups.setdefault(folder + slash, []).append(name)
    if shared and 2 * len(groups) > len(names):  # going deeper would only list them
        groups = {shared: names}
    ranked = Counter({folder: len(group) for folder, group in groups.items()}).most_common()
    return [
        (
            printable(f"{_shared_folder(groups[key])}* ({size})" if size > 1 else groups[key][0]),
            size,
        )
        for key, size in ranked
    ]


def _shared_folder(names: list[str]) -> str:
    first, last = min(names), max(names)  # what these two share, all do
    ends = [i + 1 for i, char in enumerate(first) if char == "/"]
    return first[: max((end for end in ends if last.startswith(first[:end])), default=0)]
