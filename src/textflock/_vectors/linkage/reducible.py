"""Ward, average and complete linkage of rows, with no matrix.

These are the reducible linkages: a merge brings nothing nearer, so merges can come in any order.
"""

import numpy as np

from textflock._kernels.arrays import Floats
from textflock._vectors.linkage.jobs import TreeJob
from textflock._vectors.linkage.merging import as_linkage, merge_copies
from textflock._vectors.linkage.screening.trees import screen_merges
from textflock._vectors.linkage.spatial import spatial_ward
from textflock._vectors.linkage.ties import TieError, TieWatch
from textflock._vectors.pairwise.copies import DistinctRows


def link_rounds(job: TreeJob, rows: DistinctRows, indexed: bool) -> Floats:
    """For SciPy's ties, it raises MatrixWantedError at a tie, or once a matrix would be quicker.

    Equal rows are no tie. They merge first, in an order of our own.
    """
    (X, firsts, distinct), n, method = rows, len(rows.firsts), job.method
    merges, totals = merge_copies(firsts, job.weights)
    n_copies = n - len(distinct)
    if len(distinct) == 1:
        return as_linkage(merges, method)
    if indexed:
        found, tied = spatial_ward(rows.as_doubles(), totals[distinct], job.n_threads)
        if job.scipys_ties and tied:
            raise TieError
        if job.scipys_ties:
            TieWatch().compare_heights(found[:, 2])
        if n_copies:
            found[:, :2] = distinct[found[:, :2].astype(np.int64)]
    else:
        found = screen_merges(job, X, distinct, totals)
    if not (finite := np.isfinite(found[:, 2])).all():
        row = int(found[finite.argmin(), 0])
        raise ValueError(
            f"{method} linkage overflowed, in the cluster of row {row}: scale the input down"
        )
    merges[n_copies:] = found
    return as_linkage(merges, method)
