"""Files of vectors in: NumPy's .npy, and Parquet."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.extras import require
from textflock._core.execution.threads import spans
from textflock._core.files.ledger import StrPath, as_input
from textflock._core.public import public
from textflock._readers.headers import Table
from textflock._readers.reporting import some

_PARQUET = (".parquet", ".pq", ".parq")
VECTOR_SUFFIXES = (".npy", *_PARQUET)
_SHARED_BYTES = 1 << 20  # of a file, from which on Arrow's threads pay


@public
@dataclass
class VectorTable:
    """What `read_vectors` found, in the order of the file.

    Attributes:
        vectors: A row of numbers for each item.
        columns: The other columns of single values, by name and as text.
    """

    vectors: NDArray[Any]
    columns: dict[str, list[str]]


@public
def read_vectors(path: StrPath, *, vector_column: str | None = None) -> VectorTable:
    """Reads a matrix from a .npy file, which is mapped, or from Parquet, with the `parquet` extra.

    Args:
        path: The file. For Parquet, it may be a folder of parts.
        vector_column: The Parquet column of the vectors. None takes the only column of lists of
            numbers, or without any the numbered columns, such as x0, x1 and so on.
    """
    path = Path(path)
    if path.suffix.lower() in _PARQUET or path.is_dir():
        table = _read_parquet(path, vector_column)
    elif path.suffix.lower() != ".npy":
        raise ValueError(f"{path} must be a .npy or .parquet file")
    elif vector_column is not None:
        raise ValueError(f"{path} has no named columns: leave out --vector-column (vector_column=)")
    else:
        table = VectorTable(read_array(path), {})
    if table.vectors.ndim != 2 or not table.vectors.size:
        raise ValueError(
            f"{path} must hold a row of numbers for each item, not shape {table.vectors.shape}"
        )
    for start, stop in spans(len(table.vectors), 8192):
        if not (cells := np.isfinite(table.vectors[start:stop])).all():
            finite = cells.all(axis=1)
            raise ValueError(
                f"row {start + finite.argmin() + 1:,} of {path} has a missing or infinite number"
            )
    return table


def read_array(path: StrPath) -> NDArray[Any]:
    try:
        array = np.lib.format.open_memmap(as_input(path), mode="r")
        if array.dtype.kind in "biuf":
            return np.asarray(array)
    except (ValueError, EOFError):
        pass
    raise ValueError(f"{path} is not a NumPy array of numbers, or is damaged")


def _read_parquet(path: Path, column: str | None) -> VectorTable:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    size = path.stat().st_size  # whose error names the cause
    try:
        if as_input(path).is_dir():
            table = parquet.read_table(path)
        else:  # which spares the import of pyarrow.dataset, and of pandas
            with parquet.ParquetFile(path) as file:
                table = file.read(use_threads=size > _SHARED_BYTES)
    except (arrow.ArrowException, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from error
    cells = {name: _plain(table[at]) for at, name in enumerate(table.column_names)}
    if len(cells) < table.num_columns:
        repeated = [name for name in cells if table.column_names.count(name) > 1]
        raise ValueError(f"{path} has several columns named {some(repeated)}: rename them")
    kinds, is_float = {name: own.type for name, own in cells.items()}, arrow.types.is_floating

    def is_number(kind: Any) -> bool:
        return bool(is_float(kind) or arrow.types.is_integer(kind))

    nested = [name for name, kind in kinds.items() if arrow.types.is_nested(kind)]
    lists = [name for name in nested if is_number(getattr(kinds[name], "value_type", kinds[name]))]
    if column is not None:
        column = Table(path, kinds, ()).column("vector", column)
        if column not in lists:
            raise ValueError(f"the column {column!r} of {path} does not hold lists of numbers")
    # Lists of whole numbers beside them are more likely tokens than vectors.
    lists = [name for name in lists if is_float(kinds[name].value_type)] or lists
    if column is None and len(lists) > 1:
        raise ValueError(
            f"{path} has vectors in {some(lists)}: give --vector-column (vector_column=)"
        )
    if used := [column] if column else lists:
        vectors = _stack(path, cells[used[0]])
    else:
        used = _numbered(path, [name for name, kind in kinds.items() if is_number(kind)])
        vectors = np.column_stack([cells[name].to_numpy() for name in used])
    others = _range_index(table.schema.pandas_metadata or {}, len(vectors))
    unshown = {*used, *nested, *(name for name in cells if "binary" in str(kinds[name]))}
    for name in (name for name in cells if name not in unshown):
        shown = "index" if name == "__index_level_0__" and "index" not in cells else name
        others[shown] = values = cells[name].to_pylist()
        if cells[name].null_count or kinds[name] not in (arrow.string(), arrow.large_string()):
            others[shown] = ["" if cell is None else str(cell) for cell in values]
    return VectorTable(vectors, others)


def _plain(cells: Any) -> Any:
    """Arrow stores tensors as lists."""
    storage = getattr(cells.type, "storage_type", None)
    return cells if storage is None or not storage.num_fields else cells.cast(storage)


def _numbered(path: Path, names: list[str]) -> list[str]:
    """The one family of names that differ only by a number at the end, in order of that number."""
    families = defaultdict(list)
    for name in names:
        if parts := re.fullmatch(r"(.*?)(\d+)", name):
            families[parts[1].casefold()].append((int(parts[2]), name))
    found = [[name for _, name in sorted(own)] for own in families.values() if len(own) > 1]
    if len(found) != 1:
        has = f"several sets of numbered columns, from {some([x[0] for x in found])}"
        raise ValueError(
            f"{path} has {has if found else 'no vectors'}: it needs a column of lists of numbers, "
            "or one set of numbered columns such as x0, x1, x2"
        )
    return found[0]


def _range_index(notes: dict[str, Any], n: int) -> dict[str, list[str]]:
    """pandas writes an index of evenly spaced ids in its notes alone."""
    for index in notes.get("index_columns", ()):
        if isinstance(index, dict) and index.get("kind") == "range":
            ids = range(index["start"], index["stop"], index["step"])
            if len(ids) == n and (index["name"] or ids != range(n)):
                return {str(index["name"] or "index"): list(map(str, ids))}
    return {}


def _stack(path: Path, cells: Any) -> NDArray[Any]:
    compute = require("pyarrow.compute", "parquet")
    lengths = compute.list_value_length(cells).fill_null(0).to_numpy()
    width = int(lengths.max(initial=0))
    if (lengths != width).any():
        odd = int(np.argmax(lengths != (usual := int(np.median(lengths)))))
        raise ValueError(f"row {odd + 1:,} of {path} has {lengths[odd]} numbers, not {usual}")
    return np.asarray(compute.list_flatten(cells).to_numpy()).reshape(len(lengths), width)
