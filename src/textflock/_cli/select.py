"""`textflock select`: the part of a pool that best suits a sample."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import click

from textflock._cli import domain_options, options
from textflock._cli.options import PATH, option
from textflock._cli.output import deliver, prepare
from textflock._cli.reading import domain_reading, read_memories
from textflock._cli.record import RecordedCommand
from textflock._core.checks.inputs import Domains
from textflock._core.files.escaping import printable
from textflock._core.files.spreadsheets import one_line, write_texts
from textflock._core.tokens.numbering import Tokenizer
from textflock._domains.corpus import SIDES, Side
from textflock._domains.selection import DEFAULT_SHARE, select
from textflock._render.naming import shorten
from textflock._render.outcome import ReportedOutcome, strings_of
from textflock._render.report.blocks import Page, table

_SHOWN_DOMAINS = 10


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
    share: float,
    side: Side | None,
    tokenizer: Tokenizer,
    out: Path | None,
    as_json: bool,
    n_jobs: int | None,
    **reading: Any,
) -> None:
    """Choose the segments of the memories in PATH that best suit a sample.

    Without --out or --json they go to standard output, as a table with tabs, and the summary to
    standard error.
    """
    pool = read_memories(paths, **reading)
    # The other options describe the pool's files.
    sample = read_memories(
        samples, source_lang=reading["source_lang"], target_lang=reading["target_lang"]
    )
    prepare(out)
    chosen = select(pool, sample, share, side=side, tokenizer=tokenizer, n_jobs=n_jobs)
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


@dataclass(frozen=True)
class SelectOutcome(ReportedOutcome):
    pool: Domains
    sample: Domains
    chosen: Domains

    def read(self) -> Iterable[Iterable[str]]:
        return chain(strings_of(self.pool), strings_of(self.sample))

    def rows(self) -> list[tuple[str, ...]]:
        """With a header."""
        rows = [(name, x) for name, own in self.chosen.items() for x in own]
        if all(isinstance(x, str) for _, x in rows):
            return [("domain", "text"), *((name, str(x)) for name, x in rows)]
        return [
            ("domain", *SIDES),
            *((name, *((x, x) if isinstance(x, str) else x)) for name, x in rows),
        ]

    def _counts(self) -> list[tuple[str, int, int]]:
        counts = [(name, len(own), len(self.pool[name])) for name, own in self.chosen.items()]
        return sorted(counts, key=lambda row: -row[1])

    def _headline(self) -> str:
        chosen, pool = (sum(map(len, part.values())) for part in (self.chosen, self.pool))
        domains = f"{len(self.chosen):,} of {len(self.pool):,} domains"
        return f"Chose {chosen:,} of {pool:,} segments, from {domains}."

    def summary(self) -> list[str]:
        return [self._headline()] + [
            f"  {chosen:7,} of {size:<7,}  {shorten(printable(name), 70)}"
            for name, chosen, size in self._counts()[:_SHOWN_DOMAINS]
        ]

    def document(self) -> dict[str, Any]:
        return {"selected": self.chosen}

    def write(self, folder: Path) -> None:
        header, *rows = self.rows()
        write_texts(folder / "selected", header, rows)

    def page(self, brief: bool) -> Page:
        counts = table(
            "Where they come from", {"Domain": None, "Chosen": 0, "Of": 0}, self._counts()
        )
        return Page("Selected segments", {}, [self._headline()], [counts], [*self.pool])
