"""`textflock domains`: cluster translation memories."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import domain_options, options
from textflock._cli.options import FOLDER, option
from textflock._cli.output import deliver, prepare
from textflock._cli.reading import domain_reading, read_memories
from textflock._cli.record import RecordedCommand
from textflock._core.checks.arguments import whole_number
from textflock._core.files.drafts import try_folder
from textflock._core.tokens.numbering import Tokenizer
from textflock._domains.corpus import Corpus, Side
from textflock._domains.grouping import Choice, choose_k
from textflock._domains.keywords import Keywords
from textflock._domains.recipe import DistanceName, DomainLinkage, Recipe
from textflock._domains.splitting import split_domains
from textflock._domains.study import PAPER_METHODS, find_models, run_study
from textflock._render.domains import DomainsOutcome


@click.command("domains", cls=RecordedCommand)
@options.paths("PATH...")
@domain_options.clusters("Group into K clusters; 'auto' chooses K on validation text.")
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
    paths: tuple[Path, ...],
    n_clusters: int | str | None,
    distance: DistanceName | None,
    linkage: DomainLinkage | None,
    paper: bool,
    refine: bool,
    tolerance: float,
    split: int | None,
    side: Side | None,
    order: int,
    tokenizer: Tokenizer,
    top: int | None,
    language: str | None,
    models: Path | None,
    checkpoint: Path | None,
    seed: int,
    out: Path | None,
    as_json: bool,
    n_jobs: int | None,
    client: str | None,
    **reading: Any,
) -> None:
    """Cluster translation memories, or any named corpora, into a tree.

    PATH is a table with domain, source and target columns, a memory (TMX, XLIFF, PO, plain text
    and more), or a folder of them. --out writes report.html, assignments.csv, the trees and the
    figures.
    """
    if paper and (distance or linkage or models):
        raise click.UsageError("--paper takes neither --distance, --linkage nor --models")
    domains = read_memories(paths, **reading)
    main_side = Recipe(distance, side=side).chosen_side
    if split is not None:
        domains = split_domains(
            domains, split, random_state=seed, side=main_side, tokenizer=tokenizer, n_jobs=n_jobs
        )
    corpus = Corpus(domains, order, tokenizer, n_jobs)
    given = None if models is None else find_models(models, corpus.names)
    pairs = list(PAPER_METHODS) if paper else [(distance, linkage or "refit")]
    recipes = [Recipe(*pair, side, top, language, given) for pair in pairs]
    for recipe in recipes:  # a missing side should show before any long work
        corpus.numbered(recipe.chosen_side)
    k: int | Choice | None = None
    if isinstance(n_clusters, int):
        k = whole_number("-k", n_clusters, 1, len(corpus))
    prepare(out)
    if checkpoint is not None:
        try_folder(checkpoint)
    if n_clusters == "auto":
        k = choose_k(corpus, main_side, tolerance, seed, None if given else recipes[0])

    study = run_study(corpus, recipes, k, refine, checkpoint, client)
    deliver(
        DomainsOutcome(study, Keywords(corpus, side, language), split is not None), out, as_json
    )
