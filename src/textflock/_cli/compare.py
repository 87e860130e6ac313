"""`textflock compare`: the swarm paper's experiment."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import options, text_options
from textflock._cli.compare_output import CompareOutcome
from textflock._cli.output import deliver, prepare
from textflock._cli.reading import text_options as reading_options
from textflock._cli.record import RecordedCommand
from textflock._output.escaping import printable
from textflock._readers import read_texts
from textflock._texts.comparison import compare
from textflock._texts.methods import METHODS
from textflock._texts.vectorizer import Representation
from textflock._validation.arguments import one_of


@click.command("compare", cls=RecordedCommand)
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="CORPUS..."
)
@click.option(
    "--methods",
    "--method",
    multiple=True,
    metavar="A,B",
    help=f"Any of {', '.join(METHODS)}.  [default: all]",
)
@click.option(
    "--runs",
    type=click.IntRange(min=1),
    default=50,
    show_default=True,
    metavar="N",
    help="Runs of each method on each corpus, with seeds from --seed up.",
)
@text_options.representation
@click.option("--embeddings", metavar="MODEL", help="Name or folder of a sentence-embedding model.")
@options.language
@options.seed
@options.out
@options.json
@options.jobs
@options.scheduler
@reading_options
def command(
    paths: tuple[Path, ...],
    methods: tuple[str, ...],
    runs: int,
    representation: Representation | None,
    embeddings: str | None,
    language: str | None,
    seed: int,
    out: Path | None,
    as_json: bool,
    n_jobs: int | None,
    scheduler: str | None,
    **reading: Any,
) -> None:
    """Compare methods on labelled corpora, each a table or a folder of class folders.

    Prints the least, mean and greatest F-measure, with mean accuracy, NMI and time. --out writes
    report.html, summary.csv, runs.csv and figures. --representation gives all methods the same.
    """
    asked = [name.strip() for name in ",".join(methods or METHODS).split(",")]
    chosen = [one_of("method", name, METHODS) for name in asked]
    tables = {
        name: read_texts(path, need_labels=True, **reading) for name, path in _named(paths).items()
    }
    prepare(out)
    comparison = compare(
        {name: (table.texts, table.labels or []) for name, table in tables.items()},
        chosen,
        range(seed, seed + runs),
        representation=representation,
        language=language,
        embeddings=embeddings,
        n_jobs=n_jobs,
        client=scheduler,
    )
    if not comparison.runs:
        raise ValueError("every run failed")
    deliver(CompareOutcome(comparison, tables, language), out, as_json)


def _named(paths: tuple[Path, ...]) -> dict[str, Path]:
    """By the files' names without suffixes, or by whole paths where those would clash."""
    short = {path: path.resolve().name.partition(".")[0] for path in paths}
    names = list(short.values())
    return {
        printable(name if name and names.count(name) == 1 else str(path)): path
        for path, name in short.items()
    }
