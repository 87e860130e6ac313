"""`textflock assign`: label new texts with a saved model, and perhaps update it."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import options, topic_options
from textflock._cli.options import POSITIVE, option
from textflock._cli.reading import take_reading, text_reading
from textflock._cli.record import RecordedCommand


@click.command("assign", cls=RecordedCommand)
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@options.paths("FILE...")
@options.clusters(POSITIVE, "Use the model's level of K topics.  [default: as it was saved]")
@option(
    "--reject SHARE",
    click.FloatRange(0, 1),
    "With 0.05, give -1 to texts that fit worse than 95% of the model's own.",
)
@click.option(
    "--update", is_flag=True, help="Add the texts to the model, in which new topics may appear."
)
@click.option(
    "--count-again",
    is_flag=True,
    help="Let --update take rows that the model has seen in that order.",
)
@topic_options.splits
@topic_options.names
@topic_options.drops
@topic_options.by
@topic_options.id_column
@topic_options.embeddings
@topic_options.vector_column
@topic_options.date_column
@topic_options.day_first
@topic_options.only_labels
@options.out
@options.json
@options.jobs
@text_reading
def command(
    model: Path,
    paths: tuple[Path, ...],
    n_clusters: int | None,
    splits: tuple[int, ...],
    names: Path | None,
    embeddings: str | None,
    vector_column: str | None,
    drops: tuple[int, ...],
    only_labels: bool,
    out: Path | None,
    as_json: bool,
    n_jobs: int | None,
    **given: Any,
) -> None:
    """Give each text in FILE a topic of MODEL, which is a topics.model or its folder.

    For a model that `vectors` made, FILE is a .npy or Parquet file of vectors.
    The model remembers which columns hold the texts, dates, ids and groups. --out writes
    report.html, clusters.csv, trend.csv, and labels.csv with every row in input order. If
    --update, -k or a correction changed the model, the new topics.model goes there too.
    """
    # Here, so that --help needs none of them.
    from textflock._cli import topic_files
    from textflock._cli.output import deliver
    from textflock._cli.topic_columns import take_details
    from textflock._readers.texts import read_texts
    from textflock._readers.vectors import VECTOR_SUFFIXES
    from textflock._render.assignment import AssignOutcome
    from textflock._render.topics import MODEL
    from textflock._texts.result import TextClusters

    topic_options.check_printing(only_labels, as_json)
    if given["update"] and out is None:
        raise click.UsageError("--update needs --out, a folder for the new model")
    saved = TextClusters.load(model / MODEL if model.is_dir() else model, n_jobs=n_jobs)
    reading, vectors = take_reading(given), None
    if saved.has_words:
        if paths[0].suffix.lower() in VECTOR_SUFFIXES or vector_column:
            raise ValueError(f"{model} was fitted with words, so FILE must hold texts")
        table = read_texts(paths, likely_columns=saved.columns.get("text", ()), **reading)
    else:
        shown = reading.pop("text_column")
        if embeddings or paths[1:] or isinstance(shown, tuple) or any(reading.values()):
            raise click.UsageError(
                "a model of vectors takes one FILE and at most one --text-column, and neither "
                "--embeddings nor the other options for reading texts"
            )
        vectors, table = topic_files.read_shown_vectors(paths[0], vector_column, shown)
    details, columns = take_details(given, table, paths[0], saved.columns)
    given_names = topic_files.read_names(names)
    topic_files.prepare_folder(out)
    topics = saved if n_clusters is None else saved.at(n_clusters)
    embedded = topic_files.array_or_model(embeddings or None) if vectors is None else vectors
    topics = topics.correct(given_names, splits, drops=drops)
    changed = topics is not saved or given["update"]
    topics = topics.remember(columns)
    batch = topics.assign(table.texts, embeddings=embedded, dates=details.dates, **given)
    deliver(AssignOutcome(table, batch, details, changed, only_labels, vectors), out, as_json)
