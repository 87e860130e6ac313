"""`textflock domains`: cluster translation memories."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import domain_options, options
from textflock._cli.options import FOLDER, option
from textflock._cli.output import deliver, prepare_next
from textflock._cli.reading import domain_reading, read_memories, take_reading
from textflock._cli.record import RecordedCommand
from textflock._domains.analysis import analyse_domains
from textflock._render.domains import DomainsOutcome


@click.command("domains", cls=RecordedCommand)
@options.paths("PATH...")
@domain_options.clusters("Group into K clusters; 'auto' chooses K on validation text.")
@domain_options.previous
@domain_options.distance
@domain_options.linkage
@click.option("--paper", is_flag=True, help="Run the paper's five distances side by side.")
@click.option(
    "--refine/--no-refine",
    default=True,
    show_default=False,
    help="Beside the plain cut at K, give a grouping refined by moving domains.  [default: yes]",
)
@domain_options.tolerance
@option(
    "--split PARTS",
    click.IntRange(min=2),
    "First split each mixed memory into at most this many parts.",
)
@domain_options.side
@domain_options.order
@domain_options.tokenizer
@domain_options.top
@options.language
@option(
    "--models DIR",
    click.Path(exists=True, file_okay=False, path_type=Path),
    "Your own KenLM models, NAME.arpa or NAME.bin, for perplexity without refit.",
)
@option("--checkpoint DIR", FOLDER, "Save the run's state here, and resume from it.")
@options.seed
@options.out
@options.json
@options.jobs
@options.scheduler
@domain_reading
def command(
    paths: tuple[Path, ...], seed: int, out: Path | None, as_json: bool, **given: Any
) -> None:
    """Cluster translation memories, or any named corpora, into a tree.

    PATH is a table with domain, source and target columns, a memory (TMX, XLIFF, PO, plain text
    and more), or a folder of them. --out writes report.html, assignments.csv, the trees and the
    figures.
    """
    domains = read_memories(paths, **take_reading(given))
    prepare_next(out, given["previous"])
    deliver(DomainsOutcome(analyse_domains(domains, random_state=seed, **given)), out, as_json)
