from typing import final

from textflock._kernels.arrays import Floats, Int32s, Poll

@final
class Tangent:
    def __init__(self, counts: Int32s, n_ids: int, vocabulary_size: float, poll: Poll) -> None: ...
    def least_rises(self, others: list[Int32s], out: Floats, poll: Poll) -> None: ...
