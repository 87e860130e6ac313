"""Checks for SciPy's compiled tree walks, which crash on some input that SciPy's checks let by."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from scipy.cluster.hierarchy import is_valid_linkage

from textflock._core.checks.arrays import stack_rows
from textflock._core.checks.trees import MergeTree
from textflock._vectors.linkage.summaries import try_quickly

Function = TypeVar("Function", bound=Callable[..., Any])


def guard(
    function: Function,
    quick: Callable[..., Any] | None = None,
    *,
    counts: bool = False,
) -> Function:
    """`function` of a tree `Z`, behind a check of the tree and of the lengths that go with it.

    Its `quick` form in summaries.py gets the first try at a tree that SciPy would take.
    Only functions that use the fourth column need right `counts` there.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def check_and_call(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        Z = np.asarray(given.pop("Z"))
        # Other shapes and types are SciPy's to refuse.
        if Z.ndim == 2 and len(Z) and Z.shape[1] == 4 and Z.dtype.kind in "iuf":
            tree = MergeTree.of(Z)
            if counts and (wrong := np.flatnonzero(Z[:, 3] != tree.sizes[tree.n :])).size:
                is_valid_linkage(Z.astype(np.float64), throw=True)  # its message, if it has one
                raise ValueError(f"row {wrong[0]} of Z has the wrong number of points")
            _check_lengths(given, tree.n)
            if quick and (result := try_quickly(quick, Z, tree, **given)) is not None:
                return result
        return function(*args, **kwargs)

    check_and_call.__module__ = "textflock.hierarchy"  # where pickle will look for it
    return cast(Function, check_and_call)


def _check_lengths(given: dict[str, Any], n: int) -> None:
    for name in ("R", "monocrit"):
        if given.get(name) is not None and np.shape(given[name])[:1] != (n - 1,):
            raise ValueError(f"{name} must have a row for each of the {n - 1} merges of Z")
    shape = np.shape(stack_rows(given["y"])) if "y" in given else ()
    if shape and shape[0] != (n * (n - 1) // 2 if len(shape) == 1 else n):
        raise ValueError(f"y, of shape {shape}, does not describe the {n} points of Z")
