"""An MkDocs hook that adds the README, the changelog, and references to the API and commands."""

import html
import inspect
import re
from pathlib import Path

import click
from mkdocs.structure.files import File
from scipy.cluster import hierarchy

import textflock
from textflock._cli import main

ROOT = Path(__file__).parents[1]
MODULES = (textflock, textflock.hierarchy, textflock.metrics, textflock.plots)
RESULTS = ("DomainClusters", "Evaluation", "NgramModel", "Recommendation", "TextClusters")
SECTION = re.compile(r"^(Args|Returns|Parameters|Attributes)(?::|\n-+)$", re.MULTILINE)
# The docstrings describe an argument or attribute as "name: ...", and indent what follows.
ITEM = re.compile(
    r"^ {0,4}(\*{0,2}\w+(?:, \w+)*) ?: (.*(?:\n {4,}(?![*\w, ]+: )(?=\S).*|\n {5,}.*)*)",
    re.MULTILINE,
)


def as_markdown(docstring):
    def item(found):
        names = ", ".join(f"`{name}`" for name in found[1].split(", "))
        return f"\n- {names}: {' '.join(found[2].split())}"

    text = SECTION.sub(r"**\1**\n", docstring)
    text = re.sub(
        r"`[^`]*`|[^`]+", lambda x: x[0] if "`" in x[0] else html.escape(x[0], False), text
    )
    text = ITEM.sub(item, text)
    return re.sub(r"(?m)^ +", "", text)


def signature_of(name, value):
    """Without annotations, which name private types."""
    try:
        signature = inspect.signature(value)
    except (TypeError, ValueError):
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    return name + str(inspect.Signature(parameters))


def is_ours(value):
    value = getattr(value, "fget", None) or getattr(value, "func", value)
    return str(getattr(value, "__module__", "")).startswith("textflock")


def entry(title, name, value, level):
    yield f"{'#' * level} {title}"
    made_by_us = inspect.isclass(value) and is_result(value)
    if callable(value) and not made_by_us and not getattr(value, "_is_protocol", False):
        yield f"```python\n{signature_of(name, value)}\n```"
    docstring = inspect.getdoc(value) or ""
    if docstring == inspect.getdoc(getattr(hierarchy, name, None)):
        docstring = f"As `scipy.cluster.hierarchy.{name}`."
    yield as_markdown(docstring)
    if inspect.isclass(value):
        for member, own in inspect.getmembers(value, is_ours):
            if not member.startswith("_"):
                yield from entry(f"`{title}.{member}`", member, own, level + 1)


def is_result(kind):
    """Whether users get its objects from textflock, and do not make them."""
    return kind.__name__ in RESULTS


def python_reference():
    yield "# Python reference"
    for module in MODULES:
        yield from (f"## {module.__name__}", as_markdown(inspect.getdoc(module)))
        for name in sorted(module.__all__, key=str.lower):
            if is_ours(value := getattr(module, name)):
                yield from entry(name, name, value, 3)


def command_reference(command=main, parent=None, name="textflock"):
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield f"## {context.command_path}" if parent else "# Command reference"
    yield f"```text\n{command.get_help(context)}\n```"
    for own in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from command_reference(command.get_command(context, own), context, own)


def on_page_markdown(markdown, **context):
    return markdown.replace("](../README.md", "](index.md")


def from_the_top(name):
    return (ROOT / name).read_text("utf-8").replace("](docs/", "](")


def on_files(files, config):
    pages = {
        "index.md": from_the_top("README.md").replace("](CHANGELOG.md", "](changelog.md"),
        "changelog.md": from_the_top("CHANGELOG.md"),
        "reference/python.md": "\n\n".join(python_reference()),
        "reference/commands.md": "\n\n".join(command_reference()),
    }
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))
    return files
