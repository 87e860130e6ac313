"""`textflock assign`: label new texts with a saved model, and perhaps update it."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import options, topic_options
from textflock._cli.options import POSITIVE, option
from textflock._cli.output import deliver
from textflock._cli.reading import text_reading
from textflock._cli.record import RecordedCommand
from textflock._readers.texts import read_texts
from textflock._render.assignment import AssignOutcome
from textflock._texts.result import TextClusters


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
@topic_options.embeddings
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
    reject: float | None,
    update: bool,
    count_again: bool,
    splits: tuple[int, ...],
    names: Path | None,
    embeddings: str | None,
    date_column: str | None,
    day_first: bool | None,
    only_labels: bool,
    out: Path | None,
    as_json: bool,
    n_jobs: int | None,
    **reading: Any,
) -> None:
    """Give each text in FILE a topic of MODEL, which is a topics.model or its folder.

    --out writes report.html, clusters.csv, and labels.csv with every row in input order. If
    --update, --split, --names or -k changed the model, the new topics.model goes there too.
    """
    topic_options.check_printing(only_labels, as_json)
    if update and out is None:
        raise click.UsageError("--update needs --out, a folder for the new model")
    if update and reject is not None:
        raise click.UsageError("--update gives every text a topic, so it takes no --reject")
    saved = TextClusters.load(
        model / topic_options.MODEL if model.is_dir() else model, n_jobs=n_jobs
    )
    table = read_texts(paths, **reading)
    periods = topic_options.periods_of(table, paths[0], date_column, day_first)
    given_names = topic_options.read_names(names)
    topic_options.prepare_folder(out)
    topics = saved if n_clusters is None else saved.at(n_clusters)
    topics = topic_options.corrected(topics, splits, given_names)
    source = topic_options.array_or_model(embeddings) if embeddings else saved.vectorizer.embeddings
    if source is None and saved.vectorizer._embedding_width and not saved.vectorizer._record:
        raise ValueError("this model was fitted on embeddings of your own: give --embeddings too")
    n_known, n_old = topics.n_clusters, len(topics.labels)
    if update:
        rows = saved._needed("updates").learned.repeated_rows(table.texts)
        if rows and not count_again:
            raise ValueError(
                f"the model has already learned from rows {rows.start + 1:,} to {rows.stop:,}, "
                "which would count twice: give --update only the new texts, or --count-again "
                "if these really came again"
            )
        topics = topics.update(table.texts, source)
        labels, confidences = topics.labels[n_old:], topics._own_confidences(n_old)
    else:
        labels, confidences = topics._assign(table.texts, source, reject)
    outcome = AssignOutcome(
        table, topics, labels, confidences, periods, n_known, topics is not saved, only_labels
    )
    deliver(outcome, out, as_json)
