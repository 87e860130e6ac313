from collections.abc import Sequence

from typing_extensions import disjoint_base

from textflock._kernels.arrays import Int32s

@disjoint_base
class Addend:
    def __init__(self, tier: Sequence[Int32s], new_parent: Int32s, new_node: Int32s) -> None: ...
    def key(self, node: int) -> int: ...
    def nodes_below(self, key: int) -> int: ...

def align(a: Addend, b: Addend, starts: tuple[int, int], stops: tuple[int, int]) -> int: ...
def add(
    a: Addend,
    b: Addend,
    starts: tuple[int, int],
    stops: tuple[int, int],
    total: Int32s,
    start: int,
    stop: int,
) -> None: ...
