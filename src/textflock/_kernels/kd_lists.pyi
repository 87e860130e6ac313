from typing import final

from textflock._kernels.arrays import Bytes, Floats, Int32s, Poll

EUCLIDEAN: int
CITYBLOCK: int
CHEBYSHEV: int

@final
class PointTree:
    def __init__(self, rows: Floats) -> None: ...
    def aim(self, tags: Int32s, floors: Floats) -> None: ...
    def fill(
        self,
        start: int,
        stop: int,
        near_lists: object,
        is_query: Bytes,
        floors: Floats,
        metric: int,
        widening: float,
        poll: Poll,
    ) -> None: ...
