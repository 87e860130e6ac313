"""Whether a tree is the only one that its data allow, and therefore SciPy's."""

from typing import NamedTuple

import numpy as np

from textflock._kernels.arrays import Floats

CLOSENESS = 1e-12  # values this close may change places under another program's rounding


class MatrixWantedError(Exception):
    """The caller has room for a matrix, and had better use it."""


class TieError(MatrixWantedError):
    """Two merges are equally good, to within rounding."""


class TieWatch(NamedTuple):
    floor: float = 0  # the rounding that does not shrink with the value

    def compare(self, values: Floats, runners_up: Floats) -> None:
        """Rows that only rounding sets apart count as equal, and may merge in any order."""
        if ((runners_up <= values * (1 + CLOSENESS) + self.floor) & (values > self.floor)).any():
            raise TieError

    def compare_heights(self, values: Floats) -> None:
        """Even merges that have nothing to do with each other are numbered in order of height."""
        rising = np.sort(values)
        self.compare(rising[:-1], rising[1:])
