from typing import final

from textflock._kernels.arrays import Floats, Int32s, Int64s

@final
class Regrouper:
    def __init__(
        self,
        row_start: Int64s,
        words: Int32s,
        counts: Int32s,
        labels: Int64s,
        n_clusters: int,
        word_cost: float,
    ) -> None: ...
    def sweep(self, first: int, last: int) -> int: ...
    def margins(self, first: int, lead: Floats, rival: Int64s) -> None: ...
    def score(self) -> float: ...
