from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def keys_of(
    segments: Sequence[str | tuple[str, str]], entries: NDArray[np.uint32]
) -> tuple[list[bytes], NDArray[np.bool_]]: ...
