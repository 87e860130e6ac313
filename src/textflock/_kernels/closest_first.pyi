from typing import Any

from textflock._kernels.arrays import Bytes, Floats, Report

def link(source: Any, merges: Floats, steps_a_poll: int, crew: Bytes, poll: Report) -> int: ...
