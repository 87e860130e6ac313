"""What it takes to repeat a run: its command line, settings, input and versions."""

import hashlib
import platform
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from typing import Any

import click

from textflock import __version__
from textflock._execution.command_lines import join_command
from textflock._output.ledger import as_output
from textflock._validation.inputs import Segment

_ARGUMENTS = "textflock.arguments"
_LIBRARIES = ("numpy", "scipy", "scikit-learn")
_PRESENTATION = ("--out", "--json", "--labels")  # these change no result


class RecordedCommand(click.Command):
    """Keeps its arguments as they were typed, and tells the ledger where its results will go."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS] = list(args)
        rest = super().parse_args(ctx, args)
        as_output(ctx.params.get("out"))
        return rest


def record(resolved: Mapping[str, Any], read: Iterable[Iterable[str]]) -> dict[str, Any]:
    """Describes the running command.

    `resolved` has the values that the run gave to options which were left to it, and `read`
    has its input, in runs of strings.
    """
    ctx = click.get_current_context()
    settings = {
        flag.lstrip("-").replace("-", "_"): ctx.params[param.name]
        for param in ctx.command.params
        if param.name in ctx.params and (flag := max(param.opts, key=len)) not in _PRESENTATION
    }
    return {
        "command": join_command(["textflock", ctx.command.name or "", *ctx.meta[_ARGUMENTS]]),
        "settings": settings | dict(resolved),
        "input_sha256": _digest(read),
        "versions": {
            "textflock": __version__,
            "python": platform.python_version(),
            **{name: metadata.version(name) for name in _LIBRARIES},
        },
        "warnings": ctx.obj,
    }


def strings_of(domains: Mapping[str, list[Segment]]) -> Iterator[list[str]]:
    for name, segments in domains.items():
        yield [name, *(text for x in segments for text in ((x, x) if isinstance(x, str) else x))]


def _digest(read: Iterable[Iterable[str]]) -> str:
    digest = hashlib.sha256()
    for strings in read:
        data = "\0".join(strings).encode(errors="surrogatepass")
        digest.update(b"%d:%b" % (len(data), data))
    return digest.hexdigest()
