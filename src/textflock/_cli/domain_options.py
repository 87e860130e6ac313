"""Options that say how domains are compared."""

from pathlib import Path

import click

from textflock._cli import options
from textflock._cli.options import AMOUNT, NOT_NEGATIVE, Option, option
from textflock._core.tokens.numbering import TOKENIZER_NAMES
from textflock._domains.context_analyser import DEFAULT_TOP
from textflock._domains.corpus import SIDES
from textflock._domains.export.grouping_files import USUAL_COLUMNS
from textflock._domains.grouping import DEFAULT_TOLERANCE
from textflock._domains.recipe import DEFAULT_DISTANCE, DISTANCES, LINKAGES
from textflock._lm.counts import DEFAULT_ORDER


def _count_or_auto(
    ctx: click.Context, param: click.Parameter, text: str | None
) -> int | str | None:
    if text is None or text == "auto":
        return text
    if not text.isdecimal():
        raise click.BadParameter(f"{text!r} is neither a number of clusters nor 'auto'")
    return int(text)


def clusters(help: str) -> Option:
    return options.clusters(str, help, callback=_count_or_auto)


tolerance = option(
    "--tolerance FRACTION",
    AMOUNT,
    "With -k auto, how much perplexity to give up for fewer clusters.",
    default=DEFAULT_TOLERANCE,
)
distance = click.option(
    "--distance", type=click.Choice(DISTANCES), help=f"[default: {DEFAULT_DISTANCE}]"
)
linkage = click.option(
    "--linkage",
    type=click.Choice(LINKAGES),
    help="refit measures a merged cluster anew from its joined text.  [default: refit]",
)
side = click.option(
    "--side",
    type=click.Choice(SIDES),
    help="Which side to compare.  [default: target, or source for context]",
)
order = option("--order N", int, "Of the language models.", default=DEFAULT_ORDER)
tokenizer = click.option(
    "--tokenizer",
    type=click.Choice(TOKENIZER_NAMES[:2]),
    default="default",
    show_default=False,
    callback=lambda ctx, param, name: None if name == "default" else name,
    help="Use whitespace for text that is already tokenised.",
)
top = option(
    "--top N",
    NOT_NEGATIVE,
    "Matches that the context analyser keeps; 0 keeps all.",
    default=DEFAULT_TOP,
    callback=lambda ctx, param, count: count or None,
)
grouping = option(
    "--grouping PATH",
    click.Path(exists=True, path_type=Path),
    "A table of domains and their labels, or the --out folder of domains or evaluate.",
)
previous = option(
    "--previous DIR",
    click.Path(exists=True, path_type=Path),
    "An earlier --out of domains, evaluate or export. Its memories keep their clusters' ids.",
)
grouping_column = option(
    "--grouping-column NAME",
    str,
    f"The labels' column.  [default: the only one, or {', '.join(USUAL_COLUMNS)}]",
)
