"""All of `scipy.cluster.hierarchy`, with quicker linkage, leaf ordering, cuts and summaries.

The results are SciPy's. They differ only where SciPy gives no usable answer:
`dendrogram` draws a tree of any depth, `fcluster` refuses to make fewer than one cluster, and
those that walk a tree in compiled code refuse a malformed one.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from importlib import import_module
from inspect import signature
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.cluster import hierarchy as _scipy
from scipy.cluster.hierarchy import ClusterNode as ClusterNode
from scipy.cluster.hierarchy import ClusterWarning as ClusterWarning
from scipy.cluster.hierarchy import DisjointSet as DisjointSet
from scipy.cluster.hierarchy import correspond as correspond
from scipy.cluster.hierarchy import is_isomorphic as is_isomorphic
from scipy.cluster.hierarchy import is_monotonic as is_monotonic
from scipy.cluster.hierarchy import is_valid_im as is_valid_im
from scipy.cluster.hierarchy import is_valid_linkage as is_valid_linkage
from scipy.cluster.hierarchy import num_obs_linkage as num_obs_linkage
from scipy.cluster.hierarchy import set_link_color_palette as set_link_color_palette
from scipy.cluster.hierarchy import to_mlab_linkage as to_mlab_linkage
from scipy.cluster.hierarchy import to_tree as to_tree

from textflock._core.checks.arrays import stack_rows as _stack_rows
from textflock._core.checks.trees import MergeTree as _MergeTree
from textflock._core.execution.deep_stack import with_deep_stack as _with_deep_stack
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage import summaries as _quick
from textflock._vectors.linkage.guards import guard as _guard
from textflock._vectors.linkage.matrix import linkage as linkage
from textflock._vectors.linkage.matrix import optimal_leaf_ordering as _optimal_leaf_ordering
from textflock._vectors.linkage.merging import Linkage
from textflock._vectors.linkage.outline import dendrogram as _outline
from textflock._vectors.pairwise.condensed import MetricLike
from textflock._vectors.pairwise.condensed import scipy_metric as _scipy_metric
from textflock._vectors.pairwise.pdist import pdist as _pdist

if not TYPE_CHECKING:  # a checker goes by the names in this file
    __all__ = sorted({*_scipy.__all__, "ClusterWarning"})

_Criterion = Literal["inconsistent", "distance", "maxclust", "monocrit", "maxclust_monocrit"]


def _shorthand(method: Linkage) -> Callable[[ArrayLike], Floats]:
    def link(y: ArrayLike) -> Floats:
        return linkage(y, method)

    link.__name__ = link.__qualname__ = method
    link.__doc__ = f"`linkage(y, {method!r})`."
    return link


single = _shorthand("single")
complete = _shorthand("complete")
average = _shorthand("average")
weighted = _shorthand("weighted")
ward = _shorthand("ward")
centroid = _shorthand("centroid")
median = _shorthand("median")

cophenet = _guard(_scipy.cophenet, _quick.cophenet, counts=True)
cut_tree = _guard(_scipy.cut_tree, _quick.cut_tree)
inconsistent = _guard(_scipy.inconsistent, _quick.inconsistent)
leaders = _guard(_scipy.leaders, _quick.leaders)
leaves_list = _guard(_scipy.leaves_list, _quick.leaves_list)
maxdists = _guard(_scipy.maxdists, _quick.maxdists)
maxinconsts = _guard(_scipy.maxinconsts, _quick.maxinconsts)
maxRstat = _guard(_scipy.maxRstat, _quick.maxRstat)
optimal_leaf_ordering = _guard(_optimal_leaf_ordering, counts=True)
_fcluster: Callable[..., Any] = _guard(_scipy.fcluster, _quick.fcluster)
# Taken now, since a user may put ours in their place.
_dendrogram = _scipy.dendrogram
_from_mlab_linkage: Callable[..., Any] = _scipy.from_mlab_linkage


def fcluster(
    Z: ArrayLike,
    t: float,
    criterion: _Criterion = "inconsistent",
    depth: int = 2,
    R: ArrayLike | None = None,
    monocrit: ArrayLike | None = None,
) -> NDArray[np.int32]:
    """SciPy's `fcluster`. It never splits tied merges: `textflock.cut` gives exactly k groups."""
    if criterion in ("maxclust", "maxclust_monocrit") and not t >= 1:
        raise ValueError(f"t is the most clusters to make, and must be at least 1, not {t!r}")
    return np.asarray(_fcluster(Z, t, criterion, depth, R, monocrit))


def from_mlab_linkage(Z: ArrayLike) -> Floats:
    """A tree of MATLAB's, whose nodes count from 1 and which has no sizes, in SciPy's form."""
    rows = np.asarray(Z)
    if rows.ndim != 2 or not len(rows) or rows.dtype.kind not in "iuf":
        return np.asarray(_from_mlab_linkage(Z))
    if rows.shape[1] != 3:
        raise ValueError(f"a tree of MATLAB's has 3 columns, not {rows.shape[1]}")
    tree = np.empty((len(rows), 4))
    tree[:, 0], tree[:, 1], tree[:, 2] = rows[:, 0] - 1.0, rows[:, 1] - 1.0, rows[:, 2]
    tree[:, 3] = _MergeTree.of(tree).sizes[len(rows) + 1 :]
    return tree


def fclusterdata(
    X: ArrayLike,
    t: float,
    criterion: _Criterion = "inconsistent",
    metric: MetricLike = "euclidean",
    depth: int = 2,
    method: Linkage = "single",
    R: ArrayLike | None = None,
) -> NDArray[np.int32]:
    """`fcluster` of the `linkage` of the observations `X`."""
    points, metric = np.asarray(_stack_rows(X), np.float64), _scipy_metric(metric)
    if points.ndim != 2:
        raise TypeError("The observation matrix X must be an n by m array.")
    # Unlike SciPy's linkage, this function lets any metric go with any method.
    plain = metric == "euclidean" and points.shape[0] != points.shape[1]
    tree = linkage(points if plain else _pdist(points, metric), method, preserve_input=False)
    return fcluster(tree, t, criterion, depth, R)


@wraps(_dendrogram, assigned=("__doc__",))
def dendrogram(Z: Any, *args: Any, **kwargs: Any) -> Any:
    if kwargs.get("no_plot") and type(Z) is np.ndarray:
        with suppress(ValueError):  # a bad tree is SciPy's to refuse
            if outline := _quick.try_quickly(_outline, Z, _MergeTree.of(Z), *args, **kwargs):
                return outline
    call = partial(_dendrogram, Z, *args, **kwargs)
    with suppress(RecursionError):  # SciPy recurses once a level, before it draws
        return call()
    given = signature(_scipy.dendrogram).bind(Z, *args, **kwargs).arguments
    if not given.get("no_plot") and given.get("ax") is None:
        import_module("matplotlib.pyplot").gca()  # a window must be opened on the caller's thread
    return _with_deep_stack(call, int(np.size(Z)) // 4)


def __getattr__(name: str) -> Any:
    """Whatever a later SciPy adds."""
    if name in _scipy.__all__:
        return getattr(_scipy, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
