"""`textflock export`: write a grouping's corpora and models to a folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from textflock._cli import domain_options, groupings, options
from textflock._cli.options import FILE, PATH, POSITIVE, option
from textflock._cli.output import Outcome, show
from textflock._cli.reading import domain_reading, take_reading
from textflock._cli.record import RecordedCommand, strings_of
from textflock._domains.grouping import group_domains
from textflock._domains.tree import DomainTree
from textflock._export.corpora import FORMATS
from textflock._export.router import Router
from textflock._export.writing import export_grouping, require_replaceable
from textflock._groupings.labels import Grouping, label_rows
from textflock._output.escaping import printable
from textflock._output.naming import describe_members
from textflock._readers.domains import read_domains
from textflock._validation.inputs import Domains


@click.command("export", cls=RecordedCommand)
@options.paths("PATH...")
@option("--out DIR", PATH, "A new or empty folder, or an earlier export to replace.", required=True)
@options.clusters(POSITIVE, "Group into K clusters, or cut --tree at K.")
@option("--tree FILE", FILE, "A saved tree.")
@groupings.grouping
@groupings.column
@click.option(
    "--corpus-format",
    type=click.Choice(FORMATS),
    default="text",
    help="Parallel text files, or TMX, which needs --source-lang and --target-lang.",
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
    n_clusters: int | None,
    tree: Path | None,
    grouping: Path | None,
    grouping_column: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Export a grouping of domains, for an engine and for `textflock route`.

    Writes each cluster's joined text and ARPA model, the background model and the context index.
    """
    if (grouping is None) == (n_clusters is None) or (grouping and tree):
        raise click.UsageError("give -k, or --tree with -k, or --grouping")
    require_replaceable(out)
    reading = take_reading(given)
    domains = read_domains(paths, **reading)
    labels: Grouping
    if grouping is not None:
        labels = groupings.read_grouping(grouping, grouping_column, list(domains))
    elif tree is not None:
        [labels] = label_rows(DomainTree.load(tree), list(domains), n_clusters)
    else:
        shared = {name: given[name] for name in ("order", "tokenizer", "n_jobs")}
        labels = group_domains(domains, n_clusters, **shared)
    languages = {name: reading[name] for name in ("source_lang", "target_lang")}
    export_grouping(domains, labels, out, **languages, **given)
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
