"""`textflock vectors`: cluster embeddings that come without their texts."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import options, topic_options
from textflock._cli.options import POSITIVE, option
from textflock._cli.record import RecordedCommand


@click.command("vectors", cls=RecordedCommand)
@click.argument("path", metavar="FILE", type=click.Path(exists=True, path_type=Path))
@options.clusters(POSITIVE, "Number of clusters.  [default: chosen from the vectors]")
@option("--max-clusters K", POSITIVE, "The most clusters to choose.  [default: 200]")
@option("--min-cluster-size N", POSITIVE, "The fewest rows in a cluster.")
@click.option(
    "--exact/--approximate",
    default=True,
    help="--approximate saves memory and time on millions of rows.",
)
@topic_options.vector_column
@option("--text-column NAME", str, "Column of a Parquet file that is shown for each row.")
@topic_options.splits
@topic_options.moves
@topic_options.names
@topic_options.drops
@options.seed
@topic_options.only_labels
@options.out
@options.json
@options.jobs
def command(
    path: Path,
    vector_column: str | None,
    text_column: str | None,
    splits: tuple[int, ...],
    names: Path | None,
    moves: tuple[tuple[int, int], ...],
    drops: tuple[int, ...],
    seed: int,
    only_labels: bool,
    out: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Cluster the embeddings in a .npy or Parquet file, by their angles.

    Prints each cluster's size and typical rows, and the rows that fit worst. --out writes
    report.html, clusters.csv, labels.csv with every row in input order, and topics.model for
    `assign`.
    """
    # Here, so that --help needs none of them.
    from textflock._cli import topic_files
    from textflock._cli.output import deliver
    from textflock._render.report.details import Details
    from textflock._render.vectors import VectorsOutcome
    from textflock._texts.fitting import cluster_vectors

    topic_options.check_printing(only_labels, as_json)
    vectors, table = topic_files.read_shown_vectors(path, vector_column, text_column)
    places = topic_files.positions_of(moves, len(vectors))
    given_names = topic_files.read_names(names)
    topic_files.prepare_folder(out)
    clusters = cluster_vectors(vectors, random_state=seed, **given)
    clusters = clusters.correct(given_names, splits, moves=places, drops=drops)
    deliver(VectorsOutcome(table, clusters, Details(), None, only_labels, vectors), out, as_json)
