from typing import Any, final

from textflock._kernels.arrays import Bytes, ProgressPoll, Singles

PADDING: int

@final
class LeafOrder:
    def __init__(self, tree: Any, matrix: Any, lengths: Singles) -> None: ...
    def choose(self, flips: Bytes, crew: Bytes, poll: ProgressPoll) -> None: ...
