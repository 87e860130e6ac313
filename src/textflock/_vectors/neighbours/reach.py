"""How far queries must reach, for a sample of them to meet enough of their true neighbours."""

from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._kernels import cell_scan
from textflock._kernels.arrays import Floats, Int64s, Singles, evenly
from textflock._vectors.neighbours.cell_screen import CellScreen

_COSTED = 256


class Trial:
    """Of some true pairs of slots, on a screen whose reaches are the queries' units."""

    def __init__(self, screen: CellScreen, pairs: Int64s) -> None:
        places = np.empty(screen.slots.max() + 1, np.int64)
        places[screen.slots] = np.arange(len(screen.slots))
        owners, others = places[pairs].T
        self._needs = needs = _needs(screen, owners, others)
        back = (others < screen.n_queries) & screen.points.among
        needs[back] = np.minimum(needs[back], _needs(screen, others[back], owners[back]))
        _, self._owners, self._counts = np.unique(owners, return_inverse=True, return_counts=True)

    def recall(self, reach: float) -> float:
        return float(np.mean(self._needs <= reach))

    def least_reach(self, wanted: float, n_errors: float = 2) -> float:
        """That at which the sample is so many standard errors above the recall that is wanted.

        It holds for the share of all pairs and for the mean of each query's own share, so that
        neither crowds nor lone rows are passed over.
        """

        def is_enough(reach: float) -> bool:
            found, counts = np.bincount(self._owners, self._needs <= reach), self._counts
            by_queries = _surely(found / counts, np.ones(len(found)), n_errors)
            return min(_surely(found, counts, n_errors), by_queries) >= wanted

        steps: list[float] = np.unique(self._needs).tolist()
        return steps[bisect_left(steps, True, key=is_enough)]


def share_met(screen: CellScreen, reach: float) -> float:
    """About how much of the targets a query would meet."""
    needs, shares = _visits(screen)
    return float(shares[needs <= reach].sum())


def reach_for(screen: CellScreen, share: float) -> float:
    """Undoes `share_met`."""
    needs, shares = _visits(screen)
    order = np.argsort(needs, kind="stable")
    return float(needs[order[np.searchsorted(np.cumsum(shares[order])[:-1], share)]])


def _visits(screen: CellScreen) -> tuple[Singles, Floats]:
    """Those of some queries to every cell: the reach that each needs, and its share of pairs."""
    sizes = np.diff(screen.starts)[0 if screen.points.among else 1 :].sum(axis=0)
    sample = evenly(np.arange(screen.n_queries), _COSTED)
    cells = np.arange(len(sizes)).repeat(len(sample))
    needs = _to_cells(screen, np.tile(sample, len(sizes)), cells)
    return needs, sizes[cells] / (sizes.sum() * len(sample))


def _surely(found: NDArray[Any], counts: NDArray[Any], n_errors: float) -> float:
    """A low estimate of the whole's share. A query's misses go together, so they count as one."""
    share = found.sum() / counts.sum()
    error = np.sqrt(np.square(found - share * counts).sum()) / counts.sum()
    return float(share - n_errors * error)


def _needs(screen: CellScreen, queries: Int64s, others: Int64s) -> Singles:
    starts = screen.starts.ravel()
    cells = (np.searchsorted(starts, others, "right") - 1) % screen.starts.shape[1]
    return _to_cells(screen, queries, cells)


def _to_cells(screen: CellScreen, queries: Int64s, cells: Int64s) -> Singles:
    """The reach at which each of these queries meets that cell."""
    gaps = np.empty(len(queries), np.float32)
    cell_scan.pair_bounds(
        screen.router, np.ascontiguousarray(queries), screen.n_queries + cells, gaps
    )
    is_met = (gaps <= 0) | (screen.homes[queries] == cells)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.where(is_met, 0, gaps / screen.reaches[queries])
