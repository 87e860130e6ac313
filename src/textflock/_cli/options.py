"""The kinds of option, and the options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from textflock._render.report.blocks import REPORT_FORMS

Option = Callable[[Any], Any]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
PATH = click.Path(path_type=Path)
POSITIVE, NOT_NEGATIVE = click.IntRange(min=1), click.IntRange(min=0)
AMOUNT = click.FloatRange(min=0)


def option(usage: str, kind: Any, help: str, *names: str, **more: Any) -> Option:
    """An option with a value, from its usage as --help shows it: "--seed N"."""
    *flags, metavar = usage.split()
    return click.option(*flags, *names, type=kind, metavar=metavar, help=help, **more)


def clusters(kind: Any, help: str, **more: Any) -> Option:
    return option("-k --clusters K", kind, help, "n_clusters", **more)


def paths(metavar: str) -> Option:
    return click.argument("paths", nargs=-1, required=True, type=PATH, metavar=metavar)


REPORT_FORM = "textflock.report"  # where the context keeps it
report = click.option(
    "--report",
    type=click.Choice(REPORT_FORMS),
    default="masked",
    expose_value=False,
    callback=lambda ctx, param, form: ctx.meta.update({REPORT_FORM: form}),
    help="masked hides contact details, long numbers and paths in report.html. summary does too, "
    "and has only the summary and examples. full hides nothing.",
)
_out = option(
    "--out DIR",
    FOLDER,
    "Folder for report.html, tables and figures. Without it, only the summary is printed.",
)


def out(command: Any) -> Any:
    return _out(report(command))


json = click.option(
    "--json", "as_json", is_flag=True, help="Print the results as JSON, not the summary."
)
language = option(
    "--language NAME",
    str,
    "For stop words and stemming, such as german or de; or none.  [default: detected]",
)
seed = option("--seed N", NOT_NEGATIVE, "The same seed gives the same result.", default=0)
jobs = option("--jobs -j N", int, "Threads to use.  [default: all cores]", "n_jobs")
scheduler = option(
    "--scheduler ADDRESS", str, "Share the work out on the Dask cluster at ADDRESS.", "client"
)
