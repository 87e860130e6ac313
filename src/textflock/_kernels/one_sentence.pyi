from collections.abc import Callable, Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

from textflock._kernels.arrays import Poll

@final
class SentenceScorer:
    def __init__(
        self,
        trie: object,
        lexicon: object,
        *,
        reserved: object,
        entries: NDArray[np.uint32],
        split: Callable[[str], list[str]] | None,
        learn: Callable[[int], object],
        settle: Callable[[str], str] | None,
        check_file: Callable[[], None] | None,
        checked_text: Callable[[object], str],
        warn: Callable[[int], None],
        poll: Poll,
    ) -> None: ...
    def total_with_markers(self, sentence: str, /) -> float: ...
    def total(self, sentence: str, opens: bool, closes: bool, /) -> float: ...
    def each_token(
        self, sentence: str, opens: bool, closes: bool, /
    ) -> list[tuple[float, int, bool]]: ...
    def totals(
        self, sentences: Iterable[str], opens: bool, closes: bool, /
    ) -> tuple[list[float], list[float], int, int]: ...
