"""`textflock texts`: cluster short texts."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import options, topic_options
from textflock._cli.options import FILE, POSITIVE, option
from textflock._cli.reading import take_reading, text_reading
from textflock._cli.record import RecordedCommand
from textflock._texts.choices import METHOD_NAMES


@click.command("texts", cls=RecordedCommand)
@options.paths("FILE...")
@options.clusters(POSITIVE, "Number of clusters.  [default: chosen from the texts]")
@option("--max-clusters K", POSITIVE, "The most clusters to choose.  [default: 200]")
@option("--min-cluster-size N", POSITIVE, "The fewest texts in a cluster.")
@click.option("--method", type=click.Choice(METHOD_NAMES), default="swarm")
@topic_options.representation
@topic_options.embeddings
@options.language
@option("--stop-words FILE", FILE, "More words to ignore, one a line.")
@click.option(
    "--boilerplate",
    type=click.Choice(["drop", "keep"]),
    default="drop",
    help="Whether greetings, signatures and quoted replies are left out.",
)
@topic_options.splits
@topic_options.moves
@topic_options.names
@topic_options.drops
@topic_options.by
@topic_options.id_column
@topic_options.date_column
@topic_options.day_first
@options.seed
@topic_options.only_labels
@options.out
@options.json
@options.jobs
@text_reading
def command(
    paths: tuple[Path, ...],
    embeddings: str | None,
    stop_words: Path | None,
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
    """Find the topics of short texts: lines of a file, rows of a table, or files in a folder.

    Prints each topic's name, size, key words and typical texts. --out writes report.html,
    clusters.csv, labels.csv with every row in input order, and topics.model for `assign`.
    """
    # Here, so that --help needs none of them.
    from textflock._cli import topic_files
    from textflock._cli.output import deliver
    from textflock._cli.topic_columns import take_details
    from textflock._readers.decoding import read_lines
    from textflock._readers.texts import read_texts
    from textflock._render.topics import TextsOutcome
    from textflock._texts.fitting import cluster_texts

    topic_options.check_printing(only_labels, as_json)
    table = read_texts(paths, **take_reading(given))
    details, columns = take_details(given, table, paths[0], {})
    places = topic_files.positions_of(moves, len(table.texts))
    given_names = topic_files.read_names(names)
    topic_files.prepare_folder(out)
    clusters = cluster_texts(
        table.texts,
        embeddings=topic_files.array_or_model(embeddings),
        stop_words=None if stop_words is None else read_lines(stop_words),
        random_state=seed,
        **given,
    )
    clusters = clusters.correct(given_names, splits, moves=places, drops=drops)
    clusters = clusters.remember(columns, dates=details.dates)
    scores = None if table.labels is None else clusters.agreement(table.labels)
    deliver(TextsOutcome(table, clusters, details, scores, only_labels), out, as_json)
