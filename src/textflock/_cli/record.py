"""What it takes to repeat a run: its command line, settings, input and versions."""

import hashlib
import os
import platform
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from textflock import __version__
from textflock._core.execution.command_lines import join_command, split_command
from textflock._core.files.ledger import as_output

_ARGUMENTS = "textflock.arguments"
_LIBRARIES = ("numpy", "scipy", "scikit-learn")
_PRESENTATION = ("--out", "--json", "--labels")  # these change no result
# Of options that click would give their last value alone, which would drop some of the input.
_NAMING_INPUT = ("FILE", "PATH", "NAME", "TAG", "MODEL")


class RecordedCommand(click.Command):
    """Keeps its arguments as they were typed, and tells the ledger where its results will go."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS] = list(args)
        for param, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if count > 1 and not param.multiple and param.metavar in _NAMING_INPUT:
                raise click.UsageError(f"{param.opts[0]} takes one value, but is given twice", ctx)
        rest = super().parse_args(ctx, args)
        as_output(ctx.params.get("out"))
        return rest


def record(resolved: Mapping[str, Any], read: Iterable[Iterable[str]]) -> dict[str, Any]:
    """Describes the running command.

    `resolved` has the values that the run gave to options which were left to it, and `read`
    has its input, in runs of strings.
    """
    from importlib import metadata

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


def to_pass_on(run: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The `record` without what may hold a password, and a bare name for each of its paths."""
    ctx, secrets = click.get_current_context(), {}
    if engine := ctx.params.get("engine"):
        secrets[engine] = Path(split_command(engine)[0]).name + " …"
    if address := ctx.params.get("client"):
        secrets[address] = "…"
    names = {os.path.expanduser("~/"): "~/"} if Path.home().name else {}
    shown = []
    for argument in ctx.meta[_ARGUMENTS]:
        flag, equals, value = (
            argument.partition("=") if argument[:2] == "--" else ("", "", argument)
        )
        if value not in secrets and os.path.dirname(value) and os.path.exists(value):
            name = Path(os.path.abspath(value)).name or "…"
            spellings = str(Path(value)), os.path.abspath(value), os.path.realpath(value), value
            names |= {path: name for path in spellings if Path(path).parts[1:]}
            value = name
        shown.append(flag + equals + secrets.get(value, value))
    settings = {
        name: secrets.get(value, value) if isinstance(value, str) else value
        for name, value in run["settings"].items()
    }
    command = join_command(["textflock", ctx.command.name or "", *shown])
    return {**run, "command": command, "settings": settings}, names


def _digest(read: Iterable[Iterable[str]]) -> str:
    digest = hashlib.sha256()
    for strings in read:
        data = "\0".join(strings).encode(errors="surrogatepass")
        digest.update(b"%d:%b" % (len(data), data))
    return digest.hexdigest()
