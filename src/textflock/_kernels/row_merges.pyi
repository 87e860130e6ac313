from typing import Any

from textflock._kernels.arrays import Bytes, Floats, ProgressPoll

def link(
    source: Any, merges: Floats, steps_a_poll: int, crew: Bytes, poll: ProgressPoll
) -> int: ...
def link_few(condensed: Floats, method: str, tree: Floats) -> bool: ...
