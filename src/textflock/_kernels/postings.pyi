from typing import Any

from numpy.typing import NDArray

from textflock._kernels.arrays import Bytes, Floats, Int32s, Int64s

def invert(
    vectors: list[tuple[Int32s, NDArray[Any]]], n_columns: int
) -> tuple[Int64s, Int64s, Int32s, NDArray[Any]]: ...
def accumulate(
    start: Int64s,
    stop: Int64s,
    row_at: Int32s,
    value_at: Floats,
    columns: Int32s,
    given: Floats,
    out: Floats,
) -> None: ...
def accumulate_pooled(
    start: Int64s,
    stop: Int64s,
    key_at: Int32s,
    count_at: Int32s,
    columns: Int32s,
    given: Int32s,
    out: Floats,
    bonus: float,
) -> None: ...
def pooling_losses(most: Floats, kinds: Int64s, sums: Floats, rows: Int64s) -> Floats: ...
def replace_pair(
    start: Int64s,
    stop: Int64s,
    row_at: Int32s,
    value_at: NDArray[Any],
    n_stale: Int32s,
    live: Bytes,
    i: int,
    j: int,
    columns: Int32s,
    values: NDArray[Any],
) -> None: ...
def add_bags(
    columns_a: Int32s, counts_a: NDArray[Any], columns_b: Int32s, counts_b: NDArray[Any]
) -> tuple[Int32s, NDArray[Any], Int64s]: ...
