"""Options that say how input is read. Their values are keyword arguments for the readers."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textflock._cli import options
from textflock._cli.options import Option

if TYPE_CHECKING:
    from textflock._core.checks.inputs import Domains


class _ForReader(click.Option):
    """Its name is a keyword of `read_domains` or `read_texts`, which are imported on use."""


_option, _flag = partial(options.option, cls=_ForReader), partial(click.option, cls=_ForReader)


def _read_names(ctx: click.Context, param: click.Parameter, path: str | None) -> list[str] | None:
    from textflock._readers.decoding import read_lines

    return None if path is None else read_lines(path)


def _column(role: str, holds: str) -> Option:
    return _option(
        f"--{role}-column NAME", str, f"Column of a table that holds {holds}.  [default: inferred]"
    )


def _language(side: str) -> Option:
    return _option(
        f"--{side}-lang TAG", str, f"The {side} language, such as en or pt-BR.  [default: inferred]"
    )


def _with_file_options(command: Any, *own: Option) -> Any:
    file_options = [
        _option("--encoding NAME", str, "Encoding of text files, such as cp1252."),
        _option("--delimiter CHAR", str, "What separates cells, such as ; or tab."),
        _flag(
            "--quoted/--no-quoted",
            default=None,
            help="Whether quotes wrap cells, or are ordinary text.  [default: inferred]",
        ),
        _flag(
            "--header/--no-header",
            default=None,
            help="Whether a table's first row names its columns. If not, they are 1, 2, ...",
        ),
        _option("--sheet NAME", str, "Sheet of a workbook to read."),
        _flag("--skip-broken", is_flag=True, help="Report files that cannot be read, and go on."),
    ]
    for add in reversed([*own, *file_options]):
        command = add(command)
    return command


def domain_reading(command: Any) -> Any:
    """Adds the options of `read_domains`."""
    return _with_file_options(
        command,
        _option(
            "--only FILE",
            click.Path(dir_okay=False),
            "Keep only the domains that FILE names, one a line.",
            callback=_read_names,
        ),
        _language("source"),
        _language("target"),
        _column("domain", "the domains' names"),
        _column("source", "the source side"),
        _column("target", "the target side"),
    )


def text_reading(command: Any) -> Any:
    """Adds the options of `read_texts`."""
    texts = _option(
        "--text-column NAME",
        str,
        "Column of a table that holds the texts. Several are joined.  [default: inferred]",
        multiple=True,
        callback=lambda ctx, param, names: names if names[1:] else next(iter(names), None),
    )
    return _with_file_options(command, texts, _column("label", "the labels"))


def read_memories(paths: tuple[Path, ...], **reading: Any) -> "Domains":
    """An empty memory may be read, but no command has a use for it."""
    from textflock._readers.domains import read_domains
    from textflock._readers.files import describe_paths

    if not (domains := read_domains(paths, **reading)):
        raise ValueError(f"found no usable segment in {describe_paths(paths)}")
    return domains


def take_reading(given: dict[str, Any]) -> dict[str, Any]:
    """Takes the reader's options out of all that a command was `given`."""
    params = click.get_current_context().command.params
    names = {param.name for param in params if isinstance(param, _ForReader)}
    return {name: given.pop(name) for name in list(given) if name in names}
