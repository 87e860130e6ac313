"""Links, addresses, markup and placeholders: parts of a text that are not its words."""

import html.entities
import re
from collections.abc import Callable
from typing import Any

import regex

from textflock._core.execution.threads import spans, stop_if_cancelled

_TEXTS_AT_ONCE = 2048

# Every pattern starts with one fixed character, which `re` finds quickly, and none crosses a NUL.
_LETTERS = r"0-9A-Za-z_\u00c0-\u07ff"  # of scripts with spaces, so that a code ends before Chinese
_URL = f"[!#-;=?-~{_LETTERS}]*+"  # with RFC 3986's characters
_LABEL = f"[{_LETTERS}-]++"
_ATTRIBUTE = r"""\s++[\w:.-]++(?:\s*+=\s*+(?:"[^"<\0]*+"|'[^'<\0]*+'|[^\s"'<>\0]++))?"""
_FLAG = "(?:checked|controls|disabled|hidden|noshade|nowrap|readonly|required|selected)\\b"
_NAME = r"[A-Za-z_]\w*+(?>[.-]\w++)*+"

_MARKUP = re.compile(
    rf"""<(?:
        !--[^<\0]*?--> | [!?][A-Za-z][^<>\0]*+> | /?\d++/?>
        | (?i:(script|style))\b[^<>\0]*+>[^<\0]*+</(?i:\1)>
        | /?[A-Za-z][\w:.-]*+(?:(?=\s[^<>=\0]*+=|\s{_FLAG})(?>{_ATTRIBUTE})++)?\s*+/?>
    )""",
    re.VERBOSE,
)
_BBCODE = re.compile(
    r"\[/?(?i:[bius]|url|img|quote|code|color|size|font|list|center)(?:=[^\[\]\0]*+)?\]"
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*+m")  # of a terminal
_ENTITY = re.compile(r"&(?:amp;)?(#[0-9]{2,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_BRACES = re.compile(
    r"""\{(?:
        \{(?![A-Z]++:)[^{}\0]*+\}\}                        # {{ name }}, but no {{PLURAL:words}}
        | %[^{}\0]*+(?<=%)\}                               # {% tag %}
        | (?![A-Z]++:\$)(?a:[\w.$>-]*+)(?:[:,!|][^{}\0]{0,40})?\}  # {0}, {name}, {0:.2f}
        | \ [$-][\w-]++\ \}                                # Fluent's { $name }
    )""",
    re.VERBOSE,
)
_PERCENT = re.compile(
    rf"""%(?<!\d%)(?:
        (?![a-z]%){_NAME}%                                 # %NAME%
        | (?:\d++\$|\({_NAME}\))?[-+\#0]*+[\d*]*+(?:\.[\d*]++)?(?:hh?|ll?|[Lqjzt])?
          [A-Za-z@](?![A-Za-z])                            # printf
        | L?\d{{1,2}}(?!\d)                                # Qt
    )""",
    re.VERBOSE | re.ASCII,
)
_DOLLAR = re.compile(rf"\$(?:\({_NAME}\)|{_NAME}\$)", re.ASCII)

# These are found by their middle, and then followed back to their start.
_PATH = re.compile(rf"\.(?:com|org|gov|edu)/{_URL}"), regex.compile(r"(?r)[A-Za-z0-9.-]+")
_LINK = re.compile(f"://{_URL}"), regex.compile(r"(?r)[A-Za-z][A-Za-z0-9+-]*")
_MAIL = (  # or a handle
    re.compile(
        rf"@(?:(?<![{_LETTERS}.+-]@)[{_LETTERS}]++|{_LABEL}(?=\.[{_LETTERS}]))(?>\.{_LABEL})*+"
    ),
    regex.compile(rf"(?r)(?:mailto:)?[{_LETTERS}.+%-]*"),
)
_HOST = (
    re.compile(
        rf"""\.(?:
            (?<=\b[wW]{{3}}\.)\w{_URL}
            | (?<=[a-z0-9]\.)(?:(?:com|org|gov|edu)\b|(?:(?!js|py)[a-z]{{2}}|net|info)(?=/\w))
              (?:\.[a-z]{{2}}\b)?(?:/{_URL})?
            | (?<=\d\.)\d{{1,3}}\.\d{{1,3}}\.\d{{1,3}}\b
        )""",
        re.VERBOSE | re.ASCII,
    ),
    # In lower case only: Amazon.com is a name.
    regex.compile(r"(?r)(?<![A-Za-z0-9-])(?:[a-z0-9-]{1,63}\.){0,4}(?:[a-z0-9-]{1,63}|WWW|Www)"),
)


def without_codes(texts: list[str], gap: str) -> list[str]:
    """With `gap` in the place of each, and with entities such as &eacute; spelled out."""
    return in_batches(lambda text: _in_joined_texts(text, gap), texts)


def in_batches(change: Callable[[str], str], texts: list[str]) -> list[str]:
    """Changes many texts at once, with a NUL between them, which is far quicker."""
    found: list[str] = []
    for start, stop in spans(len(texts), _TEXTS_AT_ONCE):
        stop_if_cancelled()
        some = texts[start:stop]
        joined = "\0".join(some)
        if joined.count("\0") >= len(some):
            joined = "\0".join(text.replace("\0", " ") for text in some)
        plain = change(joined)
        found += some if plain == joined else plain.split("\0")
    return found


def without_addresses(text: str, gap: Callable[[str], str]) -> str:
    """With what `gap` gives for each link, e-mail or IP address, and handle."""
    for middle, start in (_LINK, _MAIL, _PATH, _HOST):
        text = without_matches(text, middle, start.match, gap)
    return text


def _in_joined_texts(text: str, gap: str) -> str:
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    for first, pattern in zip("\x1b<[{", (_COLOUR, _MARKUP, _BBCODE, _BRACES), strict=True):
        if first in text:
            text = pattern.sub(gap, text)
    text = without_addresses(text, lambda _: gap)
    for first, pattern in zip("%$", (_PERCENT, _DOLLAR), strict=True):
        if first in text:
            text = pattern.sub(gap, text)
    return text


def _character(entity: re.Match[str]) -> str:
    spelled = f"&{entity[1]};"
    known = spelled[1] == "#" or spelled[1:] in html.entities.html5
    return html.unescape(spelled) if known else entity[0]


def without_matches(
    text: str, middle: Any, start_of: Callable[..., Any], gap: Callable[[str], str]
) -> str:
    """Each is found by the pattern of its `middle`, and then followed back to its start."""
    kept, done = list[str](), 0
    for found in middle.finditer(text):
        if start := start_of(text, done, found.start()):
            kept += text[done : start.start()], gap(text[start.start() : found.end()])
            done = found.end()
    return "".join([*kept, text[done:]])
