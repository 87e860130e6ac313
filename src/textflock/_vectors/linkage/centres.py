"""Centroid, median and small Ward trees: distances to all centres, whenever they are needed."""

import math

import numpy as np

from textflock._kernels.arrays import Floats
from textflock._vectors.linkage import merging
from textflock._vectors.linkage.jobs import TreeJob
from textflock._vectors.linkage.merging import Source
from textflock._vectors.pairwise.copies import DistinctRows
from textflock._vectors.pairwise.points import is_plain_scale, largest_magnitude, pack
from textflock._vectors.pairwise.rows import densify

_FINEST_HEIGHT = 1e-5  # as a share of the points' spread, for about eleven digits


def link_centres(job: TreeJob) -> Floats:
    X, method = densify(job.X, f"{job.method} linkage"), job.method
    panels = pack(X, "sqeuclidean", centred=True)
    source = Source(len(X), method, None, panels=panels, metric="sqeuclidean", sizes=job.weights)
    tree = merging.merge(source, job.n_threads)
    if method != "ward":
        tree[:, 2] = np.sqrt(tree[:, 2])
    return tree


def link_few(job: TreeJob) -> Floats | None:
    """Ward's tree, or None if neighbours are so close that their centres' rounding would show."""
    if not is_plain_scale(largest_magnitude(job.X)):
        return None
    tree = link_centres(job)
    spread = math.sqrt(np.square(tree[:, 2]).sum() / len(tree))
    n_close = np.count_nonzero(tree[:, 2] <= _FINEST_HEIGHT * spread)
    if n_close and n_close > len(job.X) - len(DistinctRows.of(job.X, job.n_threads).numbers):
        return None
    return tree
