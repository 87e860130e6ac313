"""`textflock export`: write a grouping's corpora and models to a folder."""

from pathlib import Path
from typing import Any, cast

import click
from click.core import ParameterSource

from textflock._cli import domain_options, options
from textflock._cli.options import FILE, PATH, option
from textflock._cli.output import show
from textflock._cli.reading import domain_reading, read_memories, take_reading
from textflock._cli.record import RecordedCommand
from textflock._core.files.earlier import export_at
from textflock._domains.corpus import SIDES, Side
from textflock._domains.export.corpora import FORMATS
from textflock._domains.export.grouping_files import read_grouping
from textflock._domains.export.layout import options_of
from textflock._domains.export.writing import export_grouping, require_replaceable
from textflock._domains.grouping import group_domains
from textflock._domains.labels import Grouping
from textflock._domains.months.updating import update_grouping
from textflock._domains.tree import DomainTree
from textflock._render.deployment import ExportOutcome


@click.command("export", cls=RecordedCommand)
@options.paths("PATH...")
@option("--out DIR", PATH, "A new or empty folder, or an earlier export to replace.", required=True)
@domain_options.clusters("Group into K clusters as `domains` does, or 'auto'; or cut --tree at K.")
@domain_options.tolerance
@options.seed
@click.option("--side", type=click.Choice(SIDES), default="target", help="Which side -k groups by.")
@option("--tree FILE", FILE, "A saved tree.")
@domain_options.grouping
@domain_options.grouping_column
@domain_options.previous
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
    previous: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Export a grouping of domains, for an engine and for `textflock route`.

    Writes each cluster's joined text and ARPA model, the background model, and what routing needs.
    A cluster that is as it was in an earlier export, in --previous or --out, keeps its files.
    Options that you leave out are those of the export in --previous.
    """
    if previous and tree:
        raise click.UsageError("give either --previous or --tree")
    has_k = n_clusters is not None
    if (has_k or tree) if grouping else not (has_k or previous):
        raise click.UsageError("give -k, or --tree with -k, or --grouping, or --previous")
    if n_clusters == 0 or (tree and n_clusters == "auto"):
        raise click.UsageError("-k must be at least 1, and a number if it cuts --tree")
    k = n_clusters if isinstance(n_clusters, int) else None
    require_replaceable(out)
    if earlier := previous and export_at(previous):
        given |= _inherited(earlier)
    elif previous and grouping:
        raise click.UsageError(
            "beside --grouping, --previous must be an export, to keep files from"
        )
    reading = take_reading(given)
    domains = read_memories(paths, **reading)
    labels: Grouping
    shared = {name: given[name] for name in ("order", "tokenizer", "n_jobs")}
    shared |= {"random_state": seed, "tolerance": tolerance, "side": side}
    update = None
    if grouping is not None:
        domains, labels = read_grouping(grouping, domains, column=grouping_column)
    elif previous is not None:
        update = update_grouping(domains, previous, k, column=grouping_column, **shared)
        domains, labels = update.domains, update.labels
    elif tree is not None:
        saved = DomainTree.load(tree)
        labels = dict(zip(saved.names, saved.cut(cast(int, k)).tolist(), strict=True))
    else:
        labels = group_domains(domains, k, **shared)
    languages = {name: reading[name] for name in ("source_lang", "target_lang")}
    clusters = export_grouping(domains, labels, out, previous=earlier, **languages, **given)
    show(ExportOutcome(domains, clusters, update), as_json)


def _inherited(export: Path) -> dict[str, Any]:
    """Its settings, for the options that were not given."""
    source_of = click.get_current_context().get_parameter_source
    return {x: v for x, v in options_of(export).items() if source_of(x) is ParameterSource.DEFAULT}
