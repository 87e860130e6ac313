"""The result of clustering domains."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, get_args, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from textflock._core.checks.arguments import Whole, one_of, real_number
from textflock._core.checks.caching import cached_property
from textflock._core.files.archives import check_stamp, load_archive, save_archive
from textflock._core.files.ledger import StrPath, as_input
from textflock._core.frames import DataFrame, frame
from textflock._core.public import public
from textflock._kernels.arrays import Floats
from textflock._migrations.domains import upgrade_tree_pickle
from textflock._vectors.linkage.cuts import cut
from textflock._vectors.linkage.merging import as_linkage
from textflock._vectors.silhouette.curve import floored_curve

_KIND = "textflock domain tree"
_VERSION = 1
_SHAPES = "a tree of n >= 2 names needs n x n distances and n - 1 merges"
_Counts = Whole | Sequence[Whole] | NDArray[np.integer]
_Table = Literal["merges", "clusters", "distances"]


@public
class DomainTree:
    """Every merge from single domains to one cluster.

    names: the domains, in the order that all arrays follow.
    distances: the square matrix between the original domains. A function that is given in
        its place is called on first use.
    merges: rows (i, j, distance) as in Algorithm 1, where the merged cluster keeps index i < j.
        The distances are raw, so they may be negative or out of order.
    linkage: the same tree for SciPy. Heights are the running maximum, floored at 0.
    settings: how the tree was made.
    """

    def __init__(
        self,
        names: Sequence[str],
        distances: ArrayLike | Callable[[], ArrayLike],
        merges: ArrayLike,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.names = list(names)
        self.merges: Floats = np.asarray(merges, np.float64)
        self.settings = dict(settings or {})
        n = len(self.names)
        if n < 2 or self.merges.shape != (n - 1, 3):
            raise ValueError(_SHAPES)
        if callable(distances):
            self._measure = distances
        else:
            self.distances = self._square(distances)
        self.linkage = linkage_of(self.merges)

    @cached_property
    def distances(self) -> Floats:
        """The square matrix between the original domains."""
        return self._square(self._measure())

    def _square(self, distances: ArrayLike) -> Floats:
        matrix = np.asarray(distances, np.float64)
        if matrix.shape != (len(self.names),) * 2:
            raise ValueError(_SHAPES)
        return matrix

    def __getstate__(self) -> dict[str, Any]:
        """The fields of a saved tree."""
        state = vars(self) | {"distances": self.distances, "format": _KIND, "version": _VERSION}
        state.pop("_measure", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_stamp(state := upgrade_tree_pickle(state), _KIND, _VERSION)
        vars(self).update({key: x for key, x in state.items() if key not in ("format", "version")})

    @overload
    def cut(self, n_clusters: _Counts) -> NDArray[np.integer]: ...
    @overload
    def cut(self, *, threshold: float) -> NDArray[np.integer]: ...
    def cut(
        self, n_clusters: _Counts | None = None, *, threshold: float | None = None
    ) -> NDArray[np.integer]:
        """A label for each domain: at k clusters, or before the first merge above `threshold`."""
        if (n_clusters is None) == (threshold is None):
            raise ValueError("give either n_clusters or threshold")
        if n_clusters is None:
            above = self.merges[:, 2] > real_number("threshold", threshold)
            n_clusters = len(self.names) - int(above.argmax()) if above.any() else 1
        return cut(self.linkage, n_clusters)

    def silhouettes(self) -> Floats:
        """The silhouette at k clusters, at index k - 1, on `distances` floored at 0."""
        return floored_curve(self.distances, self.linkage)

    def to_frame(
        self, table: _Table | None = None, *, n_clusters: _Counts | None = None
    ) -> DataFrame:
        """One of the tree's tables as a pandas frame: "clusters" given `n_clusters`, or "merges".

        "merges": a row for each merge, with the `k` that it leaves and the silhouette there.
            `left` and `right` name the first domain of each side.
        "clusters": a row for each domain, with its `cluster`; for a list of k, a column `k=K` each.
        "distances": the square matrix, labelled with the names.
        """
        if table is None:
            table = "merges" if n_clusters is None else "clusters"
        one_of("table", table, get_args(_Table))
        if (table == "clusters") != (n_clusters is not None):
            raise ValueError('the table "clusters" needs n_clusters, and no other table takes it')
        if n_clusters is not None:
            labels = self.cut(n_clusters)
            titles = (
                ["cluster"]
                if labels.ndim == 1
                else [f"k={k}" for k in np.ravel(np.asarray(n_clusters))]
            )
            columns = zip(titles, np.atleast_2d(labels.T), strict=True)
            return frame({"domain": self.names, **dict(columns)})
        if table == "distances":
            return frame(self.distances, index=self.names, columns=self.names)
        return frame(
            {
                "k": np.arange(len(self.merges), 0, -1),
                "left": [self.names[int(i)] for i in self.merges[:, 0]],
                "right": [self.names[int(j)] for j in self.merges[:, 1]],
                "distance": self.merges[:, 2],
                "height": self.linkage[:, 2],
                "size": self.linkage[:, 3].astype(np.int64),
                "silhouette": self.silhouettes()[-2::-1],
            }
        )

    def save(self, path: StrPath) -> None:
        """Writes one file, atomically."""
        header = {"names": self.names, "settings": self.settings}
        condensed = [row[i + 1 :] for i, row in enumerate(self.distances)]
        save_archive(path, _KIND, _VERSION, header, {"distances": condensed, "merges": self.merges})

    @classmethod
    def load(cls, path: StrPath) -> "DomainTree":
        """Opens a tree that `save` wrote."""
        from scipy.spatial.distance import squareform

        header, arrays = load_archive(as_input(path), _KIND, _VERSION)
        try:
            distances = squareform(arrays["distances"].astype(np.float64, copy=False))
            return cls(header["names"], distances, arrays["merges"], header["settings"])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"the tree in {path} is damaged: {error}") from error

    def __repr__(self) -> str:
        settings = "".join(f", {key}={value!r}" for key, value in self.settings.items())
        return f"<DomainTree of {len(self.names):,} domains{settings}>"


def live_after(merges: Iterable[Sequence[float]], n: int) -> set[float]:
    """The clusters that are left. Kernels trust merges, so those of a file are checked here."""
    live: set[float] = set(range(n))
    for step, (i, j, distance) in enumerate(merges):
        if not (i < j and i in live and j in live and math.isfinite(distance)):
            raise ValueError(f"merge {step} is not of live clusters i < j at a finite distance")
        live.remove(j)
    return live


def linkage_of(merges: Floats) -> Floats:
    live_after(merges.tolist(), len(merges) + 1)
    heights = np.maximum.accumulate(np.maximum(merges[:, 2], 0))
    return as_linkage(
        np.ascontiguousarray(np.column_stack([merges[:, :2], heights, heights])), "single"
    )


def merges_of(linkage: Floats) -> Floats:
    index = list(range(len(linkage) + 1))  # of each node's cluster in Algorithm 1
    rows = []
    for left, right, distance, _ in linkage.tolist():
        i, j = sorted((index[int(left)], index[int(right)]))
        index.append(i)
        rows.append((i, j, distance))
    return np.array(rows, np.float64)
