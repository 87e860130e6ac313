"""Which rows to keep, so that no two of them are close and each other row is close to one."""

import numpy as np

from textflock._kernels import list_filling
from textflock._kernels.arrays import Int64s
from textflock._vectors.neighbours.lists import TooManyPairsError
from textflock._vectors.neighbours.search import Search

_PAIRS_A_ROW, _FEW_PAIRS = 16, 1 << 16


def standing_rows(search: Search, radius: float) -> Int64s:
    standing = np.arange(search.n)
    _settle(search, radius, np.flatnonzero(search.firsts == standing), standing)
    return standing[search.firsts]


def _settle(search: Search, radius: float, rows: Int64s, standing: Int64s) -> None:
    """For `rows` that no earlier kept row stands for.

    A crowd of near copies has too many pairs to list. Once the first rows are settled, though, a
    few of them stand for most of the crowd.
    """
    while len(rows) > 1:
        try:
            pairs = search.within(radius, rows, rows, _FEW_PAIRS + _PAIRS_A_ROW * len(rows))
        except TooManyPairsError:
            first, rows = np.split(rows, [len(rows) // 4])
            _settle(search, radius, first, standing)
            pairs = search.within(radius, rows, first[standing[first] == first])
            list_filling.stand_in(pairs.starts, pairs.indices, standing)
            rows = rows[standing[rows] == rows]
        else:
            list_filling.stand_in(pairs.starts, pairs.indices, standing)
            return
