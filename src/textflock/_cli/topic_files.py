"""The files that `texts`, `vectors` and `assign` read besides their texts, and their folder."""

from pathlib import Path
from typing import Any, cast

import click

from textflock._cli.output import prepare
from textflock._core.files.ledger import refuse_if_input
from textflock._core.files.spreadsheets import unguarded
from textflock._readers.headers import Table
from textflock._readers.texts import TextTable, read_texts
from textflock._readers.vectors import read_array, read_vectors
from textflock._render.report.texts import numbered_rows
from textflock._render.topics import MODEL


def prepare_folder(out: Path | None) -> None:
    """Refuses, before any work, a folder from which the model or the names were read."""
    if out is not None:
        for earlier in filter(Path.is_file, [out / MODEL, out / "clusters.csv"]):
            refuse_if_input(earlier)
    prepare(out)


def array_or_model(embeddings: str | None) -> Any:
    if embeddings is None or not embeddings.lower().endswith(".npy"):
        return embeddings
    return read_array(embeddings)


def read_shown_vectors(path: Path, column: str | None, shown: str | None) -> tuple[Any, TextTable]:
    """With what stands for each row in the results: the column `shown`, or its number."""
    out = click.get_current_context().params["out"]
    if out is not None and out.resolve().is_relative_to(path.resolve()):
        raise ValueError(f"the results would spoil the input {path}: choose another --out")
    table = read_vectors(path, vector_column=column)
    if shown is None:
        return table.vectors, numbered_rows(len(table.vectors), table.columns)
    if not table.columns:
        raise ValueError(f"{path} has only vectors: leave out --text-column")
    if shown.isdecimal() and shown not in table.columns:
        raise ValueError("--text-column takes a Parquet column's name, not its number")
    name = cast(str, Table(path, table.columns, ()).column("text", shown))
    return table.vectors, TextTable(table.columns.pop(name), None, table.columns, (name,))


def positions_of(moves: tuple[tuple[int, int], ...], n_rows: int) -> dict[int, int]:
    """--move counts rows from 1."""
    found: dict[int, int] = {}
    for row, topic in moves:
        if row > n_rows:
            raise ValueError(f"--move names row {row:,}, but there are {n_rows:,}")
        if found.setdefault(row - 1, topic) != topic:
            raise ValueError(f"--move gives row {row:,} two topics")
    return found


def read_names(path: Path | None) -> dict[int, str]:
    """Each listed topic's name. A row without one changes nothing."""
    if path is None:
        return {}
    try:
        table = read_texts(path, text_column="name")
        column = Table(path, table.columns, ()).column(
            "cluster", None, ["cluster"], ["id", "topic"]
        )
    except ValueError as error:
        raise ValueError(f"--names needs a table with cluster and name columns: {error}") from error
    if column is None:
        raise ValueError(f"--names needs a table with a cluster column, and {path} has none")
    found: dict[int, str] = {}
    for written, spaced in zip(table.columns[column], table.texts, strict=True):
        cell, name = written.strip().removesuffix(".0"), " ".join(spaced.split())
        # Our own tables guard names that a spreadsheet would take for formulas.
        name = unguarded(name)
        if name and not (cell.isdecimal() and len(cell) < 10):
            raise ValueError(f"{path}: the cluster of {name!r} must be an id, not {cell!r}")
        if name and found.setdefault(int(cell), name) != name:
            raise ValueError(f"{path} gives cluster {cell} two names")
    return found
