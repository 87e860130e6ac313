"""Users' text stays text in everything that we print or write."""

import re
import unicodedata

from textflock._core.checks.unicode import normalize

_REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"  # of the rest of the line
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")  # reserved on Windows


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out, for terminals and plot labels."""
    return "".join(
        ascii(char)[1:-1]
        if unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in _REORDERING
        else char
        for char in text
    )


def safe_file_name(name: str) -> str:
    """A domain's name as one path component, to which a suffix may be added, on any system.

    A name that had to change ends in a digest of itself, so different names stay apart even where
    the file system ignores case.
    """
    plain = re.sub(r"[^\w.-]+", "_", normalize("NFKC", name).casefold())
    plain = plain.encode()[:100].decode(errors="ignore").strip("._-")
    if _DEVICE.match(plain):
        plain = f"_{plain}"
    if plain == name != "":
        return name
    import hashlib  # here, since it loads OpenSSL, and every command loads this module

    return f"{plain}+{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:12]}"
