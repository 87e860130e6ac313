"""`textflock export`: write a grouping's corpora and models to a folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from textflock._cli import domain_options, groupings, options
from textflock._cli.output import Outcome, show
from textflock._cli.reading import domain_options as reading_options
from textflock._cli.record import RecordedCommand, strings_of
from textflock._domains.grouping import group_domains
from textflock._domains.tree import DomainTree
from textflock._export.corpora import FORMATS, CorpusFormat
from textflock._export.router import Router
from textflock._export.writing import export_grouping, require_replaceable
from textflock._groupings.labels import Grouping, label_rows
from textflock._output.escaping import printable
from textflock._output.ledger import will_replace
from textflock._output.naming import describe_members
from textflock._readers import read_domains
from textflock._tokens import Tokenizer
from textflock._validation.inputs import Domains


@click.command("export", cls=RecordedCommand)
@domain_options.paths
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    metavar="DIR",
    help="A new or empty folder, or an earlier export to replace.",
)
@click.option(
    "-k",
    "--clusters",
    "n_clusters",
    type=click.IntRange(min=1),
    metavar="K",
    help="Group into K clusters, or cut --tree at K.",
)
@click.option("--tree", type=groupings.FILE, metavar="FILE", help="A saved tree.")
@groupings.grouping
@groupings.column
@click.option(
    "--corpus-format",
    type=click.Choice(FORMATS),
    default="text",
    show_default=True,
    help="Parallel text files, or TMX, which needs --source-lang and --target-lang.",
)
@domain_options.order
@domain_options.tokenizer
@domain_options.top
@options.language
@options.json
@options.jobs
@reading_options
def command(
    paths: tuple[Path, ...],
    out: Path,
    n_clusters: int | None,
    tree: Path | None,
    grouping: Path | None,
    grouping_column: str | None,
    corpus_format: CorpusFormat,
    order: int,
    tokenizer: Tokenizer,
    top: int | None,
    language: str | None,
    as_json: bool,
    n_jobs: int | None,
    **reading: Any,
) -> None:
    """Export a grouping of domains, for an engine and for `textflock route`.

    Writes each cluster's joined text and ARPA model, the background model and the context index.
    """
    if (grouping is None) == (n_clusters is None) or (grouping and tree):
        raise click.UsageError("give -k, or --tree with -k, or --grouping")
    require_replaceable(out)
    will_replace(out)
    domains = read_domains(paths, **reading)
    labels: Grouping
    if grouping is not None:
        labels = groupings.read_grouping(grouping, grouping_column, list(domains))
    elif tree is not None:
        [labels] = label_rows(DomainTree.load(tree), list(domains), n_clusters)
    else:
        labels = group_domains(domains, n_clusters, order=order, tokenizer=tokenizer, n_jobs=n_jobs)
    export_grouping(
        domains,
        labels,
        out,
        corpus_format=corpus_format,
        source_lang=reading["source_lang"],
        target_lang=reading["target_lang"],
        order=order,
        tokenizer=tokenizer,
        top=top,
        language=language,
        n_jobs=n_jobs,
    )
    show(ExportOutcome(domains, Router(out)), as_json)


@dataclass(frozen=True)
class ExportOutcome(Outcome):
    domains: Domains
    router: Router

    def read(self) -> Iterable[Iterable[str]]:
        return strings_of(self.domains)

    def summary(self) -> list[str]:
        return [
            printable(f"{cluster.model}: cluster {label}, {cluster.segments:,} segments of ")
            + describe_members(cluster.domains, width=60)
            for label, cluster in self.router.clusters.items()
        ]

    def document(self) -> dict[str, Any]:
        clusters = [
            {"cluster": label, "model": one.model, "segments": one.segments, "domains": one.domains}
            for label, one in self.router.clusters.items()
        ]
        return {"clusters": clusters}
