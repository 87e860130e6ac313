from typing import final

from textflock._kernels.arrays import Floats, Int32s, Poll

PARTNERS_AT_ONCE: int

@final
class Anchor:
    def __init__(self, counts: Int32s, n_ids: int, vocabulary_size: float) -> None: ...
    def joint_losses(self, others: list[Int32s], out: Floats, poll: Poll) -> None: ...
