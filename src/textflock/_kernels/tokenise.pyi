import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from textflock._kernels.arrays import Int32s, Int64s

SPACE: int
LETTER: int
SINGLE: int
MARK: int
UNSETTLED: int

@disjoint_base
class Splitter:
    def __init__(self, characters: NDArray[np.uint32]) -> None: ...
    def split(self, text: str, is_settled: bool, /) -> list[str] | None: ...

def unsettled_texts(
    text: NDArray[np.uint32], lengths: Int64s, characters: NDArray[np.uint32]
) -> Int64s: ...
def beyond_ascii(text: NDArray[np.uint32]) -> NDArray[np.uint32]: ...

@disjoint_base
class Vocabulary:
    def number(
        self, text: NDArray[np.uint32], lengths: Int64s, characters: NDArray[np.uint32]
    ) -> tuple[Int32s, Int64s]: ...
    def spelled(self) -> NDArray[np.uint32]: ...
