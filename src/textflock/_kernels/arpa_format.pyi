from typing_extensions import disjoint_base

from textflock._kernels.arrays import Bytes, Int64s

@disjoint_base
class LineFormatter:
    def __init__(self, trie: object, letters: Bytes, starts: Int64s) -> None: ...
    def lines(self, n: int, start: int, stop: int, room: int) -> tuple[Bytes, int]: ...
