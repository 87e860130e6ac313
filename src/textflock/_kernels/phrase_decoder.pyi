from typing import Any, final

from textflock._kernels.arrays import Floats, Int32s, Int64s, Poll

LONGEST_PHRASE: int
WINDOW: int

@final
class Decoder:
    def __init__(
        self, table: Any, models: list[Any], shares: Floats, bias: Floats, search: Any, longest: int
    ) -> None: ...
    def decode(self, start: int, stop: int, poll: Poll) -> tuple[float, list[int]]: ...

def guesses(model: Any, words: Int32s, word_start: Int64s) -> Floats: ...
