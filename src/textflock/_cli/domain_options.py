"""Options that say how domains are compared."""

from pathlib import Path

import click

from textflock._domains.corpus import SIDES
from textflock._domains.recipe import DEFAULT_DISTANCE, DISTANCES, LINKAGES
from textflock._tokens.numbering import TOKENIZER_NAMES

paths = click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH..."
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
order = click.option(
    "--order", type=int, default=3, show_default=True, metavar="N", help="Of the language models."
)
tokenizer = click.option(
    "--tokenizer",
    type=click.Choice(TOKENIZER_NAMES[:2]),
    default="default",
    callback=lambda ctx, param, name: None if name == "default" else name,
    help="Use whitespace for text that is already tokenised.",
)
top = click.option(
    "--top",
    type=click.IntRange(min=0),
    default=10,
    show_default=True,
    metavar="N",
    callback=lambda ctx, param, count: count or None,
    help="Matches that the context analyser keeps; 0 keeps all.",
)
