"""Joins a page's data, scripts and style into one file."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

from textflock import __version__
from textflock._output.files import atomic_file
from textflock._output.ledger import StrPath
from textflock._output.strict_json import to_json
from textflock._report.blocks import Page, readable

_SCRIPTS = (
    "dom",
    "search",
    "charts",
    "tables",
    "clusters",
    "texts",
    "topics",
    "dendrogram",
    "tree",
    "main",
)
_LONGEST_SETTING = 400


def write_page(path: StrPath, page: Page, run: Mapping[str, Any] | None) -> None:
    """`run` is the record of the command, as in its JSON, if a command made the page."""
    style = _asset("style.css")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    data = to_json(
        {**vars(page), "version": __version__, "run": run and _described(run)}, ensure_ascii=False
    )
    html = Template(_asset("frame.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=data.replace("<", "\\u003c"),  # without `<`, nothing can end its element
    )
    with atomic_file(path) as file:
        file.write(html.encode(errors="backslashreplace"))  # which is JSON's escape, too


def _described(run: Mapping[str, Any]) -> dict[str, Any]:
    settings = [
        [name.replace("_", " "), readable(_setting(value), _LONGEST_SETTING)]
        for name, value in run["settings"].items()
        if value not in (None, (), [])
    ]
    return {**run, "settings": settings, "warnings": list(map(readable, run["warnings"]))}


def _setting(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _asset(name: str) -> str:
    return (files("textflock._report") / "page" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
