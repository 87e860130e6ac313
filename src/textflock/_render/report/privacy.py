"""What a page may show. It is made to be passed on, so all its text goes through here."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from textflock._core.tokens.contacts import mask_texts
from textflock._render.report.blocks import Clipped, Exact, readable


def shown_text(content: Any, mask: bool, names: Mapping[str, str]) -> Any:
    """JSON values with each string made readable. `names` has what stands for each path."""
    given: list[str] = []
    _with_strings(content, given.append)
    texts = given
    if names:
        paths = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))
        texts = [paths.sub(lambda path: names[path[0]], text) for text in texts]
    texts = list(map(readable, texts))
    shown = (
        text[: one.most - 1] + "…" if isinstance(one, Clipped) else text
        for one, text in zip(given, mask_texts(texts) if mask else texts, strict=True)
    )
    exact = (
        one if isinstance(one, Exact) else text for one, text in zip(given, shown, strict=True)
    )
    return _with_strings(content, lambda _: next(exact))


def told_apart(domains: Sequence[str], paths: Collection[str]) -> dict[str, str]:
    """What stands for the names that a mask or a path's bare name would make alike."""
    return {
        name: name if shown == name else f"{shown} (no. {number:,})"
        for number, (name, shown) in enumerate(zip(domains, mask_texts([*domains]), strict=True), 1)
        if shown != name or any(path in name for path in paths)
    }


def mask_titles(titles: Sequence[str], paths: Mapping[str, str]) -> dict[str, str]:
    """What stands for the titles that need a mask. One that is a path goes by its bare name."""
    bare = [paths.get(title) or _bare_name(title) for title in titles]
    shown, found = mask_texts(bare), {}
    for number, (title, name, masked) in enumerate(zip(titles, bare, shown, strict=True), 1):
        if masked != name or name != title:
            is_clear = masked == name and bare.count(name) == 1
            found[title] = name if is_clear else f"{masked} (no. {number:,})"
    return found


def _bare_name(title: str) -> str:
    is_path = os.path.isabs(title) or title.startswith("~/") or os.path.exists(title)
    return (is_path and PurePath(title).name) or title


def _with_strings(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: _with_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_strings(item, change) for item in value]
    return value
