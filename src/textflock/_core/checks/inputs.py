"""What Python users hold, checked and turned into plain lists of strings."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import islice
from typing import Any, Protocol

from textflock._core.checks.origins import Segment as Segment
from textflock._core.checks.origins import with_origins_of
from textflock._kernels.text_lists import are_pairs, total_length


class Frame(Protocol):
    """A table of pandas, polars or Arrow."""

    @property
    def columns(self) -> Any: ...
    @property
    def shape(self) -> Any: ...


class _ByName(Protocol):
    def items(self) -> Iterable[tuple[object, Iterable[str | Iterable[str]] | Frame]]: ...


# As users give them, and then once they are checked.
TextsLike = Iterable[str] | Frame
DomainsLike = _ByName | Frame
Domains = dict[str, list[Segment]]

TEXTS_AT_ONCE = 128


def as_texts(texts: Any, name: str = "texts") -> list[str]:
    """A new list of the strings in a sequence, generator, array, column or data frame."""
    if _is_frame(texts):
        texts = _text_column(texts, name)
    items = _as_list(texts, name, "strings")
    if total_length(items) >= 0:
        return items
    if len(getattr(texts, "shape", ())) == 2 and texts.shape[1] == 1:
        items = [row[0] for row in items]
    return [as_string(item, f"{name}[{index}]") for index, item in enumerate(items)]


def text_batches(texts: Any, name: str, characters: int) -> Iterator[list[str]]:
    """What `as_texts` gives, in lists of about that many characters, and never all at once."""
    held = isinstance(texts, str | bytes | Mapping | Set) or not isinstance(texts, Iterable)
    if held or any(hasattr(texts, part) for part in ("shape", "tolist", "to_pylist")):
        texts = as_texts(texts, name)
    pending, done, size = iter(texts), 0, 0
    batch: list[str] = []
    while some := list(islice(pending, TEXTS_AT_ONCE)):
        if (length := total_length(some)) < 0:
            some = [as_string(item, f"{name}[{index}]") for index, item in enumerate(some, done)]
            length = total_length(some)
        batch += some
        done, size = done + len(some), size + len(some) + length
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def as_domains(domains: Any) -> Domains:
    """Named lists of segments, in the given order, from a mapping or a frame with a domain column.

    A segment is a string or a (source, target) pair. No domain may be empty.
    """
    if _is_frame(domains):
        domains = _group_rows(domains)
    if isinstance(domains, str | os.PathLike):
        raise ValueError("domains must map names to segments; to read files, use read_domains")
    if not hasattr(domains, "items"):
        raise ValueError(f"domains must map names to segments, not be a {type(domains).__name__}")
    checked: Domains = {}
    for key, segments in domains.items():
        name = str(key)
        if name in checked:
            raise ValueError(f"two domains are named {name!r}")
        checked[name] = with_origins_of(segments, as_segments(segments, f"domain {name!r}"))
    if not checked:
        raise ValueError("there are no domains")
    return checked


def as_segments(segments: Any, name: str) -> list[Segment]:
    if _is_frame(segments):
        segments = _frame_segments(segments, name)
    items = _as_list(segments, name, "segments")
    if not items:
        raise ValueError(f"{name} is empty")
    if are_pairs(items) or total_length(items) >= 0:
        return items
    return [_as_segment(item, f"segment {index} of {name}") for index, item in enumerate(items)]


def _as_segment(item: Any, name: str) -> Segment:
    if isinstance(item, Mapping) and {"source", "target"} <= item.keys():
        item = item["source"], item["target"]
    if isinstance(item, str | bytes) or not isinstance(item, Iterable):
        return as_string(item, name)
    sides = [] if isinstance(item, Mapping | Set) else list(item)
    if len(sides) != 2:
        raise ValueError(f"{name} must be a string or a (source, target) pair, not {item!r:.60}")
    source, target = sides
    return as_string(source, f"the source of {name}"), as_string(target, f"the target of {name}")


def _as_list(items: Any, name: str, kind: str) -> list[Any]:
    if isinstance(items, str | bytes):
        raise ValueError(f"{name} must be a list of {kind}, not one string: put it in a list")
    if isinstance(items, Mapping | Set):
        raise ValueError(f"{name} must be a list of {kind}, not a {type(items).__name__}")
    if getattr(items, "shape", None) == () or not isinstance(items, Iterable):
        raise ValueError(f"{name} must be a list of {kind}, not {items!r:.60}")
    for method in ("tolist", "to_pylist"):  # NumPy and pandas; Arrow
        if hasattr(items, method):
            return list(getattr(items, method)())
    return list(items)


def as_string(item: Any, name: str) -> str:
    if isinstance(item, str):
        return str.__str__(item)  # a true str, even from a subclass
    if isinstance(item, bytes):
        raise ValueError(f"{name} is bytes: decode it first")
    if _is_missing(item):
        raise ValueError(f"{name} is missing ({item!r}): drop it, or fill it with a string")
    raise ValueError(f"{name} must be a string, not {item!r:.60}")


def _is_missing(item: Any) -> bool:
    pandas_missing = getattr(sys.modules.get("pandas"), "NA", None)
    return item is None or item is pandas_missing or (isinstance(item, float) and item != item)


def _is_frame(table: Any) -> bool:
    # Iterating over a frame gives its column names, which would pass for texts.
    return hasattr(table, "columns") and hasattr(table, "shape")


def _columns(frame: Any) -> dict[str, Any]:
    names = list(getattr(frame, "column_names", frame.columns))
    columns = {str(name).strip().casefold(): frame[name] for name in names}
    if len(columns) < len(names):
        raise ValueError(f"the frame has two columns of one name: {names}")
    return columns


def _text_column(frame: Any, name: str) -> Any:
    columns = _columns(frame)
    if len(columns) == 1:
        return columns.popitem()[1]
    if "text" not in columns:
        raise ValueError(
            f"{name} is a frame with the columns {list(columns)}, and none is named 'text': "
            "pass the column that holds the texts"
        )
    return columns["text"]


def _frame_segments(frame: Any, name: str) -> list[Any]:
    columns = _columns(frame)
    columns.pop("domain", None)
    if "source" in columns and "target" in columns:
        sides = (_as_list(columns[side], name, "strings") for side in ("source", "target"))
        return list(zip(*sides, strict=True))
    if "text" in columns or len(columns) == 1:
        return _as_list(columns["text"] if "text" in columns else columns.popitem()[1], name, "")
    raise ValueError(
        f"{name} needs the columns 'source' and 'target', or 'text', but has {list(columns)}"
    )


def _group_rows(frame: Any) -> dict[Any, list[Any]]:
    columns = _columns(frame)
    if "domain" not in columns:
        raise ValueError(f"a frame of domains needs a 'domain' column, but has {list(columns)}")
    names = _as_list(columns["domain"], "the domain column", "names")
    groups: dict[Any, list[Any]] = {}
    segments = _frame_segments(frame, "a frame of domains")
    for row, (name, segment) in enumerate(zip(names, segments, strict=True)):
        if type(name) is not str and _is_missing(name):
            raise ValueError(f"row {row} of the frame has no domain")
        groups.setdefault(name, []).append(segment)
    return groups
