from typing import final

from textflock._kernels.arrays import Int32s, Int64s, Poll, Reals

@final
class Pool:
    def __init__(self, trie: Int32s, level: Int32s, events: Int32s, bounds: Int64s) -> None: ...
    def run(
        self,
        plan: object,
        first: int,
        last: int,
        paths: Int32s,
        spans: Int64s,
        vocabulary_size: float,
        out: Reals,
        places: Int64s,
        poll: Poll,
    ) -> None: ...
