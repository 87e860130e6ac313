from typing_extensions import disjoint_base

from textflock._kernels.arrays import Floats, Int64s

@disjoint_base
class LeafCosts:
    def __init__(
        self,
        products: Floats,
        weights: Floats,
        lengths: Floats,
        topics: Int64s,
        n_texts: Int64s,
        least: int,
        later: float,
    ) -> None: ...
    def of(self, i: int) -> Floats: ...
