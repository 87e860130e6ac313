"""Options that `texts`, `vectors`, `assign` and `compare` share."""

import click

from textflock._cli.options import FILE, NOT_NEGATIVE, POSITIVE, option
from textflock._texts.choices import REPRESENTATIONS

representation = click.option(
    "--representation",
    type=click.Choice(REPRESENTATIONS),
    help="How texts become vectors.  [default: latent for the swarm, tfidf for the others]",
)
embeddings = option(
    "--embeddings MODEL",
    str,
    "Name or folder of a sentence-embedding model, or a .npy file with a row for each text.",
)
names = option(
    "--names FILE",
    FILE,
    "A table with cluster and name columns, such as clusters.csv. Equal names merge their topics.",
)
splits = option(
    "--split ID",
    NOT_NEGATIVE,
    "Split this topic in two, before --names. May be repeated.",
    "splits",
    multiple=True,
)
moves = click.option(
    "--move",
    "moves",
    type=(POSITIVE, NOT_NEGATIVE),
    metavar="ROW ID",
    multiple=True,
    help="Put the text in this row of labels.csv into this topic. May be repeated.",
)
drops = option(
    "--drop ID",
    NOT_NEGATIVE,
    "Drop this topic: its texts get -1, as will new ones like them. May be repeated.",
    "drops",
    multiple=True,
)
id_column = option(
    "--id-column NAME", str, "Column of ids, which the report shows.  [default: inferred]"
)
by = option(
    "--by COLUMN", str, "Break the topics down by this column. May be repeated.", multiple=True
)
vector_column = option(
    "--vector-column NAME",
    str,
    "Column of a Parquet file that holds the vectors.  [default: inferred]",
)
date_column = option("--date-column NAME", str, "Column of dates, to show topics over time.")
day_first = click.option(
    "--day-first/--month-first",
    default=None,
    help="Whether 03/04/2026 is in April or in March.  [default: inferred]",
)
only_labels = click.option(
    "--labels", "only_labels", is_flag=True, help="Print each row's cluster, not the summary."
)


def check_printing(only_labels: bool, as_json: bool) -> None:
    if only_labels and as_json:
        raise click.UsageError("give either --labels or --json")
