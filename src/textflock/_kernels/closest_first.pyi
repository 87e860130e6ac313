from typing import Any

from textflock._kernels.arrays import Bytes, Floats, Poll

def link(source: Any, merges: Floats, crew: Bytes, steps_a_poll: int, poll: Poll) -> int: ...
