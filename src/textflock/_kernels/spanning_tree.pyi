from typing import Any, final

from textflock._kernels.arrays import Bytes, Floats, Int64s, ProgressPoll

@final
class SpanningTree:
    def __init__(self, matrix: Any, limit: float, pairs: Int64s, lengths: Floats) -> None: ...
    def link(self, merges: Floats, steps_a_poll: int, crew: Bytes, poll: ProgressPoll) -> None: ...
