from textflock._kernels.arrays import Int32s, Int64s, Poll

HIGHEST_ORDER: int
RESERVED_IDS: int

def count_ngrams(
    text: Int32s, n_ids: int, order: int, rows: int, poll: Poll
) -> tuple[Int32s, Int32s, Int32s]: ...
def keep_continuations(text: Int32s, bounds: Int64s, poll: Poll) -> None: ...
def share_level(tries: list[tuple[Int32s, Int32s]], n: int, next_id: int, poll: Poll) -> int: ...
