"""`textflock export`: write a grouping's corpora and models to a folder."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from textflock._cli import domain_options, groupings, options
from textflock._cli.options import FILE, PATH, option
from textflock._cli.output import show
from textflock._cli.reading import domain_reading, read_memories, take_reading
from textflock._cli.record import RecordedCommand
from textflock._core.checks.arguments import whole_number
from textflock._core.checks.inputs import Domains
from textflock._core.files.escaping import printable
from textflock._domains.clustering import build_tree
from textflock._domains.corpus import SIDES, Corpus, Side
from textflock._domains.export.corpora import FORMATS
from textflock._domains.export.layout import ExportedCluster
from textflock._domains.export.writing import export_grouping, require_replaceable
from textflock._domains.grouping import Grouper, choose_k
from textflock._domains.groupings.labels import Grouping, Label, label_rows
from textflock._domains.recipe import Recipe
from textflock._domains.tree import DomainTree
from textflock._kernels.arrays import Int64s
from textflock._render.naming import describe_members
from textflock._render.outcome import Outcome, strings_of


@click.command("export", cls=RecordedCommand)
@options.paths("PATH...")
@option("--out DIR", PATH, "A new or empty folder, or an earlier export to replace.", required=True)
@domain_options.clusters("Group into K clusters as `domains` does, or 'auto'; or cut --tree at K.")
@domain_options.tolerance
@options.seed
@click.option("--side", type=click.Choice(SIDES), default="target", help="Which side -k groups by.")
@option("--tree FILE", FILE, "A saved tree.")
@groupings.grouping
@groupings.column
@click.option(
    "--corpus-format",
    type=click.Choice(FORMATS),
    default="text",
    help="Parallel text files, or TMX with the units' codes, ids, notes and other languages.",
)
@domain_options.order
@domain_options.tokenizer
@domain_options.top
@options.language
@options.json
@options.jobs
@domain_reading
def command(
    paths: tuple[Path, ...],
    out: Path,
    n_clusters: int | str | None,
    tolerance: float,
    seed: int,
    side: Side,
    tree: Path | None,
    grouping: Path | None,
    grouping_column: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Export a grouping of domains, for an engine and for `textflock route`.

    Writes each cluster's joined text and ARPA model, the background model, and what routing needs.
    """
    if (grouping is None) == (n_clusters is None) or (grouping and tree):
        raise click.UsageError("give -k, or --tree with -k, or --grouping")
    if n_clusters == 0 or (tree and n_clusters == "auto"):
        raise click.UsageError("-k must be at least 1, and a number if it cuts --tree")
    k = n_clusters if isinstance(n_clusters, int) else None
    require_replaceable(out)
    reading = take_reading(given)
    domains = read_memories(paths, **reading)
    labels: Grouping
    if grouping is not None:
        domains = groupings.in_parts(domains, grouping)
        labels = groupings.read_grouping(grouping, grouping_column, list(domains))
    elif tree is not None:
        [labels] = label_rows(DomainTree.load(tree), list(domains), k)
    else:
        corpus = Corpus(domains, given["order"], given["tokenizer"], given["n_jobs"])
        labels = _as_domains_shows(corpus, k, side, tolerance, seed)
    languages = {name: reading[name] for name in ("source_lang", "target_lang")}
    clusters = export_grouping(domains, labels, out, **languages, **given)
    show(ExportOutcome(domains, clusters), as_json)


def _as_domains_shows(
    corpus: Corpus, k: int | None, side: Side, tolerance: float, seed: int
) -> Int64s:
    k = k and whole_number("n_clusters", k, 1, len(corpus))
    recipe: Recipe | None = Recipe(side=side)
    try:
        tree = build_tree(corpus, Recipe(side=side))
    except MemoryError as error:
        warnings.warn(f"{error}; so only Ward's tree is refined, unlike in `domains`", stacklevel=1)
        recipe = tree = None
    k = k or choose_k(corpus, side, tolerance, seed, recipe).n_clusters
    return Grouper(corpus, side, tree).labels(k)


@dataclass(frozen=True)
class ExportOutcome(Outcome):
    domains: Domains
    clusters: dict[Label, ExportedCluster]

    def read(self) -> Iterable[Iterable[str]]:
        return strings_of(self.domains)

    def summary(self) -> list[str]:
        return [
            printable(f"{cluster.model}: cluster {label}, {cluster.segments:,} segments of ")
            + describe_members(cluster.domains, width=60)
            for label, cluster in self.clusters.items()
        ]

    def document(self) -> dict[str, Any]:
        clusters = [
            {"cluster": label, "model": one.model, "segments": one.segments, "domains": one.domains}
            for label, one in self.clusters.items()
        ]
        return {"clusters": clusters}
