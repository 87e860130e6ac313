"""Stand-ins for fastcluster. It breaks ties in its own way, so it keeps trees with any."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._accelerate.arguments import SMALL, plain_numbers, require_scipys
from textflock._accelerate.passing import pass_on_if
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage.engines import FEWEST_SEARCHED, make_tree
from textflock._vectors.linkage.matrix import checked_job
from textflock._vectors.linkage.merging import EUCLIDEAN_METHODS
from textflock._vectors.linkage.ties import CLOSENESS
from textflock._vectors.linkage.vector import linkage_vector
from textflock._vectors.pairwise.condensed import BOOLEAN_METRICS, condensed_distances
from textflock._vectors.pairwise.copies import DistinctRows
from textflock._vectors.pairwise.points import PLAIN_METRICS
from textflock._vectors.pairwise.reductions import VECTOR_METRICS

_FEWEST_POINTS, _SAMPLE = 300, 48
_TIES = "merges tie, and fastcluster has an order of its own for those"


def _linkage(
    X: Any, method: Any = "single", metric: Any = "euclidean", preserve_input: Any = True
) -> Floats:
    """The input is preserved anyway, since the original may yet need it."""
    array = _check(X, metric)
    return _without_ties(make_tree(checked_job(array, method, metric, None, quiet=True)))


def _linkage_vector(
    X: Any, method: Any = "single", metric: Any = "euclidean", extraarg: Any = None
) -> Floats:
    array = _check(X, metric)
    metrics: tuple[str, ...] = ("euclidean",) if method in EUCLIDEAN_METHODS else ()
    if method == "single":
        metrics = (*PLAIN_METRICS, "cosine", "correlation", "canberra", "braycurtis")
    pass_on_if(metric not in metrics or extraarg is not None, "textflock is no quicker there")
    return _without_ties(linkage_vector(array, method, metric))


def _check(X: Any, metric: Any) -> NDArray[Any]:
    array = plain_numbers(X)
    fewest = _FEWEST_POINTS**2 // 2 if array.ndim == 1 else _FEWEST_POINTS
    pass_on_if(not array.ndim or len(array) < fewest, SMALL)
    if array.ndim != 1:
        require_scipys(metric)
        pass_on_if(metric in (*BOOLEAN_METRICS, "hamming"), _TIES)
        if array.ndim == 2 and len(array) < FEWEST_SEARCHED:  # better known before the work
            pass_on_if(len(DistinctRows.of(array, 1).numbers) < len(array) - 1, _TIES)
    pass_on_if(_has_many_ties(array, metric), _TIES)
    return array


def _has_many_ties(array: NDArray[Any], metric: Any) -> bool:
    """Among a sample of the distances, as those of rounded numbers have."""
    if array.ndim == 1:
        sample = array[:: len(array) // _SAMPLE**2 * 2 | 1]
    elif array.ndim == 2 and metric in VECTOR_METRICS + PLAIN_METRICS:
        rows = DistinctRows.of(array[:: 1 + len(array) // _SAMPLE], 1).as_doubles()
        sample = condensed_distances(rows, metric, float, 1).values
    else:
        return False
    return bool(_ties_in(sample).sum() > len(sample) / 20)


def _ties_in(values: NDArray[Any]) -> NDArray[np.bool_]:
    rising = np.sort(values).astype(float)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.diff(rising) <= CLOSENESS * np.abs(rising[1:]))


def _without_ties(tree: Floats) -> Floats:
    heights = tree[:, 2]
    if len(tree) + 1 >= FEWEST_SEARCHED:  # equal rows may merge in another order, as in `linkage`
        heights = heights[np.abs(heights) > 1e-14 * heights.max()]
    pass_on_if(_ties_in(heights).any(), _TIES)
    return tree


STAND_INS = {"linkage": _linkage, "linkage_vector": _linkage_vector}
