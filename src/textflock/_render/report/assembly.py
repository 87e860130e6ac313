"""Joins a page's data, scripts and style into one file."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

from textflock import __version__
from textflock._core.files.drafts import atomic_file
from textflock._core.files.ledger import StrPath
from textflock._core.files.strict_json import to_json
from textflock._render.report.blocks import Page, ReportForm, clipped
from textflock._render.report.privacy import mask_titles, shown_text, told_apart

_SCRIPTS = (
    "dom",
    "search",
    "charts",
    "tables",
    "clusters",
    "texts",
    "map",
    "topics",
    "dendrogram",
    "tree",
    "main",
)
_LONGEST_SETTING = 400


def write_page(
    path: StrPath,
    page: Page,
    form: ReportForm,
    run: Mapping[str, Any] | None = None,
    names: Mapping[str, str] = {},
) -> None:
    """`run` is the record of the command that made the page, and `names` stand for its paths."""
    style = _asset("style.css")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    mask = form != "full"
    if mask:
        names = {**names, **mask_titles(page.titles, names), **told_apart(page.domains, names)}
    headlines = {"title": page.title, "facts": page.facts, "findings": page.findings}
    content = shown_text(headlines, False, names)  # figures that we wrote
    content["findings"] += shown_text(page.quoting, mask, names)
    content |= {"blocks": shown_text(page.blocks, mask, names), "version": __version__, "run": None}
    if run is not None and form != "summary":
        content["run"] = {**run, **shown_text(_describe(run), mask, names), "masked": mask}
        content["run"]["files"] = [] if mask else run["files"]  # some are named after a path
    data = to_json(content, ensure_ascii=False)
    html = Template(_asset("frame.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=data.replace("<", "\\u003c"),  # without `<`, nothing can end its element
    )
    with atomic_file(path) as file:
        file.write(html.encode(errors="backslashreplace"))  # which is JSON's escape, too


def _describe(run: Mapping[str, Any]) -> dict[str, Any]:
    settings = [
        [name.replace("_", " "), clipped(_setting(value), _LONGEST_SETTING)]
        for name, value in run["settings"].items()
        if value not in (None, (), [])
    ]
    return {"command": run["command"], "settings": settings, "warnings": run["warnings"]}


def _setting(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _asset(name: str) -> str:
    return (files("textflock._render.report") / "page" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
