"""Stand-ins for SciPy's functions, with their signatures."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textflock._accelerate.arguments import SMALL, plain_numbers, require_scipys
from textflock._accelerate.passing import pass_on_if
from textflock._core.checks.trees import MergeTree
from textflock._kernels.arrays import Floats
from textflock._vectors.linkage import outline, summaries
from textflock._vectors.linkage.engines import make_tree
from textflock._vectors.linkage.jobs import looks_like_distances
from textflock._vectors.linkage.matrix import checked_job, optimal_leaf_ordering
from textflock._vectors.pairwise.pdist import is_worth_taking, pdist

_SUMMARIES = "cophenet cut_tree fcluster inconsistent leaders leaves_list"
_SUMMARIES += " maxdists maxinconsts maxRstat"


def _linkage(
    y: Any, method: Any = "single", metric: Any = "euclidean", optimal_ordering: Any = False
) -> Floats:
    if (array := plain_numbers(y)).ndim != 1:
        require_scipys(metric)
        pass_on_if(array.ndim == 2 and looks_like_distances(array), "SciPy has a warning for it")
    ordered = bool(optimal_ordering)
    return make_tree(checked_job(array, method, metric, None, ordered=ordered, quiet=True))


def _optimal_leaf_ordering(Z: Any, y: Any, metric: Any = "euclidean") -> Floats:
    require_scipys(metric)
    array = plain_numbers(y)

    def order(tree: MergeTree, heights: Floats) -> Floats | None:
        fits = array.shape[:1] == (tree.n * (tree.n - 1) // 2 if array.ndim == 1 else tree.n,)
        return optimal_leaf_ordering(Z, array, metric) if fits else None

    return _of_tree(order, Z)  # type: ignore[no-any-return]


def _of_tree(quick: Callable[..., Any], /, Z: Any, *args: Any, **kwargs: Any) -> Any:
    Z = plain_numbers(Z)
    result = summaries.try_quickly(quick, Z, MergeTree.of(Z), *args, **kwargs)
    pass_on_if(result is None, "textflock has no quicker way for such a tree or such arguments")
    return result


def _dendrogram(Z: Any, *args: Any, **kwargs: Any) -> Any:
    pass_on_if(not kwargs.get("no_plot"), "it is to be drawn")
    return _of_tree(outline.dendrogram, Z, *args, **kwargs)


def _pdist(X: Any, metric: Any = "euclidean", *, out: Any = None, **kwargs: Any) -> Floats:
    require_scipys(metric)
    points = plain_numbers(X)
    pass_on_if("n_jobs" in kwargs, "SciPy has no such argument")
    pass_on_if(not is_worth_taking(points, metric, out, kwargs), f"{SMALL}, or unusual")
    return pdist(points, metric, out=out, **kwargs)


STAND_INS = {
    "dendrogram": _dendrogram,
    "linkage": _linkage,
    "optimal_leaf_ordering": _optimal_leaf_ordering,
    "pdist": _pdist,
    **{name: partial(_of_tree, getattr(summaries, name)) for name in _SUMMARIES.split()},
}
