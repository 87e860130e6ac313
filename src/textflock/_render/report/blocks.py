"""The parts that pages are made of. A block's `type` names the script function that draws it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from textflock._core.checks.unicode import normalize
from textflock._core.files.escaping import printable

Block = dict[str, Any]
Curve = Mapping[int, float]
ReportForm = Literal["masked", "summary", "full"]
REPORT_FORMS = get_args(ReportForm)
_LONGEST_SECRET = 500


@dataclass(frozen=True)
class Page:
    """`facts` are headline figures by their labels; `findings` are whole sentences."""

    title: str
    facts: dict[str, str]
    findings: list[str]
    blocks: list[Block]
    domains: Sequence[str] = ()  # the names, which must stay distinct
    quoting: Sequence[str] = ()  # more findings, which hold users' words and so are masked
    titles: Sequence[str] = ()  # users' names for corpora or groupings, which findings may hold


class Clipped(str):
    """A text that the page cuts short once it is masked: half a number would escape the mask."""

    most: int


class Exact(str):
    """An id, which is shown although it may be a long number."""


def clipped(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    long = Clipped(text[: most + _LONGEST_SECRET])
    long.most = most
    return long


def readable(text: str) -> str:
    """On one line, composed as a search would be typed, with control characters spelled out."""
    if not text.isprintable():
        text = " ".join(text.split())
    return normalize("NFC", text if text.isprintable() else printable(text))


def table(
    title: str, columns: Mapping[str, int | None], rows: Iterable[Sequence[Any]], note: str = ""
) -> Block:
    """`columns` gives each heading's decimals, or None for text."""
    return {
        "type": "table",
        "title": title,
        "note": note,
        "columns": list(columns.items()),
        "rows": list(map(list, rows)),
    }


def curves(title: str, series: Mapping[str, Curve], note: str = "", k: int | None = None) -> Block:
    """Values against the number of clusters, with a line at `k`."""
    return {
        "type": "curves",
        "title": title,
        "note": note,
        "k": k,
        "series": [
            {"name": name, "points": sorted(curve.items())} for name, curve in series.items()
        ],
    }
