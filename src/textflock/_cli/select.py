"""`textflock select`: the part of a pool that best suits a sample."""

import sys
from pathlib import Path
from typing import Any

import click

from textflock._cli import domain_options, options
from textflock._cli.options import PATH, option
from textflock._cli.output import deliver, prepare
from textflock._cli.reading import domain_reading, read_memories, take_reading
from textflock._cli.record import RecordedCommand
from textflock._core.files.spreadsheets import one_line
from textflock._domains.corpus import SIDES
from textflock._domains.selection import DEFAULT_SHARE, select
from textflock._render.selection import SelectOutcome


@click.command("select", cls=RecordedCommand)
@options.paths("PATH...")
@option(
    "--sample PATH",
    PATH,
    "Text like what is wanted: a document or a memory.",
    "samples",
    multiple=True,
    required=True,
)
@option(
    "--share FRACTION",
    click.FloatRange(0, 1, min_open=True),
    "Of the pool's segments.",
    default=DEFAULT_SHARE,
)
@click.option(
    "--side",
    type=click.Choice(SIDES),
    help="Which side to compare.  [default: both for a memory, or the one that a document matches]",
)
@domain_options.tokenizer
@option(
    "--out DIR",
    options.FOLDER,
    "Folder for selected.jsonl and a report. Without it, the segments are printed.",
)
@options.report
@options.json
@options.jobs
@domain_reading
def command(
    paths: tuple[Path, ...],
    samples: tuple[Path, ...],
    out: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Choose the segments of the memories in PATH that best suit a sample.

    Without --out or --json they go to standard output, as a table with tabs, and the summary to
    standard error.
    """
    pool = read_memories(paths, **(reading := take_reading(given)))
    # The other options describe the pool's files.
    sample = read_memories(
        samples, source_lang=reading["source_lang"], target_lang=reading["target_lang"]
    )
    prepare(out)
    chosen = select(pool, sample, **given)
    outcome = SelectOutcome(pool, sample, chosen)
    if out is None and not as_json:
        lines = (
            "\t".join(one_line(cell).replace("\t", " ") for cell in row) for row in outcome.rows()
        )
        sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
        sys.stdout.buffer.flush()
        click.echo("\n".join(outcome.summary()), err=True)
    else:
        deliver(outcome, out, as_json)
