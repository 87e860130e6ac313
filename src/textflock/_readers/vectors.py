"""Files of vectors in: NumPy's .npy, and Parquet."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.extras import require
from textflock._core.files.ledger import StrPath, as_input
from textflock._core.public import public
from textflock._readers.headers import Table
from textflock._readers.reporting import some

_PARQUET = (".parquet", ".pq", ".parq")
VECTOR_SUFFIXES = (".npy", *_PARQUET)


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
            numbers, or without any all the columns of floats.
    """
    path = Path(path)
    if path.suffix.lower() in _PARQUET:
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
    path.stat()  # whose error names the cause
    try:
        table = parquet.read_table(as_input(path))
    except (arrow.ArrowException, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from error
    kinds, is_float = {field.name: field.type for field in table.schema}, arrow.types.is_floating
    lists = [
        name
        for name, kind in kinds.items()
        if arrow.types.is_nested(kind)
        and (is_float(item := getattr(kind, "value_type", kind)) or arrow.types.is_integer(item))
    ]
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
        vectors = _stack(path, table[used[0]])
    elif len(used := [name for name, kind in kinds.items() if is_float(kind)]) > 1:
        vectors = np.column_stack([table[name].to_numpy() for name in used])
    else:
        raise ValueError(f"{path} has no column of vectors, only {some(list(kinds))}")
    others = {
        name: ["" if cell is None else str(cell) for cell in table[name].to_pylist()]
        for name, kind in kinds.items()
        if name not in used and not arrow.types.is_nested(kind) and "binary" not in str(kind)
    }
    return VectorTable(vectors, others)


def _stack(path: Path, cells: Any) -> NDArray[Any]:
    compute = require("pyarrow.compute", "parquet")
    lengths = compute.list_value_length(cells).fill_null(0).to_numpy()
    width = int(np.median(lengths)) if len(lengths) else 0
    if (odd := np.flatnonzero(lengths != width)).size:
        raise ValueError(f"row {odd[0] + 1:,} of {path} has {lengths[odd[0]]} numbers, not {width}")
    return np.asarray(compute.list_flatten(cells).to_numpy()).reshape(len(lengths), width)
