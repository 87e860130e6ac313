"""How spanning trees search again, from points whose lists no longer lead out of their parts."""

import numpy as np

from textflock._kernels.arrays import Floats, Int32s, Int64s

# A screen costs the same however far it looks. So it looks further, to be needed less often.
LATER_ROOM, _AHEAD = 6, 1.05
_POINTS_A_PROBE = 32


def first_to_search(unsure: Int64s, parts: Int32s, least: Floats) -> Int64s:
    """A few points of a part with no known edge soon find one, which then limits all the others.

    `least` has the shortest known edge of each unsure point's part.
    """
    if not len(lost := unsure[least == np.inf]):
        return unsure
    return np.union1d(lost[np.unique(parts[lost], return_index=True)[1]], lost[::_POINTS_A_PROBE])


def looking_ahead(values: Floats) -> Floats:
    return np.maximum(values, _AHEAD * values)
