from typing import final

from textflock._kernels.arrays import Floats, Int64s, Poll

@final
class PrimReplay:
    def __init__(self, firsts: Int64s, pairs: Int64s, lengths: Floats, poll: Poll) -> None: ...
    def link(self, merges: Floats, self_distances: Floats, poll: Poll) -> None: ...
