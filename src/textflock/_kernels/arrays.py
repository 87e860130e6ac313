"""The array types that kernels take, and small helpers for runs and labels."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Reals = NDArray[np.floating[Any]]
Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Labels = Int64s  # a cluster's number, from 0, for each item
Csr: TypeAlias = "csr_array[np.float64]"
Poll = Callable[[], None]  # which a kernel calls now and then, to let Ctrl-C in
ProgressPoll = Callable[[int], None]  # the same, with how much of the work is done


class SparseRows(NamedTuple):
    """A CSR matrix as kernels take it, or the columns of a CSC one."""

    starts: Int64s
    indices: Int64s
    values: Floats

    @classmethod
    def of(cls, compressed: Any) -> "SparseRows":
        return cls(
            np.ascontiguousarray(compressed.indptr, np.int64),
            np.ascontiguousarray(compressed.indices, np.int64),
            np.ascontiguousarray(compressed.data, np.float64),
        )


def offsets_of(lengths: NDArray[np.integer] | list[int]) -> Int64s:
    """Where each of consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> Int64s:
    """`range(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    places: Int64s = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return places


def inverse_of(order: NDArray[Any]) -> NDArray[Any]:
    """Each item's place in a permutation."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order), dtype=order.dtype)
    return places


def by_first_use(values: NDArray[Any]) -> tuple[Labels, Int64s]:
    """The values as numbers from 0 in order of first appearance, and where each first appears."""
    _, firsts, inverse = np.unique(values, return_index=True, return_inverse=True)
    return inverse_of(np.argsort(firsts))[inverse], np.sort(firsts)


def first_places(values: Iterable[Hashable], n: int) -> Int64s:
    """For each of n values, the place of the first that equals it."""
    return np.fromiter(map(dict[Hashable, int]().setdefault, values, count()), np.int64, n)


def members_of(labels: NDArray[np.integer], k: int = 0) -> list[Int64s]:
    """The positions in each cluster, in rising order, for labels from 0 and at least k lists."""
    ends = np.cumsum(np.bincount(labels, minlength=k))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])


def evenly(items: Int64s, most: int) -> Int64s:
    """All the items, or `most` of them at even steps from the first."""
    return items if len(items) <= most else items[np.arange(most) * len(items) // most]


def labels_of(clusters: Sequence[Any]) -> Labels:
    """Undoes `members_of`."""
    members = np.concatenate(clusters)
    labels = np.empty(len(members), np.int64)
    labels[members] = np.repeat(np.arange(len(clusters)), list(map(len, clusters)))
    return labels


def labels_by_group(groups: Labels, labels: Labels) -> Labels:
    """A label for each group, from labels of its members that cross no group."""
    found = np.zeros(groups.max() + 1, np.int64)
    found[groups] = labels
    return found


def linked_groups(firsts: NDArray[Any], seconds: NDArray[Any], n: int) -> Int32s:
    """A number for each of n items, shared by all that a chain of these pairs links."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(firsts), bool), (firsts, seconds)), (n, n))
    return np.asarray(connected_components(graph, directed=False)[1])
