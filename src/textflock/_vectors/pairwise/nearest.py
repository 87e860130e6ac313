"""The nearest few, from a block of similarities."""

import numpy as np

from textflock._kernels.arrays import Int64s, Reals


def top_k(scores: Reals, k: int) -> Int64s:
    """The columns of each row's k greatest scores, in rising order of column.

    Ties go to the lowest column, whichever way this processor's partition would break them.
    """
    # With many equal scores far below, NumPy finds the least ten times as fast as the greatest.
    (negated := -scores).partition(k - 1, axis=1)
    limit = -negated[:, k - 1, None]
    chosen = scores >= limit
    spare = np.count_nonzero(chosen, axis=1) - k
    for row in np.flatnonzero(spare).tolist():
        chosen[row, np.flatnonzero(scores[row] == limit[row])[-spare[row] :]] = False
    return np.reshape(np.flatnonzero(chosen) % scores.shape[1], (len(scores), k))
