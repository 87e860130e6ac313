import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from textflock._kernels.arrays import Int32s, Int64s

SPACE: int
LETTER: int
SINGLE: int
MARK: int
UNSETTLED: int

def spaced(
    text: NDArray[np.uint32], characters: NDArray[np.uint32], out: NDArray[np.uint32]
) -> int: ...
def beyond_ascii(text: NDArray[np.uint32]) -> NDArray[np.uint32]: ...

@disjoint_base
class Vocabulary:
    def number(
        self, text: NDArray[np.uint32], lengths: Int64s, characters: NDArray[np.uint32]
    ) -> tuple[Int32s, Int64s]: ...
    def spelled(self) -> NDArray[np.uint32]: ...
