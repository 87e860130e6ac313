"""How the topics' shares of some texts differ from their shares of others."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textflock._core.checks.dates import Days
from textflock._kernels.arrays import Floats, Labels

RECENT_WEEKS = 8
_FEWEST_RECENT = 50
# There are many topics, so chance alone would often pass two standard errors.
_LEAST_ERRORS, _LEAST_RATIO = 3, 1.25


class Shift(NamedTuple):
    """By topic. `errors` is the change in standard errors, or 0 if it is slight or unsure."""

    share: Floats
    other_share: Floats
    errors: Floats

    @classmethod
    def between(cls, labels: Labels, others: Labels, k: int) -> "Shift":
        """Texts of -1 count on neither side."""
        a, b = (np.bincount(own + 1, minlength=k + 1)[1:] for own in (labels, others))
        n, m = max(1, a.sum()), max(1, b.sum())
        share, other, both = a / n, b / m, (a + b) / (n + m)
        # Yates's correction, or one text of a rare topic would be a rise.
        gap = np.maximum(np.abs(share - other) - (1 / n + 1 / m) / 2, 0) * np.sign(share - other)
        errors = gap / np.sqrt(np.maximum(both * (1 - both), 1e-12) * (1 / n + 1 / m))
        is_clear = (np.abs(errors) >= _LEAST_ERRORS) & a.any() & b.any()
        is_clear &= np.maximum(share, other) >= _LEAST_RATIO * np.minimum(share, other)
        return cls(share, other, np.where(is_clear, errors, 0))


def recent_rows(earlier: Days | None, days: Days | None) -> NDArray[np.bool_] | None:
    """Which `earlier` dates lie in the weeks before the first of `days`; None if too few do."""
    if earlier is None or days is None or np.isnat(days).all():
        return None
    start = days[~np.isnat(days)].min()
    is_recent = (earlier < start) & (earlier >= start - np.timedelta64(RECENT_WEEKS, "W"))
    return is_recent if is_recent.sum() >= _FEWEST_RECENT else None
