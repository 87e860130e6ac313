"""The first cuts under cosine or squared Euclidean distances, from the groups' centroids."""

from functools import partial

import numpy as np

from textflock._core.checks.arrays import is_sparse
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import spans, stop_if_cancelled
from textflock._kernels import centroid_gaps
from textflock._kernels.arrays import Floats, Int64s
from textflock._vectors.pairwise.products import ProductRows
from textflock._vectors.pairwise.rows import Rows, nonzero_rows
from textflock._vectors.silhouette.centroids import Means, centroid_sums, sums_from_means
from textflock._vectors.silhouette.first_cuts import FirstCuts
from textflock._vectors.silhouette.sums import Clusters

_HEIGHT = 512
_WIDTH = 512
_CANCELS = 1e-3  # of the squared lengths: a product has then lost three digits


def score_cuts(points: Rows, cuts: FirstCuts, n_threads: int, *, cosine: bool) -> Floats:
    n, clusters = len(cuts.order), Clusters(cuts.groups, np.bincount(cuts.groups).astype(float))
    if is_sparse(points):
        sums_of = centroid_sums(points[cuts.order], clusters, cosine=cosine)
    else:
        source = ProductRows.of(points, unit=cosine)
        is_zero = ~nonzero_rows(source.points)[cuts.order] if cosine else np.zeros(n, bool)
        fit = partial(_fit_by_products, source, cuts.order)
        sums_of = sums_from_means(fit, clusters, is_zero, cosine=cosine)
    with progress("Silhouettes", n) as advance:
        return cuts.score_blocks(sums_of, spans(n, cuts.height(_HEIGHT)), n_threads, advance)


def _fit_by_products(
    source: ProductRows, order: Int64s, members: Int64s, member_starts: Int64s
) -> Means:
    anchors, shifts, variances = _centroids(source, order[members], member_starts)

    def measure(start: int, means: Floats) -> None:
        rows = order[start : start + len(means)]
        origin = source.middle(rows)
        points, squares = source.centre(rows, origin)
        points *= -2
        for left, right in spans(len(variances), _WIDTH):
            stop_if_cancelled()
            centres = anchors[left:right] - origin
            centres += shifts[left:right]
            both = np.add.outer(squares, np.vecdot(centres, centres) + variances[left:right])
            block = np.add(points @ centres.T, both, out=means[:, left:right])
            both *= _CANCELS
            lost = block < both
            down, across = np.flatnonzero(lost.any(axis=1)), left + np.flatnonzero(lost.any(axis=0))
            if len(down):
                stored = source.centre(rows[down], np.zeros_like(origin))[0]
                direct = np.empty((len(down), len(across)))
                centroid_gaps.measure_dense(
                    stored, anchors[across], shifts[across], variances[across], direct
                )
                means[np.ix_(down, across)] = direct

    return measure


def _centroids(
    source: ProductRows, members: Int64s, member_starts: Int64s
) -> tuple[Floats, Floats, Floats]:
    """Anchors, shifts and variances, as in centroid_gaps.pyx, but with no copy of the points."""
    sizes, d = np.diff(member_starts), source.points.shape[1]
    firsts = np.append(members, 0)[member_starts[:-1]]  # any point will do for an empty group
    anchors, variances = source.centre(firsts, np.zeros(d))[0], np.zeros(len(sizes))
    shifts = np.zeros(anchors.shape)
    for group in np.flatnonzero(sizes > 1):
        rows = members[member_starts[group] : member_starts[group + 1]]
        # An anchor in the middle leaves a shift too small to cancel the mean square.
        anchors[group] = source.middle(rows)
        for start, stop in spans(len(rows), _HEIGHT):
            stop_if_cancelled()
            gaps, squares = source.centre(rows[start:stop], anchors[group])
            shifts[group] += gaps.sum(axis=0) / len(rows)
            variances[group] += squares.sum() / len(rows)
    return anchors, shifts, np.maximum(variances - np.vecdot(shifts, shifts), 0)
