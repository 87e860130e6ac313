from typing import final

from textflock._kernels.arrays import Floats, Int32s, Int64s, Poll

FEW_SPLITS: int
MANY_SPLITS: int
AXES: int

@final
class Halves:
    def __init__(
        self, starts: Int64s, columns: Int32s, rows: Int64s, first: int, n_columns: int
    ) -> None: ...
    @property
    def n_words(self) -> int: ...
    def settle(self, second: Floats, temperatures: Floats, poll: Poll) -> None: ...
    def gains(self, second: Floats) -> list[float]: ...
    def iterate(self, basis: Floats, n_rounds: int, poll: Poll) -> Floats: ...
