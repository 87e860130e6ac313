"""`textflock texts`: cluster short texts."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from textflock._cli import options, text_options
from textflock._cli.options import POSITIVE, option
from textflock._cli.output import deliver, prepare
from textflock._cli.reading import take_reading, text_reading
from textflock._cli.record import RecordedCommand
from textflock._cli.texts_output import TextsOutcome
from textflock._output.ledger import as_input
from textflock._readers.texts import read_texts
from textflock._texts.clustering import cluster_texts
from textflock._texts.comparison import agreement
from textflock._texts.methods import METHODS


@click.command("texts", cls=RecordedCommand)
@options.paths("FILE...")
@options.clusters(POSITIVE, "Number of clusters.  [default: chosen from the texts]")
@click.option("--method", type=click.Choice(list(METHODS)), default="swarm")
@text_options.representation
@option(
    "--embeddings MODEL",
    str,
    "Name or folder of a sentence-embedding model, or a .npy file with a row for each text.",
)
@options.language
@options.seed
@click.option(
    "--labels", "only_labels", is_flag=True, help="Print each row's cluster, not the summary."
)
@options.out
@options.json
@options.jobs
@text_reading
def command(
    paths: tuple[Path, ...],
    embeddings: str | None,
    seed: int,
    only_labels: bool,
    out: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Cluster short texts: lines of a file, rows of a table, or files in a folder.

    Prints each cluster's size, key words and most typical texts. --out writes report.html,
    clusters.csv, and labels.csv with every row in input order.
    """
    if only_labels and as_json:
        raise click.UsageError("give either --labels or --json")
    table = read_texts(paths, **take_reading(given))
    prepare(out)
    vectors = _array_or_model(embeddings)
    clusters = cluster_texts(table.texts, embeddings=vectors, random_state=seed, **given)
    scores = None if table.labels is None else agreement(table.labels, clusters.labels)
    deliver(TextsOutcome(table, clusters, scores, only_labels), out, as_json)


def _array_or_model(embeddings: str | None) -> Any:
    if embeddings is None or not embeddings.lower().endswith(".npy"):
        return embeddings
    try:
        return np.load(as_input(embeddings), mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise ValueError(f"{embeddings} is not a NumPy array of numbers, or is damaged") from error
