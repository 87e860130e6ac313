"""The arguments that every stand-in takes. Our own functions take more than the originals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textflock._accelerate.passing import pass_on_if
from textflock._core.checks.arrays import plain_doubles
from textflock._vectors.pairwise.condensed import scipy_metric

SMALL = "the input is small"
OTHER_ARRAY = "the input is not a plain array of numbers"


def plain_numbers(given: Any) -> NDArray[Any]:
    """Not another library's array, whose type the result would have to follow."""
    is_plain = type(given) in (np.ndarray, np.memmap, list, tuple)
    pass_on_if(not is_plain and not type(given).__module__.startswith("pandas"), OTHER_ARRAY)
    array: NDArray[Any] = plain_doubles(np.asarray(given))
    pass_on_if(array.dtype.kind not in "biuf" or array.itemsize > 8, OTHER_ARRAY)
    return array


def require_named(metric: Any) -> None:
    pass_on_if(not isinstance(metric, str), "the metric is a function")


def require_scipys(metric: Any) -> None:
    require_named(metric)
    pass_on_if(
        metric == "precomputed" or scipy_metric(metric) != metric, "SciPy has no such metric"
    )
