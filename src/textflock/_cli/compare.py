"""`textflock compare`: the swarm paper's experiment."""

from pathlib import Path
from typing import Any

import click

from textflock._cli import options, topic_options
from textflock._cli.options import POSITIVE, option
from textflock._cli.reading import take_reading, text_reading
from textflock._cli.record import RecordedCommand
from textflock._core.files.escaping import printable
from textflock._texts.choices import METHOD_NAMES


@click.command("compare", cls=RecordedCommand)
@options.paths("CORPUS...")
@option(
    "--methods --method A,B",
    str,
    f"Any of {', '.join(METHOD_NAMES)}.  [default: all]",
    multiple=True,
)
@option(
    "--runs N",
    POSITIVE,
    "Runs of each method on each corpus, with seeds from --seed up.",
    default=50,
)
@topic_options.representation
@option("--embeddings MODEL", str, "Name or folder of a sentence-embedding model.")
@options.language
@options.seed
@options.out
@options.json
@options.jobs
@options.scheduler
@text_reading
def command(
    paths: tuple[Path, ...],
    methods: tuple[str, ...],
    seed: int,
    out: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Compare methods on labelled corpora, each a table or a folder of class folders.

    Prints the least, mean and greatest F-measure, with mean accuracy, NMI and time. --out writes
    report.html, summary.csv, runs.csv and figures. --representation gives all methods the same.
    """
    # Here, so that --help needs none of them.
    from textflock._cli.output import deliver, prepare
    from textflock._readers.texts import read_texts
    from textflock._render.comparison import CompareOutcome
    from textflock._texts.comparison import compare_methods

    asked = [name.strip() for name in ",".join(methods or METHOD_NAMES).split(",")]
    reading = take_reading(given)
    tables = {
        name: read_texts(path, need_labels=True, **reading)
        for name, path in _name_corpora(paths).items()
    }
    prepare(out)
    comparison = compare_methods(tables, asked, random_state=seed, **given)
    deliver(CompareOutcome(comparison, tables), out, as_json)


def _name_corpora(paths: tuple[Path, ...]) -> dict[str, Path]:
    """By the files' names without suffixes, or by whole paths where those would clash."""
    from textflock._core.tokens.contacts import mask_texts

    files = [path.resolve().name for path in paths]
    short = {  # part of an address would escape the report's mask
        path: file.partition(".")[0] if masked == file else file
        for path, file, masked in zip(paths, files, mask_texts(files), strict=True)
    }
    names = list(short.values())
    return {
        printable(name if name and names.count(name) == 1 else str(path)): path
        for path, name in short.items()
    }
